"""Random histories of people, sessions and edits, checked against the rule on outcomes."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from annotation.models import Exclusion
from annotation.queries.recruiting import pay
from annotation.services.recruiting import invitations
from annotation.services.reviewing import curation
from annotation.services.setup import campaigns, removal
from tests.support import prolific
from tests.support.factories import Voter, opened
from tests.support.review import exported

SHARE, GUEST = 2, "guest"
PEOPLE, STUDIES = ["a" * 24, "b" * 24, GUEST], ["1" * 24, "2" * 24]
CHECK = {"id": "check", "text": "A check", "label": "Opinion"}
CODES = prolific.CODES | {"left_early_code": "EARLY"}
session = st.sampled_from(range(5))


class Owner:
    def get_username(self):
        return "owner"


@dataclass(eq=False)
class Record:
    """What one person is acknowledged to have done in one study. The guest is unpaid."""

    person: str
    study: str
    answered: list = field(default_factory=list)
    # The assignment and label of their answer to the check.
    check: tuple = ()
    ending: str = ""
    outcome: str = ""

    @property
    def is_final(self):
        return self.outcome == "done" or (self.outcome and self.person != GUEST)


class Study(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.campaign = opened(
            2 * SHARE + 1,
            votes_per_item=10,
            items_per_worker=SHARE,
            consent="May we?",
            attention_checks=[CHECK],
            failures_to_exit=1,
            platform="prolific",
            platform_options=CODES,
        )
        self.records, self.sessions, self.dead, self.last_answers = {}, [], [], {}
        self.right_label = CHECK["label"]

    def teardown(self):
        removal.delete_campaign(self.campaign)

    def has_failed(self, record):
        return bool(record.check) and record.check[1] != self.right_label

    def the_rule(self, record):
        if record.is_final:
            return record.outcome
        if self.has_failed(record):
            return "failed-checks"
        if record.ending in ("no-consent", "left-early", "failed-checks"):
            return record.ending
        return "done" if record.answered else "nothing-left"

    def hear(self, voter, record):
        """Check the step that a session was just given."""
        step = voter.step
        if step["state"] == "done":
            record.outcome = self.the_rule(record)
            code = CODES[f"{record.outcome.replace('-', '_')}_code"]
            assert step["outcome"] == record.outcome
            assert step["exit"].get("code") == (None if record.person == GUEST else code)
        elif not record.is_final:
            record.outcome = ""
        else:
            assert record.person == GUEST
            assert step["state"] != "wait"
        if step["state"] == "item" and step["item"]["text"].startswith("Text"):
            standing = Exclusion.objects.filter(worker__outside_id=record.person, undone_at=None)
            assert not standing.exists()
            assert len(record.answered) < SHARE

    def pick(self, number):
        # Counted from the newest, which Hypothesis then favours.
        return self.sessions[-1 - number % len(self.sessions)]

    def reload(self, voter, record):
        voter.next()
        self.hear(voter, record)

    @initialize(
        progress=st.permutations([4, 2, 1, 3]),
        labels=st.permutations(["Opinion", "Opinion", "Factual"]),
    )
    def everyone_is_under_way(self, progress, labels):
        """They start at different steps, since random histories seldom reach the later ones."""
        for person, steps, label in zip(PEOPLE[::-1], progress[:3], labels, strict=True):
            self.enter(person, STUDIES[0])
            self.work(0, steps, label)

    @rule(person=st.sampled_from(PEOPLE), study=st.sampled_from(STUDIES))
    def enter(self, person, study):
        params = {"PROLIFIC_PID": person, "STUDY_ID": study}
        if person == GUEST:
            study, params = "", {"invite": invitations.invite(self.campaign, [GUEST])[0].code}
        if (person, study) not in self.records:
            for earlier in self.records.values():
                if earlier.person == person and not earlier.outcome:
                    earlier.ending = "left-early"
                    earlier.outcome = self.the_rule(earlier)
        record = self.records.setdefault((person, study), Record(person, study))
        self.sessions.append((Voter(self.campaign, params=params), record))
        self.hear(*self.sessions[-1])

    @rule(number=session, steps=st.integers(1, 5), label=st.sampled_from(["Opinion", "Factual"]))
    def work(self, number, steps, label):
        """The first step is taken from whatever the session last showed, however stale."""
        voter, record = self.pick(number)
        for _ in range(steps):
            step = voter.step
            if step["state"] == "consent":
                voter.post("consent", agrees=True)
            elif step["state"] == "item" and voter.answer(label).status_code == 200:
                self.note_answer(voter, record, step, label)
            else:
                voter.next()
            self.hear(voter, record)

    def note_answer(self, voter, record, step, label):
        self.last_answers[voter] = step["assignment"]
        if step["item"]["text"] == CHECK["text"]:
            record.check = step["assignment"], label
            record.ending = "failed-checks" if self.has_failed(record) else record.ending
        elif not step.get("practice"):
            record.answered.append(step["assignment"])

    @rule()
    def everyone_undoes(self):
        for voter, record in self.sessions:
            self.undo(voter, record)

    def undo(self, voter, record):
        last = self.last_answers.pop(voter, None)
        if last and voter.post("undo", assignment=last).status_code == 200:
            if last in record.answered:
                record.answered.remove(last)
                record.ending = ""
            else:
                record.check = ()
            self.hear(voter, record)

    @rule(number=session)
    def give_up(self, number):
        voter, record = self.pick(number)
        self.reload(voter, record)
        step, has_share_left = voter.step, len(record.answered) < SHARE
        standing = Exclusion.objects.filter(worker__outside_id=record.person, undone_at=None)
        if step["state"] == "consent":
            record.ending = "no-consent"
            voter.post("consent", agrees=False)
        elif step["state"] != "done" and not (step.get("practice") or record.ending or standing):
            turns_work_down = has_share_left and (step["state"] == "item" or record.answered)
            record.ending = "left-early" if turns_work_down and record.person != GUEST else "done"
            voter.post("stop")
        self.hear(voter, record)

    @rule()
    def correct_the_check(self):
        self.right_label = "Factual" if self.right_label == "Opinion" else "Opinion"
        campaigns.update(self.campaign, attention_checks=[CHECK | {"label": self.right_label}])
        for record in self.records.values():
            has_been_stopped = "failed-checks" in (record.outcome, record.ending)
            if has_been_stopped and not self.has_failed(record):
                record.ending, record.outcome = "", "done"

    @rule()
    def add_practice(self):
        more = {"id": f"p{len(self.campaign.practice)}", "text": "Practice", "label": "Opinion"}
        campaigns.update(self.campaign, practice=[*self.campaign.practice, more])

    @rule(person=st.sampled_from(PEOPLE))
    def exclude_or_include(self, person):
        worker = self.campaign.workers.get(outside_id=person)
        if standing := worker.exclusions.filter(undone_at=None).first():
            curation.undo_exclusion(standing, Owner())
        else:
            curation.exclude(self.campaign, [worker.pk], "A reason", Owner())
            self.reload(*next(one for one in self.sessions[::-1] if one[1].person == person))

    @rule(change=st.sampled_from([campaigns.pause, campaigns.pause, campaigns.close]))
    def interrupt_or_reopen(self, change):
        (change if self.campaign.state == "open" else campaigns.open)(self.campaign)

    @rule()
    def replace_the_guests_link(self):
        record = self.records[GUEST, ""]
        invitations.withdraw(self.campaign.invitations.get())
        self.dead += [voter for voter, own in self.sessions if own is record]
        self.sessions = [(voter, own) for voter, own in self.sessions if own is not record]
        if (
            record.outcome not in ("no-consent", "failed-checks")
            and record.ending != "failed-checks"
        ):
            record.ending = ""
        self.enter(GUEST, "")
        assert {voter.post("stop").status_code for voter in self.dead} == {403}

    @rule()
    def export(self):
        latest = {record.person: record.outcome for record in self.records.values()}
        workers = exported(self.campaign, "workers", identify=True)
        assert dict(zip(workers["worker"], workers["outcome"], strict=True)) == latest

    @invariant()
    def the_lists_agree_with_the_exits_and_the_work(self):
        records = self.records.values()
        rows = map(pay.Participant.of, pay.submissions(self.campaign))
        assert [
            (row.worker, row.study, row.outcome, row.answers, row.checks_passed) for row in rows
        ] == [
            (
                one.person,
                one.study,
                one.outcome,
                len(one.answered),
                int(bool(one.check) and not self.has_failed(one)),
            )
            for one in records
        ]
        lists = pay.prolific_lists(self.campaign, bonus_per_answer=Decimal(1))
        assert {(one.study, line) for one in lists for line in one.bonuses[0].split()} == {
            (one.study, f"{one.person},{len(one.answered)}.00")
            for one in records
            if one.outcome == "done" and one.person != GUEST
        }

    @invariant()
    def every_vote_and_lease_is_its_own_persons(self):
        votes = self.campaign.votes.values_list("assignment", "worker__outside_id")
        assert dict(votes) == {n: one.person for one in self.records.values() for n in one.answered}
        held = self.campaign.workers.exclude(lease_ends_at=None).values_list("item", flat=True)
        assert Counter(held) == dict(
            self.campaign.items.exclude(leases=0).values_list("pk", "leases")
        )


@pytest.mark.django_db
def test_no_history_tells_anyone_an_outcome_that_their_work_does_not_give():
    seeded = settings(
        max_examples=20, stateful_step_count=15, derandomize=True, deadline=None, database=None
    )
    run_state_machine_as_test(Study, settings=seeded)
