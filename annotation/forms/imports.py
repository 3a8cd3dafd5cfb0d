"""Forms that take a file, and correct how it is read."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.text import Truncator

from aggregation import files
from aggregation.files import gold, items, predictions, votes, workers
from annotation.models import Campaign, Import

_ROLES: dict[str, tuple[str, ...]] = {
    Import.What.ITEMS: items.ROLES,
    Import.What.VOTES: votes.ROLES,
    Import.What.GOLD: gold.ROLES,
    Import.What.WORKERS: workers.ROLES,
    Import.What.MODELS: predictions.ROLES,
}
_UPLOAD_OPTIONS = {
    Import.What.VOTES: ("question",),
    Import.What.GOLD: ("question", "hold_out"),
    Import.What.MODELS: ("question",),
}
_ROLE_TITLES = {
    "task": "Item id",
    "worker": "Worker id",
    "model": "Model's name",
    "image": "Image file name",
    "strokes": "Sketch",
    "gold": "Gold label",
    "text_a": "Text A of a pair",
    "text_b": "Text B of a pair",
    "image_a": "Image A of a pair",
    "image_b": "Image B of a pair",
    "warning": "Content warning",
    "reason": "Written reason",
    "leaning": "Stated leaning",
}


def role_title(role: str) -> str:
    return _ROLE_TITLES.get(role, role.capitalize())


def _hold_out() -> forms.BooleanField:
    return forms.BooleanField(
        label="Hold the gold labels out",
        required=False,
        help_text="They then measure how accurate each method is, and never decide a label.",
    )


def _about_the_model() -> dict[str, forms.Field]:
    return {
        "model_name": forms.CharField(label="Or type the model's name", required=False),
        "model_version": forms.CharField(label="Or type its version", required=False),
        "model_prompt": _Lines(
            label="Or type its prompt", required=False, widget=forms.Textarea({"rows": 2})
        ),
    }


class _Lines(forms.CharField):
    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def _question(campaign: Campaign) -> dict[str, forms.Field]:
    """The choice of the question that a file's labels answer, if there is more than one."""
    if len(campaign.asked) == 1:
        return {}
    choices = [
        (one.name, f"{one.name}: {Truncator(one.wording).chars(60)}") for one in campaign.asked
    ]
    return {
        "question": forms.ChoiceField(label="The labels answer", choices=choices, required=False)
    }


class UploadForm(forms.Form):
    what = forms.ChoiceField(choices=Import.What.choices, initial=Import.What.ITEMS)
    file = forms.FileField(help_text="You see a preview before anything is imported.")
    hold_out = _hold_out()

    def __init__(self, campaign: Campaign, *given: Any) -> None:
        super().__init__(*given)
        self.fields |= _question(campaign)

    def options(self) -> dict[str, Any]:
        names = _UPLOAD_OPTIONS.get(self.cleaned_data["what"], ())
        return {name: value for name in names if (value := self.cleaned_data.get(name))}


class ReadingForm(forms.Form):
    """The reader's options. It is the reader that refuses a column or sheet the file lacks."""

    def __init__(self, job: Import, data: Any = None) -> None:
        super().__init__(data, initial=job.options | job.options.get("columns", {}))
        self.job, self.roles = job, _ROLES[job.what]
        if job.what != Import.What.WORKERS:
            self.fields |= _question(job.campaign)
        self._add_choice("sheet", "Sheet")
        if job.what == Import.What.VOTES:
            self._add_choice("layout", "Layout")
        for role in self.roles:
            self._add_choice(role, role_title(role))
        if job.what in (Import.What.GOLD, Import.What.ITEMS):
            self.fields["hold_out"] = _hold_out()
        for field in self.fields.values():
            field.widget.attrs["data-submit"] = True
        # These wait for a button, since a reload would interrupt whoever types the next one.
        if job.what == Import.What.MODELS:
            self.fields |= _about_the_model()

    def offer(self, reading: files.Reading | None, columns: list[str], sheets: list[str]) -> None:
        """Fill the lists with what the file has, and drop the questions that do not arise."""
        found = reading.columns | {"layout": reading.layout} if reading else {}
        self._offer("sheet", zip(sheets, sheets, strict=True) if len(sheets) > 1 else [], found)
        self._offer("layout", ((key, one.title) for key, one in files.LAYOUTS.items()), found)
        for role in self.roles:
            self._offer(role, zip(columns, columns, strict=True), found)
        if self.job.what == Import.What.ITEMS and "gold" not in found:
            del self.fields["hold_out"]
            # A refusal may be about gold labels that answer another question.
            if reading:
                self.fields.pop("question", None)

    def options(self) -> dict[str, Any]:
        options = {name: value for name, value in self.cleaned_data.items() if value}
        # The first question is the default, so naming it changes nothing that was previewed.
        if (
            "question" not in self.job.options
            and options.get("question") == self.job.campaign.asked[0].name
        ):
            del options["question"]
        columns = {role: options.pop(role) for role in self.roles if role in options}
        is_same_sheet = options.get("sheet") == self.job.options.get("sheet")
        return options | {"columns": columns} if columns and is_same_sheet else options

    def _add_choice(self, name: str, label: str) -> None:
        self.fields[name] = forms.CharField(
            label=label, required=False, strip=False, widget=forms.Select
        )

    def _offer(self, name: str, choices: Iterable[tuple[str, str]], found: dict[str, str]) -> None:
        if name in self.fields and (choices := list(choices)):
            was_found = name in found and not self.initial.get(name)
            automatic = f"Automatic: {found[name]}" if was_found else "Automatic"
            self.fields[name].widget.choices = [("", automatic), *choices]
        else:
            self.fields.pop(name, None)
