from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from annotation.errors import Conflict, InputError
from annotation.models import Campaign
from annotation.services.background import housekeeping
from annotation.services.setup import campaigns
from tests.support.factories import Voter, draft, opened

pytestmark = pytest.mark.django_db

CHECK = {"id": "a", "text": "Choose Opinion.", "label": "Opinion"}
QUESTION = {"id": "q", "text": "Age?", "kind": "choice", "options": ["a", "b"], "required": False}


def test_a_custom_question_starts_with_an_open_link_and_no_extra_steps():
    campaign = draft()
    assert (campaign.state, campaign.platform, campaign.items_per_worker) == ("draft", "link", None)
    assert (campaign.consent, campaign.survey, campaign.attention_checks) == ("", [], [])


def test_each_template_recommends_the_method_for_its_kind_of_question():
    [opinion] = draft(template="opinion-vs-factual").asked
    [sketch] = draft(items=0, template="sketch-inspiration").asked
    assert (opinion.labels, opinion.preferred_label) == (["Opinion", "Factual"], "Factual")
    assert (opinion.recommended_method, sketch.recommended_method) == ("auto", "dla")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("labels", ["Opinion", "opinion "]),
        ("labels", [" ", "Factual"]),
        ("preferred_label", "Neither"),
        ("votes_per_item", 0),
        ("slug", "has spaces"),
        ("platform", "mturk"),
        ("frame_origins", ["https://a.example; script-src *"]),
        ("frame_origins", ["https://a.example\n"]),
        ("frame_origins", ["*"]),
        ("attention_checks", [CHECK | {"label": "Neither"}]),
        ("attention_checks", [CHECK, CHECK]),
        ("practice", {"id": "a"}),
        ("practice", [{"id": "a"}]),
        ("survey", [QUESTION | {"options": ["a"]}]),
        ("survey", [QUESTION | {"options": [["a"], ["b"]]}]),
        ("survey", [QUESTION | {"kind": "slider"}]),
    ],
)
def test_a_bad_setting_is_refused_by_name_and_nothing_is_stored(field, value):
    with pytest.raises(ValidationError) as refusal:
        draft(**{field: value})
    assert list(refusal.value.message_dict) == [field]
    assert not Campaign.objects.exists()


def test_an_unknown_template_is_refused():
    with pytest.raises(InputError, match="Use opinion-vs-factual, opinion-scale"):
        draft(template="other")


def test_labels_cannot_change_their_meaning_once_there_are_votes():
    campaign = opened()
    Voter(campaign).answer("Factual")
    with pytest.raises(ValidationError):
        campaigns.update(campaign, labels=["Factual", "Opinion"])
    assert Campaign.objects.get().asked[0].labels == ["Opinion", "Factual"]


def test_an_edit_from_a_stale_page_does_not_reopen_a_campaign():
    campaign = opened()
    campaigns.close(Campaign.objects.get())
    campaigns.update(campaign, title="New")
    assert Campaign.objects.get().state == "closed"


def test_an_empty_campaign_cannot_open():
    with pytest.raises(Conflict, match="no items"):
        opened(items=0)


def test_housekeeping_closes_at_the_deadline_and_reopening_drops_it():
    due = opened()
    later = opened(deadline=timezone.now() + timedelta(hours=1))
    Voter(due).answer()
    campaigns.update(due, deadline=timezone.now())

    housekeeping.sweep("test")

    assert dict(Campaign.objects.values_list("pk", "state")) == {due.pk: "closed", later.pk: "open"}
    assert due.runs.filter(state="queued").count() == 6
    campaigns.open(due)
    housekeeping.sweep("test")
    assert Campaign.objects.get(pk=due.pk).state == "open"
