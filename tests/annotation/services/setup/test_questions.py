"""Setting and changing a campaign's questions."""

from collections import Counter
from itertools import pairwise

import pytest
from django.core.exceptions import ValidationError

from annotation.errors import Conflict
from annotation.models import Campaign, Import, Question, Run
from annotation.services.setup import campaigns, questions
from annotation.services.setup.presets import PRESETS, instruction_check
from tests.support import factories
from tests.support.factories import Voter, draft, opened

pytestmark = pytest.mark.django_db

BIAS = {"name": "bias", "wording": "Biased?", "labels": ["Yes", "No"]}
TONE = {"name": "tone", "wording": "Tone?", "labels": ["Cold", "Even", "Warm"], "is_ordered": True}
CHECK = {"id": "a", "text": "Choose the second.", "label": "No"}


def stored():
    return list(Campaign.objects.values()), list(Question.objects.values())


def refusal(campaign, **changes):
    """Return the messages, having checked that neither the rows nor the instance changed."""
    rows = stored()
    with pytest.raises(ValidationError) as error:
        campaigns.update(campaign, title="Changed", **changes)
    assert stored() == rows
    [row] = rows[0]
    assert {name: getattr(campaign, name) for name in row} == row
    assert [[getattr(one, name) for name in questions.FIELDS] for one in campaign.asked] == [
        [one[name] for name in questions.FIELDS] for one in rows[1]
    ]
    return " ".join(error.value.messages)


def test_questions_are_stored_in_order_and_get_free_names():
    unnamed = {"wording": "Why?", "labels": [" a", "b "]}
    draft(0, questions=[TONE | {"name": "q2"}, unnamed, BIAS])

    assert list(Question.objects.values_list("name", "position", "labels")) == [
        ("q2", 0, TONE["labels"]),
        ("q3", 1, ["a", "b"]),
        ("bias", 2, ["Yes", "No"]),
    ]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([], "from 1 to 10 questions"),
        ([BIAS | {"name": f"n{number}"} for number in range(11)], "from 1 to 10 questions"),
        (["bias"], "a list of objects"),
        (None, "a list of objects"),
        ([BIAS, TONE | {"name": "Bias"}], "a short name of its own"),
        ([BIAS, BIAS], "a short name of its own"),
        ([BIAS, TONE | {"name": "a b"}], "Question 2, name"),
        ([BIAS, TONE | {"colour": "red"}], "Question 2, colour: A question has no such setting"),
        ([BIAS | {"labels": []}], "from 2 to 20 labels"),
        ([BIAS | {"labels": list("abcdefghijklmnopqrstu")}], "from 2 to 20 labels"),
        ([BIAS | {"labels": ["Yes", 1]}], "not 1"),
        ([BIAS | {"labels": ["Yes", "yes"]}], "must differ"),
        ([BIAS | {"labels": ["100%", "%(x)s"], "preferred_label": "%s"}], "'%s' is not a label"),
        ([BIAS, TONE | {"preferred_label": "Warm"}], "exactly two labels"),
        ([BIAS | {"reason": "always"}], "Question 1, reason"),
        ([BIAS | {"compares_pair": True}], "The item 't0' is not a pair"),
        ([BIAS, TONE | {"compares_pair": True}], "The item 't0' is not a pair"),
    ],
)
def test_a_bad_question_is_refused_by_cause(given, cause):
    assert cause in refusal(draft(1, questions=[BIAS]), questions=given)


def test_a_refusal_that_comes_after_a_renaming_leaves_the_checks_alone():
    campaign = draft(0, questions=[BIAS], attention_checks=[CHECK])
    assert "greater than" in refusal(campaign, labels=["Yes", "Nope"], votes_per_item=0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": ["No", "Yes"]}, questions.IN_USE),
        ({"labels": ["Yes", "No", "Partly"]}, questions.IN_USE),
        ({"questions": [TONE]}, "'bias' has votes"),
        ({"questions": [{"stored_name": "bias", "name": "slant"}]}, "'bias' has votes"),
    ],
)
def test_what_stored_votes_mean_cannot_change(change, cause):
    campaign = draft(0, questions=[BIAS])
    factories.import_votes(campaign, [("t0", "ann", "Yes")])
    assert cause in refusal(campaign, **change)


def test_a_scale_is_fixed_once_a_worker_has_seen_it():
    campaign = opened(1, questions=[TONE])
    voter = Voter(campaign)
    assert refusal(campaign, is_ordered=False) == questions.WAS_SHOWN
    voter.answer("Cold")
    assert campaign.workers.get().assignment is None
    assert refusal(campaign, is_ordered=False) == questions.WAS_SHOWN


def test_labels_cannot_change_under_a_running_import():
    campaign = draft(0, questions=[BIAS])
    Import.objects.create(campaign=campaign, what="votes", state="running")
    assert refusal(campaign, labels=["No", "Yes"]) == questions.IN_USE


