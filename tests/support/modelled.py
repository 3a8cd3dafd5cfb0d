"""A campaign with simulated votes, and simulated labels for a good model and a poor one."""

from aggregation.simulation.models import simulate_models
from tests.support import factories

GOOD, POOR = "<b>good</b>", "=poor"


def _named(table):
    label = table["label"].map({0: "Opinion", 1: "Factual"})
    return table.assign(task="t" + table["task"].astype(str), label=label)


_crowd = simulate_models([0.97, 0.4], items=120, people_accuracy=0.75)
VOTES = _named(_crowd.votes)
LABELS = _named(_crowd.predictions).replace({"worker": {"m0": GOOD, "m1": POOR}})
TRUTH = _named(_crowd.truth.rename("label").rename_axis("task").reset_index())


def voted(**fields):
    campaign = factories.draft(120, slug="audited", **fields)
    factories.import_votes(campaign, VOTES)
    return campaign


def modelled(**fields):
    campaign = voted(**fields)
    factories.import_rows(campaign, "models", LABELS)
    return campaign
