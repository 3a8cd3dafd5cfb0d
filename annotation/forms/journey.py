"""The form that edits a worker's journey."""

import secrets
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from annotation.forms.campaigns import ServiceForm
from annotation.models import Campaign
from annotation.services.presets import STANCE_QUESTION
from annotation.services.validation import MOST_STEPS


class Text(forms.CharField):
    def __init__(self, label: str, rows: int, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"})
        super().__init__(label=label, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class EntryForm(forms.Form):
    """One entry of a list. It keeps its id, since workers' answers are stored under it."""

    id = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, labels: list[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields.get("label")
        if isinstance(field, forms.ChoiceField):
            field.choices = [("", "Choose"), *zip(labels, labels, strict=True)]

    def entry(self) -> dict[str, Any]:
        values = {name: value for name, value in self.cleaned_data.items() if name != "DELETE"}
        return values | {"id": values["id"] or self.new_id()}

    def new_id(self) -> str:
        return f"{self.prefix or ''}-{secrets.token_hex(2)}"


class CheckForm(EntryForm):
    text = Text("Text", 2)
    label = forms.ChoiceField(label="Right answer")


class PracticeForm(CheckForm):
    feedback = Text("Explanation, shown after the answer", 2, required=False)


class QuestionForm(EntryForm):
    text = Text("Question", 1)
    kind = forms.ChoiceField(
        choices={"choice": "One of several options", "stance": "Stance", "text": "Free text"},
        initial="choice",
        help_text="A stance question's options run from left to right, and tell the bias "
        "diagnostics which side a worker is on. With no options it gets a 7-point political scale.",
    )
    options = Text("Options, one on each line", 7, required=False)
    required = forms.BooleanField(label="Must be answered", required=False)

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        value = super().get_initial_for_field(field, field_name)
        return "\n".join(value) if isinstance(value, list) else value

    def clean_options(self) -> list[str]:
        kind, lines = self.cleaned_data.get("kind"), self.cleaned_data["options"].splitlines()
        options = [line.strip() for line in lines if line.strip()]
        if kind == "stance" and not options:
            return list(STANCE_QUESTION["options"])
        return [] if kind == "text" else options


class Entries(forms.BaseFormSet):
    def add_fields(self, form: forms.BaseForm, index: int | None) -> None:
        super().add_fields(form, index)
        form.fields["DELETE"].label = "Remove"

    def entries(self) -> list[dict[str, Any]]:
        removed = self.deleted_forms
        return [form.entry() for form in self if form.cleaned_data and form not in removed]


class JourneyForm(ServiceForm):
    LISTS = {"practice": PracticeForm, "attention_checks": CheckForm, "survey": QuestionForm}

    consent = Text("Consent form", 6, required=False)
    instructions = Text("Instructions", 8, required=False)
    finish_message = Text("Message to those who finish", 4, required=False)

    def __init__(self, campaign: Campaign, data: Any = None) -> None:
        super().__init__(data)
        self.fields |= forms.fields_for_model(Campaign, ["failures_to_exit", "survey_comes_first"])
        self.initial = {name: getattr(campaign, name) for name in self.fields}
        self.lists: dict[str, Any] = {
            name: forms.formset_factory(
                form, Entries, extra=0, can_delete=True, max_num=MOST_STEPS, validate_max=True
            )(
                data,
                prefix=name,
                initial=getattr(campaign, name),
                form_kwargs={"labels": campaign.asked[0].labels},
            )
            for name, form in self.LISTS.items()
        }

    def clean(self) -> None:
        if not all(entries.is_valid() for entries in self.lists.values()):
            raise ValidationError("Some entries need correcting. They are marked below.")

    def settings(self) -> dict[str, Any]:
        return self.cleaned_data | {name: entries.entries() for name, entries in self.lists.items()}
