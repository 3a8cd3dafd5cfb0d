"""Random histories of a campaign, checked against a plain record of what was acknowledged."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from annotation.errors import Conflict
from annotation.models import AnswerCount, Skip
from annotation.queries.collecting import budget
from annotation.services.setup import campaigns, removal
from tests.support.factories import Voter, draft, import_rows
from tests.support.quotas import by_link, check_shares, member, mixes

someone = st.integers(0, 5)
TONES, SIDES = ["Calm", "Tense", "Angry"], ["First", "Same", "Second"]
QUESTIONS = [
    {"name": "tone", "wording": "Which tone?", "labels": TONES},
    {"name": "better", "wording": "Which is better?", "labels": SIDES, "compares_pair": True},
]


class Study(RuleBasedStateMachine):
    SETTINGS = {"votes_per_item": 2}

    def __init__(self):
        super().__init__()
        self.campaign = draft(0, questions=QUESTIONS, content_warning="Rude", **self.SETTINGS)
        pairs = [{"task": task, "text_a": "A", "text_b": "B"} for task in "xyz"]
        import_rows(self.campaign, "items", pairs)
        campaigns.open(self.campaign)
        self.skipped = set()
        self.voters, self.last_answers, self.acknowledged = [], {}, {}
        self.highest_target = 2
        self.join()

    def teardown(self):
        removal.delete_campaign(self.campaign)

    def voter(self, number):
        return self.voters[number % len(self.voters)]

    def is_closed(self):
        self.campaign.refresh_from_db()
        return self.campaign.state == "closed"

    @precondition(lambda self: len(self.voters) < 6)
    @rule()
    def join(self):
        self.voters.append(Voter(self.campaign))

    @rule(
        number=someone, tone=st.sampled_from([*TONES, None]), side=st.sampled_from([*SIDES, None])
    )
    def answer(self, number, tone, side):
        voter = self.voter(number)
        if voter.step["state"] != "item":
            voter.next()
            return
        step, was_closed = voter.step, self.is_closed()
        assert voter.answer_each(tone=tone).status_code in (400, 409)
        status = voter.answer_each(tone=tone, better=side).status_code
        assert status in ([409] if was_closed else [200, 409])
        if status == 200:
            own_order = SIDES if step["item"]["pair"][0]["text"] == "A" else SIDES[::-1]
            meant = side and own_order[SIDES.index(side)]
            self.acknowledged[step["assignment"]] = [tone, meant]
            sent = {"tone": {"label": tone}, "better": {"label": side}}
            self.last_answers[voter] = step["assignment"], sent
        else:
            voter.next()

    @rule(number=someone)
    def skip(self, number):
        voter = self.voter(number)
        if (assignment := voter.step.get("assignment")) and voter.skip().status_code == 200:
            self.skipped.add(assignment)
            assert voter.post("skip", assignment=assignment).status_code == 200

    @rule(number=someone)
    def send_again(self, number):
        if last := self.last_answers.get(voter := self.voter(number)):
            status = voter.post("answer", assignment=last[0], answers=last[1]).status_code
            assert status == (200 if last[0] in self.acknowledged else 409)

    @rule(number=someone)
    def undo(self, number):
        if last := self.last_answers.get(voter := self.voter(number)):
            was_closed = self.is_closed()
            if voter.post("undo", assignment=last[0]).status_code == 200:
                assert not (was_closed and last[0] in self.acknowledged)
                self.acknowledged.pop(last[0], None)

    @rule()
    def expire(self):
        holders = self.campaign.workers.exclude(lease_ends_at=None)
        holders.update(lease_ends_at=timezone.now() - timedelta(seconds=1))

    @rule(target_votes=st.integers(1, 3))
    def change_target(self, target_votes):
        self.highest_target = max(self.highest_target, target_votes)
        campaigns.update(self.campaign, votes_per_item=target_votes)

    @rule()
    def close_or_reopen(self):
        (campaigns.open if self.is_closed() else campaigns.close)(self.campaign)

    @invariant()
    def votes_are_exactly_those_acknowledged(self):
        stored = {}
        for vote in self.campaign.votes.order_by("question__position"):
            stored.setdefault(vote.assignment, []).append(vote.question.label_of(vote.label))
        assert stored == self.acknowledged
        assert sorted(Skip.objects.values_list("assignment", flat=True)) == sorted(self.skipped)

    @invariant()
    def targets_hold(self):
        for item in self.campaign.items.all():
            assert item.target == self.campaign.votes_per_item
            assert item.vote_count + item.leases <= self.highest_target

    @invariant()
    def tallies_match_the_votes_and_leases(self):
        votes, workers = list(self.campaign.votes.all()), list(self.campaign.workers.all())
        leases = Counter(worker.item_id for worker in workers if worker.lease_ends_at)
        for item in self.campaign.items.all():
            assert item.leases == leases[item.pk]
            check_tallies(item, [vote for vote in votes if vote.item_id == item.pk])
        for worker in workers:
            check_tallies(worker, [vote for vote in votes if vote.worker_id == worker.pk])
        counted = AnswerCount.objects.exclude(count=0)
        assert {
            (row.worker_id, row.question_id, row.label): row.count for row in counted
        } == Counter(
            (vote.worker_id, vote.question_id, -1 if vote.label is None else vote.label)
            for vote in votes
        )


class StudyWithQuotas(Study):
    SETTINGS = {"quotas": by_link(A=1, B=1)}
    highest_quota = 1

    @precondition(lambda self: len(self.voters) < 6)
    @rule()
    def join(self):
        self.voters.append(member(self.campaign, "AB"[len(self.voters) % 2]))

    @rule(quota=st.integers(1, 2), is_reversed=st.booleans(), total=st.sampled_from([None, 12]))
    def change_target(self, quota, is_reversed, total):
        self.highest_quota = max(self.highest_quota, quota, 2 if total else 0)
        votes = {"B": 1, "A": quota} if is_reversed else {"A": quota, "B": 1}
        with suppress(ValidationError):
            campaigns.update(
                self.campaign, quotas=by_link(**votes), vote_budget=total, most_votes=4
            )

    @rule()
    def close_or_reopen(self):
        with suppress(Conflict):
            (campaigns.open if self.is_closed() else campaigns.close)(self.campaign)

    @invariant()
    def targets_hold(self):
        check_shares(self.campaign)
        assert max(map(max, mixes(self.campaign))) <= self.highest_quota
        if total := self.campaign.vote_budget:
            free = sum(max(share.target - share.claimed, 0) for share in self.campaign.shares.all())
            assert (
                budget.spent(self.campaign) + budget.holders(self.campaign).count() + free <= total
            )


def check_tallies(row, votes):
    labelled = {vote.assignment for vote in votes if vote.label is not None}
    unlabelled = {vote.assignment for vote in votes} - labelled
    assert (row.vote_count, row.abstentions) == (len(labelled), len(unlabelled))
    assert row.skip_count == row.skips.count()


@pytest.mark.django_db
@pytest.mark.parametrize(("study", "histories"), [(Study, 25), (StudyWithQuotas, 6)])
def test_no_history_loses_a_vote_or_breaks_a_count(study, histories):
    seeded = settings(
        max_examples=histories,
        stateful_step_count=50,
        derandomize=True,
        deadline=None,
        database=None,
    )
    run_state_machine_as_test(study, settings=seeded)
