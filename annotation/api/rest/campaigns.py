from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers

from annotation.api.rest.operations import Call, operation
from annotation.api.rest.paging import Page, Paging, page, page_of
from annotation.api.rest.shapes import ModelShape, Shape
from annotation.models import Campaign
from annotation.platforms import PLATFORMS
from annotation.queries import progress, results
from annotation.queries.access import Role, visible_campaigns
from annotation.services import campaigns, curation, removal
from annotation.services.presets import PRESETS

LABEL_FIELDS = ("first_label", "second_label")
SUMMARY = ["slug", "title", "question", "labels"]
FACTS = ["state", "item_count", "is_simulated", "created_at", "closed_at"]
COLLECTION = [
    *("preferred_label", "allows_abstention", "has_right_answer", "studio_prompt"),
    *("votes_per_item", "items_per_worker", "deadline", "lease_seconds"),
]
LINKS = ["key", "worker_link", "entry_link"]
# These hold the answers to the checks, completion codes and platforms' secrets.
JOURNEY = [
    *("consent", "instructions", "practice", "attention_checks", "failures_to_exit", "survey"),
    *("survey_comes_first", "finish_message", "platform", "platform_options", "frame_origins"),
]


class Check(Shape):
    id = serializers.CharField(max_length=40)
    text = serializers.CharField()
    label = serializers.CharField(help_text="The right answer.")  # type: ignore[assignment]
    feedback = serializers.CharField(required=False, allow_blank=True)


class SurveyQuestion(Shape):
    id = serializers.CharField(max_length=40)
    text = serializers.CharField()
    kind = serializers.ChoiceField(["choice", "stance", "text"])
    options = serializers.ListField(child=serializers.CharField())
    required = serializers.BooleanField()  # type: ignore[assignment]


class Settings(ModelShape):
    labels = serializers.ListField(
        child=serializers.CharField(max_length=100), min_length=2, max_length=2
    )
    practice = Check(many=True, required=False)
    attention_checks = Check(many=True, required=False)
    survey = SurveyQuestion(many=True, required=False)
    platform = serializers.ChoiceField(list(PLATFORMS), required=False, help_text="The way in.")
    platform_options = serializers.DictField(required=False)
    frame_origins = serializers.ListField(child=serializers.CharField(), required=False)

    class Meta:
        model = Campaign
        fields = SUMMARY + COLLECTION + JOURNEY
        # The service sees to it that a short name is free.
        extra_kwargs: dict[str, Any] = {"slug": {"validators": []}}


class NewCampaign(Settings):
    """Give a `template`, or a `question` and `labels`. Settings override the template's."""

    template = serializers.ChoiceField(list(PRESETS), required=False)

    class Meta(Settings.Meta):
        fields = ["template", *Settings.Meta.fields]

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name in ("title", "question", "labels"):
            fields[name].required = False
        return fields


class CampaignSummary(ModelShape):
    labels = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Campaign
        fields = SUMMARY + FACTS
        read_only_fields = FACTS


class EntryLink(serializers.CharField):
    def to_representation(self, campaign: Any) -> str:
        return PLATFORMS[campaign.platform].entry_link(campaign)


class CampaignSerializer(Settings):
    """Viewers are given neither the worker link, nor the journey, nor the way in."""

    private = (*LINKS, *JOURNEY)

    role = serializers.SerializerMethodField(help_text="Yours: viewer, editor or owner.")
    key = serializers.CharField()
    worker_link = serializers.CharField()
    entry_link = EntryLink(
        source="*", help_text="The worker link, as the platform wants it pasted."
    )
    recommended_method = serializers.CharField()
    result = serializers.SerializerMethodField(
        help_text="The id of the run that its pages and default export use."
    )

    class Meta(Settings.Meta):
        fields = [*Settings.Meta.fields, *FACTS, "role", *LINKS, "recommended_method", "result"]
        read_only_fields = FACTS

    def get_role(self, campaign: Campaign) -> str:
        return self.context["role"].name.lower()

    def get_result(self, campaign: Campaign) -> int | None:
        run = results.result(campaign)
        return run.pk if run else None


class StepCount(Shape):
    step = serializers.CharField()
    reached = serializers.IntegerField()
    unfinished = serializers.IntegerField()
    turned_away = serializers.IntegerField()


