"""A page that was loaded before someone else's save undoes none of it."""

from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import Group
from django.urls import reverse
from pytest_django.asserts import assertContains

from annotation.forms.merging import CONFLICT
from annotation.models import Campaign, Gold
from annotation.services.reviewing import curation
from annotation.services.setup import campaigns, sharing
from tests.support import factories
from tests.support.forms import form_with, go_ahead


def asked(name, text=None):
    return {"id": name, "text": text or name, "kind": "text", "options": [], "required": False}


@pytest.fixture
def campaign(owner):
    return factories.opened(slug="pilot", owner=owner, survey=[asked("a"), asked("b"), asked("c")])


@pytest.fixture
def load(campaign, owner_client):
    def form_of(page, *args, having="shown"):
        address = reverse(f"annotation:{page}", args=["pilot", *args])
        return form_with(owner_client.get(address), having)

    return form_of


def stored(*names):
    return Campaign.objects.values_list(*names).get()


def test_a_stale_settings_page_saves_only_its_own_edit(campaign, load):
    campaigns.update(campaign, votes_per_item=1)
    stale = load("settings")
    campaigns.update(campaign, votes_per_item=3, question="Reworded?", allows_abstention=False)
    factories.Voter(campaign).answer_all()

    assert stale.send(title="Mine").status_code == 302

    names = "title", "votes_per_item", "state", "allows_abstention", "questions__wording"
    assert stored(*names) == ("Mine", 3, "open", False, "Reworded?")


def test_a_stale_page_keeps_a_budget_and_names_a_choice_as_its_list_does(campaign, load):
    stale = load("settings")
    campaigns.update(campaign, vote_budget=9, uses_text=False)

    conflict = stale.send(uses_text="true")

    assertContains(conflict, "saved this as “Never”", status_code=400)
    form_with(conflict, "shown").send()
    assert stored("vote_budget", "uses_text") == (9, True)


def test_a_conflict_shows_both_texts_and_saving_again_overrules(campaign, load):
    stale = load("journey")
    campaigns.update(campaign, consent="Their consent", instructions="Their instructions")

    conflict = stale.send(consent="My consent", finish_message="Thanks")

    assertContains(conflict, "Someone else saved this as “Their consent”", status_code=400)
    assert stored("consent", "finish_message") == ("Their consent", "")
    form_with(conflict, "shown").send()
    names = "consent", "instructions", "finish_message"
    assert stored(*names) == ("My consent", "Their instructions", "Thanks")


def test_the_same_edit_by_two_people_is_no_conflict(campaign, load):
    stale = load("journey")
    campaigns.update(campaign, consent="Two\nlines")
    assert stale.send(consent="Two\r\nlines").status_code == 302


def test_what_a_browser_would_tidy_is_not_an_edit(campaign, load):
    campaigns.update(campaign, consent="\n  Indented\r\n\n")
    load("journey").send(instructions="Read.")
    assert stored("consent", "instructions") == ("\n  Indented\r\n\n", "Read.")


def test_entries_are_matched_by_id_wherever_they_have_moved(campaign, load):
    stale = load("journey")
    campaigns.update(campaign, survey=[asked("new"), asked("c") | {"required": True}, asked("b")])
    mine = {"survey-1-DELETE": "on", "survey-2-text": "Mine", "survey-TOTAL_FORMS": 4}

    stale.send(**mine, **{"survey-3-text": "Added", "survey-3-kind": "text"})

    survey = [(one["text"], one["required"]) for one in stored("survey")[0]]
    assert survey == [("new", False), ("Mine", True), ("Added", False)]