def test_a_question_can_join_imported_votes_but_not_workers():
    campaign = draft(questions=[BIAS])
    factories.import_votes(campaign, [("t0", "ann", "Yes")])
    campaigns.update(campaign, questions=[TONE, {"name": "bias"}])
    assert campaign.votes.get().question == campaign.asked[1]

    campaigns.open(campaign)
    Voter(campaign).post("stop")
    for given in ([BIAS], [BIAS, TONE], [TONE, BIAS, BIAS | {"name": "third"}]):
        assert "once a worker has joined" in refusal(campaign, questions=given)


def test_wording_and_reason_can_change_at_any_time():
    campaign = opened(questions=[BIAS])
    Voter(campaign).answer("Yes")
    campaigns.update(campaign, question="Slanted?", reason="optional")
    question = Question.objects.get()
    assert (question.wordings, question.reason) == (["Biased?", "Slanted?"], "optional")


def test_new_labels_take_away_the_runs_that_had_the_old_ones():
    campaign = draft(questions=[BIAS, TONE])
    for question in campaign.asked:
        Run.objects.create(campaign=campaign, question=question, method="majority")
    Question.objects.update(chosen_method="glad")

    campaigns.update(campaign, labels=["Yes", "Partly", "No"])

    assert [run.question.name for run in campaign.runs.all()] == ["tone"]
    assert [question.chosen_method for question in campaign.asked] == ["", "glad"]


def test_a_check_keeps_grading_the_same_answer_when_things_are_renamed_and_moved():
    campaign = draft(0, questions=[BIAS, TONE], attention_checks=[CHECK])
    renamed = {"stored_name": "bias", "name": "slant", "labels": ["Nope", "Yes"]}
    first_id = campaign.asked[0].pk

    campaigns.update(campaign, questions=[TONE, renamed])

    assert campaign.attention_checks == [CHECK | {"question": "slant", "label": "Nope"}]
    assert campaign.asked[1].pk == first_id
    assert "slant" in refusal(campaign, questions=[TONE])


def test_a_check_loses_a_context_field_that_is_no_longer_shown():
    fields = [{"name": name, "format": "text"} for name in ("thread", "title")]
    check = CHECK | {"context": {"thread": "Well?", "title": "News"}}
    campaign = draft(0, questions=[BIAS], context_fields=fields, practice=[check])

    campaigns.update(campaign, context_fields=fields[1:])

    assert campaign.practice == [CHECK | {"context": {"title": "News"}}]
    assert "must be a list" in refusal(campaign, context_fields="title")


def test_two_questions_cannot_trade_names():
    traded = [{"stored_name": "bias", "name": "tone"}, {"stored_name": "tone", "name": "bias"}]
    assert "another's short name" in refusal(draft(0, questions=[BIAS, TONE]), questions=traded)


@pytest.mark.parametrize(
    ("given", "preferred", "checked"),
    [
        ({"labels": ["View", "Fact"]}, "Fact", "View"),
        ({"labels": ["Fact", "Opinion"]}, "Fact", "Opinion"),
        ({"labels": ["Factual", "Mixed", "Opinion"]}, "", "Opinion"),
        ({"labels": ["a", "b", "c"]}, "", "a"),
        ({"questions": [BIAS, TONE]}, "", "Yes"),
    ],
)
def test_a_template_fits_itself_to_other_labels(given, preferred, checked):
    campaign = draft(0, template="opinion-vs-factual", **given)
    assert campaign.asked[0].preferred_label == preferred
    assert campaign.attention_checks == [instruction_check(checked)]
    assert PRESETS["opinion-vs-factual"]["attention_checks"] == [instruction_check("Opinion")]


@pytest.mark.parametrize(
    ("template", "shape"),
    [
        ("opinion-scale", (["Factual", "Mixed", "Opinion"], True, False)),
        ("rating-scale", (["1", "2", "3", "4", "5"], True, False)),
        ("pairwise-preference", (["A", "B"], False, True)),
    ],
)
def test_each_template_has_its_shape(template, shape):
    [question] = draft(0, template=template).asked
    assert (question.labels, question.is_ordered, question.compares_pair) == shape


def test_a_pair_question_opens_only_with_pairs():
    campaign = draft(0, template="pairwise-preference")
    factories.import_votes(campaign, [("bare", "ann", "A")])
    with pytest.raises(Conflict, match=r"compares two sides.+The item 'bare' is not a pair"):
        campaigns.open(campaign)


def test_a_studio_asks_one_question():
    campaign = draft(0, template="sketch-inspiration")
    assert "one question" in refusal(campaign, questions=[BIAS, TONE])


@pytest.mark.parametrize("count", range(2, 21))
def test_each_label_stands_in_each_place_and_after_each_other_equally_often(count):
    own = tuple(range(count))
    orders = Question(labels=list(own)).orders

    assert orders[0] == own
    assert all(tuple(sorted(order)) == own for order in orders)
    places = Counter(place for order in orders for place in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(places), len(set(places.values()))) == (count * count, 1)
    assert (len(neighbours), len(set(neighbours.values()))) == (count * (count - 1), 1)
    assert Question(labels=list(own), is_ordered=True).orders == (own, own[::-1])


def test_a_preference_between_pairs_is_not_pulled_toward_an_even_split():
    question = factories.draft(0, template="pairwise-preference").question_named()

    assert (question.has_right_answer, question.recommended_method) == (False, "auto")
