import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from pytest_django.asserts import assertContains, assertNotContains

from annotation.models import Campaign
from annotation.services import sharing
from tests.support import factories

LIST, CREATE = reverse("annotation:campaigns"), reverse("annotation:create")


def create(client, **fields):
    defaults = {"title": "My pilot", "template": "opinion-vs-factual", "votes_per_item": 3}
    return client.post(CREATE, defaults | fields)


def test_a_newcomer_is_invited_to_create_a_campaign(owner_client):
    assertContains(owner_client.get(LIST), "Create your first campaign")


def test_the_list_has_own_and_shared_campaigns_with_their_counts(owner_client, owner):
    own = factories.draft(owner=owner, title="Mine")
    factories.import_votes(own, [("t0", "ann", "Factual"), ("t1", "ann", None)])
    sharing.add_collaborator(factories.draft(title="Shared"), "owner", "viewer")
    factories.draft(title="Private")

    response = owner_client.get(LIST)

    listed = [(one.title, one.vote_count, one.worker_count) for one in response.context["page"]]
    assert listed == [("Shared", None, None), ("Mine", 2, 1)]
    assertNotContains(response, "Private")


@pytest.mark.parametrize("campaigns", [1, 30])
def test_the_list_makes_five_queries(campaigns, owner_client, owner, django_assert_num_queries):
    for _ in range(campaigns):
        factories.draft(0, owner=owner)

    with django_assert_num_queries(5):
        owner_client.get(LIST)


def test_a_template_and_a_clean_file_need_one_step(owner_client, owner):
    file = SimpleUploadedFile("items.csv", b"task,text\n1,One\n2,Two\n")

    create(owner_client, items=file, question="Left over from the other choice")
    factories.finish_jobs()

    campaign = Campaign.objects.get(slug="my-pilot", owner=owner)
    assert (campaign.question, campaign.preferred_label) == ("Opinion or factual?", "Factual")
    assert list(campaign.items.values_list("task", "target").order_by("pk")) == [("1", 3), ("2", 3)]


def test_a_file_that_is_not_understood_leads_to_its_preview(owner_client):
    response = create(owner_client, items=SimpleUploadedFile("a.csv", b"nr,says\n1,One\n"))

    assertContains(owner_client.get(response.url), "Say how to read the file")
    assert Campaign.objects.get().imports.get().state == "draft"


def test_a_custom_question_needs_two_different_labels(owner_client):
    custom = {"template": "custom", "question": "Funny?", "first_label": "Yes"}

    assert list(create(owner_client, **custom).context["form"].errors) == ["second_label"]
    assertContains(create(owner_client, **custom, second_label="yes"), "differ", status_code=400)
    assert not Campaign.objects.exists()
    create(owner_client, **custom, second_label="No")
    assert Campaign.objects.get().labels == ["Yes", "No"]
    assert Campaign.objects.get().recommended_method == "dla"


def test_any_title_gets_an_address_of_its_own(owner_client):
    for title in ("Pilot", "pilot!", "日本語", "日本語"):
        create(owner_client, title=title)

    slugs = Campaign.objects.order_by("pk").values_list("slug", flat=True)
    assert list(slugs) == ["pilot", "pilot-2", "campaign", "campaign-2"]
