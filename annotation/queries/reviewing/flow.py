"""From everyone who arrived to the workers who are analysed. Each person is counted once."""

from dataclasses import dataclass

import pandas as pd
from django.db.models import Count, Q, Sum

from annotation.models import AnswerCount, Event, Exclusion, Question, Submission, Vote
from annotation.models.outcomes import OUTCOMES
from annotation.queries import sql
from annotation.queries.reviewing import votes

IMPORTED, UNFINISHED = "Imported", "Not finished"
ERASED = "Erased, with all their data"
EXCLUDED_EARLY = "Excluded before any answer"
OTHER_QUESTIONS = "Answered other questions only"
BY_RULE, BY_RESEARCHERS = "Excluded for failed attention checks", "Excluded by the researchers"
ONLY_HIDDEN = "Answered only on hidden sketches"

_TITLES = {name: outcome.title for name, outcome in OUTCOMES.items()} | {"": UNFINISHED}


@dataclass(frozen=True)
class Flow:
    """One question's. Previews store no worker and models are not workers, so neither is here."""

    # Those who came by a link, those who are only named in imported files, and the erased.
    joined: int
    imported: int
    erased: int
    # By reason, those who have no answer, and those whose answers are all left out.
    without_answers: dict[str, int]
    left_out: dict[str, int]
    # By how their last submission ended.
    analysed_by_outcome: dict[str, int]
    # The ids of the analysed workers who cast a vote, and did not only abstain.
    voters: pd.Index
    # The stored answers fall into these four.
    votes: int
    abstentions: int
    excluded_answers: int
    hidden_answers: int

    @property
    def arrivals(self) -> int:
        return self.joined + self.imported + self.erased

    @property
    def answered(self) -> int:
        return self.analysed + sum(self.left_out.values())

    @property
    def analysed(self) -> int:
        return sum(self.analysed_by_outcome.values())

    @property
    def answers(self) -> int:
        return self.votes + self.abstentions + self.excluded_answers + self.hidden_answers


def flow(question: Question) -> Flow:
    campaign = question.campaign
    people = sql.frame(campaign.workers.all(), ["id", "vote_count", "abstentions"]).set_index("id")
    latest = Submission.objects.filter(worker__campaign=campaign, is_current=True)
    ended = sql.frame(latest, ["worker_id", "outcome"]).set_index("worker_id")["outcome"]
    outcome = ended.map(_TITLES).astype(object).reindex(people.index, fill_value=IMPORTED)
    excluders = dict(votes.standing_exclusions(campaign).values_list("worker", "made_by"))
    by_rule = [pk for pk, who in excluders.items() if who == Exclusion.BY_RULE]
    is_excluded = pd.Series(people.index.isin(list(excluders)), people.index)

    stored, hidden = _answers(question, people.index)
    shown, has_answers = stored - hidden, stored["answers"] > 0
    is_analysed = ~is_excluded & (shown["answers"] > 0)
    silent = outcome.mask(people.sum(axis="columns") > 0, OTHER_QUESTIONS)
    silent = silent.mask(is_excluded, EXCLUDED_EARLY)
    dropped = pd.Series(ONLY_HIDDEN, people.index).mask(is_excluded, BY_RESEARCHERS)
    dropped = dropped.mask(people.index.isin(by_rule), BY_RULE)

    erased = campaign.events.filter(kind=Event.Kind.ERASED).count()
    counted = shown[is_analysed]
    return Flow(
        joined=int((outcome != IMPORTED).sum()),
        imported=int((outcome == IMPORTED).sum()),
        erased=erased,
        without_answers=_tally(silent[~has_answers]) | ({ERASED: erased} if erased else {}),
        left_out=_tally(dropped[has_answers & ~is_analysed]),
        analysed_by_outcome=_tally(outcome[is_analysed]),
        voters=counted.index[counted["votes"] > 0],
        votes=int(counted["votes"].sum()),
        abstentions=int((counted["answers"] - counted["votes"]).sum()),
        excluded_answers=int(stored["answers"][is_excluded].sum()),
        hidden_answers=int(hidden["answers"][~is_excluded].sum()),
    )


def _answers(question: Question, workers: pd.Index) -> list[pd.DataFrame]:
    """Count each worker's `answers` and `votes`: all of them, and those on hidden sketches."""
    is_vote = ~Q(label=AnswerCount.ABSTENTION)
    stored = question.answer_counts.values_list("worker").annotate(
        all=Sum("count"), cast=Sum("count", filter=is_vote, default=0)
    )
    unseen = question.campaign.items.filter(is_hidden=True).values("pk")
    on_hidden = Vote.objects.filter(question=question, item__in=unseen).values_list("worker")
    hidden = on_hidden.annotate(all=Count("pk"), cast=Count("label"))
    return [
        pd.DataFrame(rows, columns=["worker", "answers", "votes"], dtype="int64")
        .set_index("worker")
        .reindex(workers, fill_value=0)
        for rows in (list(stored), list(hidden) if question.campaign.is_studio else [])
    ]


def _tally(reasons: pd.Series) -> dict[str, int]:
    counts = reasons.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return {str(reason): int(count) for reason, count in counts.items()}
