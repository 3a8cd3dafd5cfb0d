"""Run every diagnostic on one set of votes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from aggregation.diagnostics import agreement, stated, verdicts
from aggregation.diagnostics.accounts import Weighing, weigh_accounts
from aggregation.diagnostics.statistics import with_interval
from aggregation.diagnostics.traits import lean_and_discrimination
from aggregation.errors import InputError
from aggregation.intervals import wilson
from aggregation.methods.base import Progress
from aggregation.methods.confirmation_bias import ConfirmationBias
from aggregation.votes import Floats, Gold, Votes, encode

WEAK_MATCH = 0.3
BIAS_COLUMNS = [
    f"{name}{end}" for name in ("confirmation_bias", "side") for end in ("", "_low", "_high")
]


@dataclass(frozen=True)
class Campaign:
    """Findings about the whole crowd. `dataclasses.asdict` gives valid JSON."""

    agreement: float | None
    agreement_note: str
    label_shares: dict[Any, float]
    abstention_rate: float
    dla_advisable: bool
    dla_note: str
    two_sides: bool
    two_sides_note: str
    worker_groups: list[int]
    oriented_by: str | None
    group_votes: list[dict[str, Any]]
    group_label: Any


@dataclass(frozen=True)
class Diagnosis:
    workers: pd.DataFrame  # by worker: counts, traits with 90% intervals, verdict, evidence
    items: pd.DataFrame  # by task: the inferred slant, on the same axis as the workers' side
    campaign: Campaign


def diagnose(
    votes: pd.DataFrame,
    *,
    labels: Sequence[Any] | None = None,
    preferred_label: Any = None,
    leanings: pd.Series | None = None,
    slants: pd.Series | None = None,
    gold: Gold | None = None,
    question_of_taste: bool = False,
    bias_model: ConfirmationBias | None = None,
    progress: Progress | None = None,
) -> Diagnosis:
    """Describe each worker and the whole crowd, from a frame of task, worker, label.

    `leanings` (by worker) and `slants` (by task) are stated positions from 0 (side A) to 1 (side
    B). `question_of_taste` says that no answer is right, which bears on the advice about DLA.
    `bias_model` is a `ConfirmationBias` already fitted to these votes, which saves fitting one.
    """
    report = progress or (lambda fraction: None)
    report(0.0)
    cast = _encode_two_labels(votes, labels, gold)
    encoded = _once_each(cast)
    stated_leanings = stated.align(leanings, encoded.workers, "leaning")
    stated_slants = stated.align(slants, encoded.tasks, "slant")
    if bias_model is None:
        bias_model = ConfirmationBias(
            labels=labels, preferred_label=preferred_label, progress=lambda done: report(done / 2)
        ).fit(votes, gold)
    if (bias_model.workers_.index.get_indexer(encoded.workers) < 0).any():
        raise InputError("bias_model was fitted to other votes: some workers are missing from it.")

    report(0.5)
    weighing = weigh_accounts(encoded, bias_model, lambda done: report(0.5 + 0.4 * done))
    sides_note = _evidence_of_sides(encoded, weighing, stated_leanings, stated_slants)
    report(0.9)
    traits = _count_answers(cast).assign(**lean_and_discrimination(encoded, weighing.main.second))
    judged = verdicts.judge(encoded, traits, weighing.main, weighing.sided)

    bias = bias_model.workers_.loc[encoded.workers, BIAS_COLUMNS]
    slant = bias_model.items_["slant"].reindex(encoded.tasks, fill_value=0.5).to_numpy()
    oriented_by, match = "leanings", stated.correlation(stated_leanings, bias["side"].to_numpy())
    if match is None:
        oriented_by, match = "slants", stated.correlation(stated_slants, slant)
    if match is not None and match < 0:
        slant = 1 - slant
        bias = bias.assign(
            side=1 - bias["side"], side_low=1 - bias["side_high"], side_high=1 - bias["side_low"]
        )

    named = bias_model.preferred_label_ if preferred_label in (None, "") else preferred_label
    label = 0
    if named not in (None, "") and encoded.worker_counts.any(axis=0).all():
        label = encoded.position_of(named, "preferred label")
    group_votes = []
    if not (np.isnan(stated_leanings).all() and np.isnan(stated_slants).all()):
        groups = _sides_of(stated_leanings, bias["side"].to_numpy(), bool(sides_note), "workers")
        sides = _sides_of(stated_slants, slant, bool(sides_note), "items")
        group_votes = stated.group_votes(encoded, groups, sides, label)

    alpha, agreement_note = agreement.describe_agreement(encoded)
    dla_advisable, dla_note = agreement.advise_on_dla(encoded, question_of_taste)
    names = encoded.labels.tolist()
    shares = (cast.worker_counts.sum(axis=0) / max(len(cast), 1)).tolist()
    campaign = Campaign(
        agreement=alpha,
        agreement_note=agreement_note,
        label_shares={n: share for n, share in zip(names, shares, strict=True) if n is not None},
        abstention_rate=float(encoded.abstentions.sum() / max(len(votes), 1)),
        dla_advisable=dla_advisable,
        dla_note=dla_note,
        two_sides=bool(sides_note),
        two_sides_note=_describe_sides(sides_note, oriented_by, match),
        worker_groups=agreement.worker_groups(encoded),
        oriented_by=None if match is None else oriented_by,
        group_votes=group_votes,
        group_label=names[label],
    )
    report(1.0)
    items = pd.DataFrame({"slant": slant}, index=encoded.tasks)
    return Diagnosis(traits.join(bias).assign(**judged), items, campaign)


def _encode_two_labels(
    votes: pd.DataFrame, labels: Sequence[Any] | None, gold: Gold | None
) -> Votes:
    """Encode the votes, with None for a label that was neither given nor named."""
    encoded = encode(votes, labels=labels, gold=gold)
    names = encoded.labels.tolist()
    if len(names) > 2:
        raise InputError(
            f"Diagnostics handle two labels, and these votes have {len(names)}: "
            f"{', '.join(map(str, names[:10]))}."
        )
    return replace(encoded, labels=pd.Index([*names, None, None][:2], dtype=object))


def _once_each(votes: Votes) -> Votes:
    """Keep a worker's usual answer to an item they answered repeatedly, or none if they split.

    Otherwise they would count as a witness for themselves.
    """
    shape = (votes.n_tasks, votes.n_workers)
    balance = sparse.csr_array((2 * votes.label - 1, (votes.task, votes.worker)), shape=shape)
    balance.eliminate_zeros()
    task, worker = balance.tocoo().coords
    return replace(votes, task=task, worker=worker, label=(balance.data > 0).astype(np.int32))


def _evidence_of_sides(votes: Votes, weighing: Weighing, leanings: Floats, slants: Floats) -> str:
    if weighing.hidden_sides:
        return (
            "Groups of workers disagree about particular items, beyond what differences "
            "in skill, habit or item difficulty explain."
        )
    if weighing.opposed_camp:
        return "A large group of workers consistently votes against the others."
    if stated.groups_disagree(votes, leanings, slants):
        return "Workers who stated different leanings vote differently on each side's items."
    return ""


def _count_answers(votes: Votes) -> pd.DataFrame:
    cast = votes.worker_counts.sum(axis=1)
    answers = cast + votes.abstentions
    rate = votes.abstentions / answers
    columns = {
        "votes": cast,
        "abstentions": votes.abstentions,
        **with_interval("abstention_rate", rate, *wilson(rate, answers)),
    }
    return pd.DataFrame(columns, index=votes.workers)


def _sides_of(given: Floats, inferred: Floats, two_sides: bool, who: str) -> "pd.Categorical[str]":
    if not np.isnan(given).all():
        return stated.name_sides(given, who, "stated")
    if two_sides:
        return stated.name_sides(inferred, who, "inferred")
    return pd.Categorical([f"All {who}"] * len(given))


def _describe_sides(evidence: str, oriented_by: str, match: float | None) -> str:
    if not evidence:
        return (
            "The votes give no evidence of two sides, so read nothing into "
            "the estimates of side and confirmation bias."
        )
    note = f"{evidence} An inferred side is a pattern in these votes, not a person's politics."
    if match is not None:
        note += f" Its correlation with the stated {oriented_by} is {abs(match):.2f}"
        note += ", too weak to tell anyone's side from." if abs(match) < WEAK_MATCH else "."
    return note
