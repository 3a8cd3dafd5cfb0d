"""Forms that create a campaign, change its settings, share it and confirm a removal."""

import zoneinfo
from datetime import datetime
from functools import cache
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from annotation.models import Campaign, Collaborator

CUSTOM = "custom"
QUESTION_FIELDS = ["question", "first_label", "second_label"]

_HELP = {
    "question": "Workers see it above every item.",
    "votes_per_item": "The campaign closes by itself when every item has this many.",
    "studio_prompt": "What workers draw before they vote on each other's sketches. "
    "Leave it empty to have them label the items you upload.",
}


def _model_fields(*names: str) -> dict[str, Any]:
    # SCAFFOLD
    first = {name: forms.CharField(max_length=100) for name in names if name in QUESTION_FIELDS}
    first |= {
        name: forms.BooleanField(required=False) for name in names if name == "has_right_answer"
    }
    own = [name for name in names if name not in first and name != "preferred_label"]
    return forms.fields_for_model(Campaign, own, help_texts=_HELP) | first


@cache
def _time_zones() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in sorted(zoneinfo.available_timezones())]


class ServiceForm(forms.Form):
    """A form whose values a service has the last word on."""

    def add_refusal(self, refusal: ValidationError) -> None:
        for name, errors in refusal.error_dict.items():
            self.add_error(name if name in self.fields else None, ValidationError(errors))


class CreateForm(ServiceForm):
    template = forms.ChoiceField(
        choices=[(name, name) for name in ("opinion-vs-factual", "sketch-inspiration", CUSTOM)],
        initial="opinion-vs-factual",
    )
    items = forms.FileField(
        label="Items (optional)",
        required=False,
        help_text="A table with the columns task and text, a file of sketches, or a ZIP of "
        "images. You can also add items, or votes from another tool, afterwards.",
    )

    def __init__(self, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files)
        self.fields |= _model_fields("title", "votes_per_item", "has_right_answer")
        for name, field in _model_fields(*QUESTION_FIELDS).items():
            field.required = self.data.get("template") == CUSTOM
            self.fields[name] = field
        # The browser would insist on them even while they are hidden.
        self.use_required_attribute = not self.is_bound

    def settings(self) -> dict[str, Any]:
        names = ["title", "votes_per_item"]
        is_custom = self.cleaned_data["template"] == CUSTOM
        names += [*QUESTION_FIELDS, "has_right_answer"] if is_custom else ["template"]
        return {name: self.cleaned_data[name] for name in names}


class SettingsForm(ServiceForm):
    SECTIONS = {
        "Question": [
            *("title", *QUESTION_FIELDS, "allows_abstention", "has_right_answer"),
            *("preferred_label", "studio_prompt"),
        ],
        "Collection": [
            *("votes_per_item", "items_per_worker", "deadline", "time_zone", "lease_seconds")
        ],
    }

    # By position, so that the choice survives a renaming of the labels.
    preferred_label = forms.ChoiceField(
        required=False,
        help_text="The label people give to what they agree with. Confirmation bias is measured "
        "as a pull toward it.",
    )
    deadline = forms.DateTimeField(
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
        help_text="The campaign closes by itself then. Empty for no deadline.",
    )
    time_zone = forms.ChoiceField(label="Time zone of the deadline", choices=_time_zones)

    def __init__(self, campaign: Campaign, data: Any = None) -> None:
        zone = campaign.time_zone or timezone.get_current_timezone_name()
        stored = [name for names in self.SECTIONS.values() for name in names if name != "time_zone"]
        initial = {name: getattr(campaign, name) for name in stored} | {"time_zone": zone}
        if campaign.preferred_label:
            initial["preferred_label"] = campaign.code_of(campaign.preferred_label)
        if campaign.deadline:
            initial["deadline"] = timezone.make_naive(campaign.deadline, zoneinfo.ZoneInfo(zone))
        super().__init__(data, initial=initial)
        self.campaign = campaign
        self.fields = _model_fields(*stored) | self.fields
        choices = [("", "Work it out from the votes"), *enumerate(campaign.labels)]
        self.fields["preferred_label"].choices = choices  # type: ignore[attr-defined]

    def sections(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in self.SECTIONS.items()}

    def full_clean(self) -> None:
        zone = self.data.get("time_zone")
        with timezone.override(zone if zone in dict(_time_zones()) else None):
            super().full_clean()

    def clean_deadline(self) -> datetime | None:
        deadline, stored = self.cleaned_data["deadline"], self.campaign.deadline
        if stored and deadline == stored.replace(second=0, microsecond=0):
            return stored
        if deadline and deadline <= timezone.now():
            raise ValidationError("This time has passed. Check the time zone, or leave it empty.")
        if deadline and deadline.year == datetime.max.year:
            raise ValidationError("This is too far away. Leave it empty for no deadline.")
        return deadline

    def settings(self) -> dict[str, Any]:
        values = self.cleaned_data
        labels = {"": "", "0": values["first_label"], "1": values["second_label"]}
        is_sites_zone = values["time_zone"] == timezone.get_current_timezone_name()
        return values | {
            "preferred_label": labels[values["preferred_label"]],
            "time_zone": "" if is_sites_zone else values["time_zone"],
        }


class ShareForm(forms.Form):
    username = forms.CharField(label="Account name")
    role = forms.ChoiceField(choices=Collaborator.Role.choices)


class ConfirmForm(forms.Form):
    """Has the user type a name before something that cannot be undone."""

    confirmation = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, name: str, data: Any = None) -> None:
        super().__init__(data)
        self.name = name
        self.fields["confirmation"].label = f"Type {name} to confirm"

    def clean_confirmation(self) -> str:
        if self.cleaned_data["confirmation"] != self.name:
            raise ValidationError(f"That is not {self.name}, so nothing was removed.")
        return self.name
