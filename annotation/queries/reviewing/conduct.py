"""How one worker went about the task: pace, long runs of one answer, buttons and drift."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from django.db.models import F, Sum

from aggregation.scales import values_of
from annotation.models import Question, Vote, Worker
from annotation.queries import scans, sql
from annotation.queries.reviewing import adaptive, votes

MOST_ANSWERS = 20_000
# Drift rests on a sample of their items where those have more votes than this between them.
MOST_VOTES_COMPARED = 50_000
MOST_WORKERS_COMPARED = 2000
MOST_ITEMS_COMPARED = 5000
MOST_STRETCHES = 10
SHORTEST_STRETCH = 10
QUICK_SECONDS = 1
# A run of one answer is called unusual if their own rates make it rarer than this.
UNUSUAL_CHANCE = 0.01


@dataclass(frozen=True)
class Streak:
    length: int
    label: int
    is_unusual: bool


@dataclass(frozen=True)
class Stretch:
    """Some consecutive votes. `_beside_others` says what the shares are."""

    start: int
    end: int
    own_share: float
    others_share: float
    median_seconds: float


@dataclass(frozen=True)
class Conduct:
    votes: int
    median_seconds: float
    quick_share: float
    streak: Streak
    # The share of votes that went to the label on their first button.
    first_button_share: float
    # Empty if there are too few votes to split.
    stretches: list[Stretch]


def conduct_of(question: Question, worker: Worker) -> Conduct | None:
    """Describe a worker's latest votes. Imported votes have no time or order, and play no part."""
    timed = worker.votes.filter(
        question=question, seconds__isnull=False, label__isnull=False
    ).order_by("-pk")
    columns = ["label", "seconds", "shown_order", "item_id", "item__vote_count", "item__even_votes"]
    table = sql.frame(timed[:MOST_ANSWERS], columns)[::-1].reset_index(drop=True)
    if table.empty:
        return None
    first_buttons = {position: order[0] for position, order in enumerate(question.orders)}
    return Conduct(
        votes=len(table),
        median_seconds=table["seconds"].median(),
        quick_share=(table["seconds"] < QUICK_SECONDS).mean(),
        streak=_longest_streak(table["label"].to_numpy(dtype=int)),
        first_button_share=(table["label"] == table["shown_order"].map(first_buttons)).mean(),
        stretches=_stretches(question, _comparable(question, worker, table)),
    )


def button_order_effect(question: Question) -> tuple[float, float] | None:
    """Return two figures that differ only by chance unless the order of the buttons sways votes.

    With two labels, the first one's share among those who saw it first, and second. On a scale,
    the mean rating of those who saw it rise, and fall. Otherwise the share of votes that went to
    the first button, and the share that its labels got from everyone. All rest on the latest
    workers to join or, under a budget, on even votes, since buttons sway more on hard items.
    """
    if not question.campaign.join_count or question.compares_pair:
        return None
    counts = np.zeros((len(question.orders), len(question.labels)))
    count = _even_votes_by_order if adaptive.applies(question.campaign) else _votes_by_order
    for order, label, total in count(question):
        counts[int(order), label] = total
    cast = counts.sum(axis=1)
    if np.count_nonzero(cast) < 2:
        return None
    if len(question.labels) == 2:
        return tuple(counts[:, 0] / cast)
    if question.is_scale:
        return tuple(counts @ values_of(question.labels) / cast)
    firsts = [order[0] for order in question.orders]
    shares = counts / cast.sum()
    return shares[:, firsts].trace(), shares.sum(axis=1) @ shares.sum(axis=0)[firsts]


def _votes_by_order(question: Question) -> list[tuple[int, int, int]]:
    joined = question.campaign.workers.filter(joined_at__isnull=False).order_by("-pk")
    latest = joined.values("pk")[:MOST_WORKERS_COMPARED]
    given = question.answer_counts.filter(worker__in=latest, label__gte=0)
    by_order = given.annotate(order=F("worker__turn") % len(question.orders))
    return list(by_order.values_list("order", "label").annotate(total=Sum("count")))


