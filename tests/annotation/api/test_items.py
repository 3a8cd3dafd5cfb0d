"""Context, pairs, content warnings and skips."""

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile

from annotation.conf import private_files
from annotation.models import Skip, Vote, Worker
from annotation.queries.recruiting import pay
from annotation.services.setup import campaigns
from tests.support.factories import Voter, draft, opened

pytestmark = pytest.mark.django_db

SIDES = ["First", "Same", "Second"]
BETTER = {"name": "better", "wording": "Which?", "labels": SIDES, "compares_pair": True}
SAFE = {"name": "safe", "wording": "Safe?", "labels": ["Yes", "No"]}
THREAD = [{"name": "thread", "format": "markdown"}, {"name": "year", "format": "text"}]


def of_pairs(items=1, questions=(BETTER,), **fields):
    campaign = opened(items, **fields)
    campaign.items.update(text_a="A", text_b="B")
    return campaigns.update(campaign, questions=list(questions))


def first_side(voter):
    return voter.step["item"]["pair"][0]["text"]


def test_only_the_named_columns_are_shown_and_markdown_is_safe():
    campaign = opened(items=1, context_fields=[*THREAD, {"name": "absent", "format": "text"}])
    thread = "**Hi** <script>x</script>"
    campaign.items.update(columns={"year": 0, "thread": thread, "secret": "gold"})
    html = "<p><strong>Hi</strong> &lt;script&gt;x&lt;/script&gt;</p>\n"
    assert Voter(campaign).step["item"]["context"] == [
        {"name": "thread", "text": thread, "html": html},
        {"name": "year", "text": "0"},
    ]


def test_sides_are_drawn_for_each_assignment_and_labels_are_stored_for_a_and_b():
    campaign = of_pairs(items=40)
    voter, shown = Voter(campaign), []
    while voter.step["state"] == "item":
        assert voter.step["options"] == SIDES
        shown.append(first_side(voter))
        voter.answer("First")

    assert set(shown) == {"A", "B"}
    votes = campaign.votes.order_by("pk").values_list("label", "sides_were_swapped", "shown_order")
    assert list(votes) == [(0, False, 0) if side == "A" else (2, True, 1) for side in shown]


def test_sides_stay_through_a_reload_a_retry_and_an_undo():
    voter = Voter(of_pairs(items=20), "p1")
    for _ in range(12):
        step = voter.step
        assert voter.next() == step
        for _ in range(2):
            assert voter.answer("Second", assignment=step["assignment"]).status_code == 200
        voter.post("undo", assignment=step["assignment"])
        assert voter.step["item"] == step["item"]
        voter.answer("Same")


def test_a_pairs_images_are_served_as_shown_and_only_while_they_are():
    campaign = of_pairs()
    a, b = (private_files().save(f"{side}.png", ContentFile(side.encode())) for side in "AB")
    campaign.items.update(image_a=a, image_b=b, target=20)
    for voter in [Voter(campaign) for _ in range(12)]:
        pair = voter.step["item"]["pair"]
        for side in pair:
            response = voter.client.get(side["image"], headers=voter.headers)
            assert b"".join(response.streaming_content).decode() == side["text"]
        voter.answer("Same")
        assert voter.client.get(pair[0]["image"], headers=voter.headers).status_code == 404


def test_an_item_that_is_no_pair_is_asked_only_the_other_questions():
    campaign = of_pairs(questions=[BETTER, SAFE])
    campaign.items.update(text_a="", text_b="")
    voter = Voter(campaign)
    assert [question["name"] for question in voter.step["questions"]] == ["safe"]
    assert voter.answer_each(better="First", safe="Yes").status_code == 400
    assert voter.answer("Yes").status_code == 200
    assert (Vote.objects.get().question.name, Vote.objects.get().sides_were_swapped) == (
        "safe",
        None,
    )


def test_an_item_with_nothing_to_ask_is_not_offered_and_holds_nothing_open():
    campaign = of_pairs(items=2, votes_per_item=1)
    campaign.items.filter(task="t0").update(text_a="", text_b="")
    assert Voter(campaign).answer_all("Same")["outcome"] == "done"
    campaign.refresh_from_db()
    assert (Vote.objects.get().item.task, campaign.state) == ("t1", "closed")


