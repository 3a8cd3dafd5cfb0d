"""A campaign whose two teams disagree, small enough to check by hand."""

from tests.support import factories

BLUE, RED = "=blue", "<b>red</b>"
TEAMS = {f"outside-{n}": BLUE if n < 14 else RED for n in range(22)}


def divided(**fields):
    """Blue says Factual and red Opinion, but for one blue on t0. On t3 all say Opinion."""
    campaign = factories.draft(4, slug="teams", **fields)
    votes = [
        (f"t{item}", worker, "Factual" if team == BLUE and item < 3 and (n or item) else "Opinion")
        for n, (worker, team) in enumerate(TEAMS.items())
        for item in range(4)
    ]
    factories.import_votes(campaign, votes)
    rows = {"worker": list(TEAMS), "team": list(TEAMS.values()), "country": "secret-land"}
    factories.import_rows(campaign, "workers", rows)
    return campaign
