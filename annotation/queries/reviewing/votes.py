"""A campaign's votes and what is known beside them, in the shape `aggregation` takes."""

from collections.abc import Collection
from typing import Any

import pandas as pd
from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from annotation.models import Campaign, Exclusion, Gold, Item, Question, Vote
from annotation.models.checksum import checksum
from annotation.queries import sql

# Stands for "no label" in integer columns: an abstention or a tie.
NO_LABEL = -1


def vote_count(campaign: Campaign) -> int:
    """Count the answered assignments, abstentions included."""
    answers = Sum(F("vote_count") + F("abstentions"), default=0)
    return campaign.workers.aggregate(answers=answers)["answers"]


def answers(question: Question) -> QuerySet[Vote]:
    """Return a question's votes and abstentions. It is their campaign that has an index."""
    return question.campaign.votes.filter(question=question)


def has_votes(question: Question) -> bool:
    return question.answer_counts.filter(label__gte=0, count__gt=0).exists()


def questions_with_votes(campaign: Campaign) -> list[Question]:
    return [question for question in campaign.asked if has_votes(question)]


def tallies(question: Question, items: Collection[int] | QuerySet[Any]) -> pd.DataFrame:
    """Return the `tallies_of` some items' stored answers."""
    return tallies_of(question, Vote.objects.filter(question=question, item__in=items))


def tallies_of(question: Question, stored: QuerySet[Vote]) -> pd.DataFrame:
    """Count answers. Rows are their items, and columns the label codes and last NO_LABEL."""
    groups = stored.values_list("item")
    counted = groups.annotate(code=Coalesce("label", NO_LABEL), count=Count("*"))
    table = pd.DataFrame(list(counted), columns=["item", "code", "count"], dtype="int64")
    wide = table.set_index(["item", "code"])["count"].unstack(fill_value=0)
    return wide.reindex(columns=[*range(len(question.labels)), NO_LABEL], fill_value=0)


def standing_exclusions(campaign: Campaign) -> QuerySet[Exclusion]:
    return Exclusion.objects.filter(worker__campaign=campaign, undone_at=None)


def excluded_workers(campaign: Campaign) -> list[int]:
    return sorted(standing_exclusions(campaign).values_list("worker", flat=True))


def left_out(campaign: Campaign) -> Q:
    """The votes that runs do not count."""
    return Q(worker__in=standing_exclusions(campaign).values("worker")) | Q(item__is_hidden=True)


def unreplaced_exclusions(campaign: Campaign) -> QuerySet[Exclusion]:
    """A worker's votes are replaced once, however often they are excluded."""
    replaced = Exclusion.objects.filter(worker__campaign=campaign, is_replaced=True)
    return standing_exclusions(campaign).exclude(worker__in=replaced.values("worker"))


def vote_table(question: Question, without_workers: Collection[int] = ()) -> pd.DataFrame:
    """Return task and worker, as row ids, and label. Votes on hidden sketches are left out."""
    table = table_of(question, answers(question))
    hidden = question.campaign.items.filter(is_hidden=True).values_list("pk", flat=True)
    return table[~table["worker"].isin(without_workers) & ~table["task"].isin(list(hidden))]


def table_of(question: Question, stored: QuerySet[Vote]) -> pd.DataFrame:
    """Return some of a question's answers as a `vote_table`."""
    coded = stored.annotate(code=Coalesce("label", NO_LABEL))
    table = sql.frame(coded, ["item_id", "worker_id", "code"]).astype("int64")
    labels = pd.Categorical.from_codes(table["code"].to_numpy(), pd.Index(question.labels))
    return pd.DataFrame({"task": table["item_id"], "worker": table["worker_id"], "label": labels})


def checksum_of_table(table: pd.DataFrame) -> int:
    """Return the checksum of a `vote_table`, as the database works it out for the same votes."""
    codes = table["label"].cat.codes.to_numpy("int64") + 1
    return int(checksum(table["task"].to_numpy(), table["worker"].to_numpy(), codes).sum())


def gold(question: Question) -> QuerySet[Gold]:
    return question.gold.filter(item__is_hidden=False)


def gold_labels(question: Question, *, with_held_out: bool = False) -> pd.Series:
    """Return gold labels by item id."""
    known = gold(question)
    if not with_held_out:
        known = known.filter(is_held_out=False)
    return _by_item(question, known)


def held_out_labels(question: Question) -> pd.Series:
    return _by_item(question, gold(question).filter(is_held_out=True))


def _by_item(question: Question, known: QuerySet[Gold]) -> pd.Series:
    codes = sql.frame(known, ["item_id", "label"]).set_index("item_id")["label"]
    return codes.map(dict(enumerate(question.labels)))


def with_text(campaign: Campaign) -> QuerySet[Item]:
    """The items whose text may inform labels. That of a pair is only its prompt."""
    return campaign.items.filter(text_a="", image_a="", is_hidden=False).exclude(text="")


def texts(campaign: Campaign) -> pd.Series:
    return sql.frame(with_text(campaign).order_by("pk"), ["id", "text"]).set_index("id")["text"]


def stated_leanings(campaign: Campaign) -> pd.Series:
    workers = campaign.workers.filter(leaning__isnull=False)
    return sql.frame(workers, ["id", "leaning"]).set_index("id")["leaning"].astype(float)


def stated_slants(campaign: Campaign) -> pd.Series:
    items = campaign.items.filter(slant__isnull=False)
    return sql.frame(items, ["id", "slant"]).set_index("id")["slant"].astype(float)