def test_a_check_shows_its_pair_and_context():
    campaign = of_pairs(context_fields=THREAD)
    check = {"id": "p", "text": "", "label": "Second", "pair": ["Bad", "Good"]}
    campaigns.update(campaign, practice=[check | {"context": {"year": "1999"}}])
    voter = Voter(campaign)
    assert voter.step["item"] == {
        "kind": "pair",
        "text": "",
        "pair": [{"text": "Bad"}, {"text": "Good"}],
        "context": [{"name": "year", "text": "1999"}],
    }
    assert voter.answer("Second").json()["feedback"]["correct"]


def test_a_skip_is_no_answer_and_no_work_and_the_item_goes_to_someone_else():
    campaign = opened(items=1, votes_per_item=1)
    campaign.items.update(warning="Slurs")
    voter = Voter(campaign)
    step = voter.step
    assert step["item"]["warning"] == "Slurs"

    for _ in range(2):
        assert voter.post("skip", assignment=step["assignment"]).status_code == 200

    assert (voter.step["outcome"], voter.step["can_undo"]) == ("nothing-left", False)
    assert voter.post("answer", assignment=step["assignment"], label=None).status_code == 409
    assert (Skip.objects.count(), Vote.objects.count()) == (1, 0)
    assert pay.table(campaign)["answers"].tolist() == [0]
    assert Voter(campaign).step["item"] == step["item"]


def test_a_skip_uses_none_of_the_workers_limit():
    voter = Voter(opened(items=3, items_per_worker=2, content_warning="Rude"))
    voter.skip()
    assert voter.step["progress"] == {"position": 1, "total": 2}
    voter.skip()
    assert voter.step["progress"] == {"position": 1, "total": 1}


def test_an_item_that_everyone_skips_does_not_hold_the_campaign_open():
    campaign = opened(items=1, votes_per_item=1, content_warning="Rude")
    for _ in range(2):
        Voter(campaign).skip()
    campaign.refresh_from_db()
    assert campaign.state == "closed"


def test_skipping_needs_a_warning_and_an_open_assignment():
    assert Voter(opened()).skip().status_code == 400
    campaign = opened(content_warning="Rude")
    voter, answered = Voter(campaign), Voter(campaign)
    assignment = answered.step["assignment"]
    answered.answer()
    assert answered.post("skip", assignment=assignment).status_code == 409
    campaigns.close(campaign)
    assert (voter.skip().status_code, Skip.objects.count()) == (409, 0)


def test_a_check_has_the_campaigns_warning_and_skipping_it_is_no_failure():
    check = {"id": "c", "text": "Choose Opinion.", "label": "Opinion"}
    campaign = opened(2, content_warning="Rude", attention_checks=[check], failures_to_exit=1)
    voter = Voter(campaign)
    voter.answer()
    assert voter.step["item"] == {"kind": "text", "text": check["text"], "warning": "Rude"}
    voter.skip()
    assert (voter.answer_all()["outcome"], Worker.objects.get().attention_results) == ("done", [])


CHECK = {"id": "c", "text": "Which?", "label": "First"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"context_fields": "thread"}, "must be a list"),
        ({"context_fields": ["thread"]}, "name, format"),
        ({"context_fields": [{"name": " ", "format": "text"}]}, "needs the name"),
        ({"context_fields": [{"name": "a", "format": "html"}]}, "text or markdown"),
        ({"context_fields": THREAD * 2}, "only once"),
        ({"practice": [CHECK]}, "needs a pair"),
        ({"practice": [CHECK | {"pair": ["A"]}]}, "two texts"),
        ({"practice": [CHECK | {"question": "mood"}]}, "no question 'mood'"),
        ({"practice": [CHECK | {"question": "safe"}]}, "'First' is not a label"),
        ({"practice": [CHECK | {"pair": ["A", "B"], "context": {"x": ""}}]}, "not a context field"),
    ],
)
def test_bad_settings_are_named(fields, cause):
    with pytest.raises(ValidationError) as refusal:
        draft(0, questions=[BETTER, SAFE], **fields)
    assert cause in " ".join(refusal.value.messages)