@pytest.mark.parametrize(
    ("theirs", "mine", "message", "texts"),
    [
        ([asked("a", "Theirs")], {"survey-0-text": "Mine"}, "as “Theirs”", ["Mine"]),
        ([asked("a", "Theirs")], {"survey-0-DELETE": "on"}, "which you are removing", []),
        ([asked("b")], {"survey-0-text": "Mine"}, "an entry that you edited", ["b", "Mine"]),
    ],
)
def test_an_entry_that_both_changed_is_a_conflict(theirs, mine, message, texts, campaign, load):
    stale = load("journey")
    campaigns.update(campaign, survey=theirs)

    conflict = stale.send(**mine)

    assertContains(conflict, message, status_code=400)
    assert stored("survey") == (theirs,)
    form_with(conflict, "shown").send()
    assert [one["text"] for one in stored("survey")[0]] == texts


def test_a_deadline_is_not_read_in_a_zone_that_its_page_never_showed(campaign, load):
    stale = load("settings")
    load("settings").send(time_zone="Asia/Tokyo")

    conflict = stale.send(deadline="2099-07-01T09:00")

    assertContains(conflict, "as “Asia/Tokyo”", status_code=400)
    form_with(conflict, "shown").send()
    assert stored("deadline") == (datetime(2099, 7, 1, 9, tzinfo=UTC),)


def test_a_stale_recruit_page_does_not_switch_the_platform_back(campaign, load):
    stale = load("recruit")
    stale.action = stale.action.partition("?")[0] + "?way=link"
    campaigns.update(campaign, platform="invitation")

    assertContains(stale.send(frame_origins="a.example"), "in use is now", status_code=400)
    assert stored("platform", "frame_origins") == ("invitation", [])


@pytest.mark.parametrize("shown", ["{", "[]", '{"survey": 3}', '{"survey": [3]}'])
def test_a_damaged_form_is_refused(shown, load):
    assertContains(load("journey").send(shown=shown, consent="x", follow=True), "arrived damaged")
    assert stored("consent") == ("",)


def test_a_stale_role_does_not_bring_back_someone_who_was_removed(campaign, load):
    guest = sharing.add_collaborator(campaign, factories.user("guest").username, "viewer")
    stale = load("settings", having="role")
    sharing.remove_collaborator(guest)

    question = stale.send(role="editor")

    assertContains(question, "guest has been removed from the campaign.")
    assert not campaign.collaborators.exists()
    go_ahead(question)
    assertContains(load("settings", having="role").send(was="", role="viewer"), "has the editor")
    assert campaign.collaborators.get().role == "editor"


def test_a_spot_check_asks_before_replacing_a_colleagues(campaign, load):
    item = campaign.items.first()
    stale = load("check", item.pk, having="label")
    curation.set_gold(campaign.asked[0], item, "Opinion")

    question = stale.send(label="Factual")

    assertContains(question, "the gold label “Opinion”")
    assert Gold.objects.get().label_name == "Opinion"
    go_ahead(question)
    assert Gold.objects.get().label_name == "Factual"


@pytest.fixture
def admin_form(client):
    factories.sign_in(client, factories.user("root", is_staff=True, is_superuser=True))
    return lambda path: form_with(client.get(f"/admin/{path}/change/"), "shown")


def test_the_admin_does_not_hand_a_campaign_back(campaign, admin_form):
    heir, other = factories.user("heir"), factories.user("other")
    sharing.add_collaborator(campaign, "heir", "viewer")
    stale = admin_form(f"labelhub/campaign/{campaign.pk}")
    admin_form(f"labelhub/campaign/{campaign.pk}").send(owner=heir.pk)

    assert stale.send().status_code == 302
    assertContains(stale.send(owner=other.pk), CONFLICT)
    assert stored("owner") == (heir.pk,)
    assert not campaign.collaborators.exists()


def test_the_admin_does_not_let_a_barred_account_back_in(owner, admin_form):
    group = Group.objects.create(name="Lab")
    stale = admin_form(f"auth/user/{owner.pk}")
    admin_form(f"auth/user/{owner.pk}").send(is_active=[], groups=group.pk)

    assert stale.send(first_name="O").status_code == 302
    assert admin_form(f"auth/group/{group.pk}").send(name="Team").status_code == 302

    owner.refresh_from_db()
    assert (owner.first_name, owner.is_active, owner.groups.get().name) == ("O", False, "Team")