def _even_votes_by_order(question: Question) -> list[tuple[int, int, int]]:
    items = question.campaign.items.order_by("shuffle_key").values("pk")[:MOST_ITEMS_COMPARED]
    given = Vote.objects.filter(
        scans.AmongFew(F("item"), items),
        question=question,
        label__isnull=False,
        shown_order__isnull=False,
    )
    table = sql.frame(given, ["item_id", "worker_id", "shown_order", "label"])
    is_adaptive = adaptive.Marks(question.campaign, items).of(table["item_id"], table["worker_id"])
    totals = table[~is_adaptive].value_counts(["shown_order", "label"]).reset_index()
    return list(totals.itertuples(index=False))


def _comparable(question: Question, worker: Worker, table: pd.DataFrame) -> pd.DataFrame:
    """Under a budget, keep the votes that had others beside them whatever they said.

    An item's only even vote is joined by others mostly when it looks wrong.
    """
    marks = adaptive.Marks(question.campaign, worker.votes.values("item"))
    if not marks.applies:
        return table
    is_adaptive = marks.of(table["item_id"], pd.Series(worker.pk, table.index))
    # Among unordered labels, it takes two others to see how often others agree.
    fewest = 2 if question.is_scale or len(question.labels) == 2 else 3
    has_others = table["item__vote_count"] >= fewest
    return table[has_others & (is_adaptive | (table["item__even_votes"] > 1))]


def _longest_streak(labels: np.ndarray) -> Streak:
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    lengths = np.diff(starts, append=len(labels))
    length, label = int(lengths.max()), int(labels[starts[lengths.argmax()]])
    # Such runs are rare events, so their number is close to Poisson.
    rates = np.bincount(labels) / len(labels)
    expected = sum(rate**length * (1 + (len(labels) - length) * (1 - rate)) for rate in rates)
    return Streak(length, label, is_unusual=1 - math.exp(-expected) < UNUSUAL_CHANCE)


def _stretches(question: Question, table: pd.DataFrame) -> list[Stretch]:
    count = min(len(table) // SHORTEST_STRETCH, MOST_STRETCHES)
    if count < 2:
        return []
    step = math.ceil(table["item__vote_count"].sum() / MOST_VOTES_COMPARED)
    sample = table[:: max(1, min(step, len(table) // (count * SHORTEST_STRETCH)))]
    table = table.join(_beside_others(question, sample))
    return [
        Stretch(
            start=part.index[0] + 1,
            end=part.index[-1] + 1,
            own_share=part["own"].mean(),
            others_share=part["others"].mean(),
            median_seconds=part["seconds"].median(),
        )
        for _, part in table.groupby(np.arange(len(table)) * count // len(table))
    ]


def _beside_others(question: Question, own: pd.DataFrame) -> pd.DataFrame:
    """Score each of a worker's votes from 0 to 1, and the other votes on its item likewise.

    With two labels or a scale, that is the place between the first label and the last. Otherwise
    it is how often the others agree with the vote, and with each other.
    """
    codes, label = range(len(question.labels)), own["label"].to_numpy(int)
    tallies = votes.tallies(question, own["item_id"].tolist())
    rest = tallies.reindex(own["item_id"], columns=codes).to_numpy() - np.eye(len(codes))[label]
    size = pd.Series(rest.sum(axis=1), own.index).where(lambda size: size > 0)
    if question.is_scale or len(codes) == 2:
        values = values_of(question.labels)
        places = (values - values[0]) / np.ptp(values)
        return pd.DataFrame({"own": places[label], "others": rest @ places / size})
    agreeing = (rest * (rest - 1)).sum(axis=1) / (size * (size - 1))
    return pd.DataFrame({"own": rest[np.arange(len(rest)), label] / size, "others": agreeing})