class Progress(Shape):
    """Live counts, excluded workers' votes among them. Abstentions are not counted as votes."""

    state = serializers.ChoiceField(Campaign.State.values)
    items = serializers.IntegerField()
    complete_items = serializers.IntegerField()
    votes = serializers.IntegerField()
    label_votes = serializers.ListField(child=serializers.IntegerField())
    votes_needed = serializers.IntegerField()
    share_done = serializers.FloatField()
    abstentions = serializers.IntegerField()
    abstention_rate = serializers.FloatField(allow_null=True)
    workers = serializers.IntegerField()
    active_workers = serializers.IntegerField()
    agreement = serializers.FloatField(allow_null=True, help_text="Krippendorff's alpha.")
    votes_per_minute = serializers.FloatField(allow_null=True)
    seconds_left = serializers.FloatField(allow_null=True)
    drop_off = StepCount(many=True)


class ExtraVotes(Shape):
    extra_votes = serializers.IntegerField(min_value=1, max_value=1000)


class VotesAskedFor(Shape):
    votes = serializers.IntegerField()


class ItemsReopened(Shape):
    items = serializers.IntegerField()


@operation(query=Paging, returns=page_of(CampaignSummary))
def list_campaigns(call: Call) -> Page:
    """List the campaigns that you have a role in, newest first."""
    return page(call, visible_campaigns(call.user), newest_first=True)


@operation(body=NewCampaign, returns=CampaignSerializer, status=201)
def create_campaign(call: Call) -> Campaign:
    """Create a draft that you own."""
    with _model_fields(call.body) as settings:
        return campaigns.create(owner=call.user, **settings)


@operation(Role.VIEWER, returns=CampaignSerializer)
def get_campaign(call: Call) -> Campaign:
    """Read a campaign's settings and state."""
    return call.campaign


@operation(Role.EDITOR, body=Settings, returns=CampaignSerializer)
def update_campaign(call: Call) -> Campaign:
    """Change some settings. A list or an object is replaced whole."""
    with _model_fields(call.body) as changes:
        return campaigns.update(call.campaign, **changes)


@operation(Role.OWNER)
def delete_campaign(call: Call) -> None:
    """Delete a campaign with its items, votes, results and files."""
    removal.delete_campaign(call.campaign)


@operation(Role.EDITOR, returns=CampaignSerializer)
def open_campaign(call: Call) -> Campaign:
    """Let workers in."""
    campaigns.open(call.campaign)
    return call.campaign


@operation(Role.EDITOR, returns=CampaignSerializer)
def pause_campaign(call: Call) -> Campaign:
    """Hand out no more items."""
    campaigns.pause(call.campaign)
    return call.campaign


@operation(Role.EDITOR, returns=CampaignSerializer)
def close_campaign(call: Call) -> Campaign:
    """Freeze the votes and queue the standard runs."""
    campaigns.close(call.campaign)
    return call.campaign


@operation(Role.VIEWER, returns=Progress)
def get_progress(call: Call) -> dict[str, Any]:
    """See how far collection is, how fast it goes, and where workers drop out."""
    beside = {"state": call.campaign.state, "drop_off": progress.drop_off(call.campaign)}
    return vars(progress.progress(call.campaign)) | beside


@operation(Role.EDITOR, returns=VotesAskedFor)
def replace_votes(call: Call) -> dict[str, int]:
    """Reopen to collect one new vote for each excluded one."""
    return {"votes": curation.replace_excluded_votes(call.campaign)}


@operation(Role.EDITOR, body=ExtraVotes, returns=ItemsReopened)
def collect_more(call: Call) -> dict[str, int]:
    """Reopen to collect more votes on tied and uncertain items."""
    return {"items": curation.collect_more_on_uncertain(call.campaign, **call.body)}


@contextmanager
def _model_fields(body: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Translate between the API's `labels` and the model's two fields, refusals included."""
    settings = dict(body)
    try:
        yield settings
    except ValidationError as error:
        fields = error.message_dict.items()
        raise ValidationError(
            {"labels" if name in LABEL_FIELDS else name: texts for name, texts in fields}
        ) from None
