"""Forms for a list that the user adds entries to and removes them from."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError


class Text(forms.CharField):
    def __init__(self, label: str, rows: int, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"})
        super().__init__(label=label, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Lines(Text):
    """A list of texts, one on each line."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]


class EntryForm(forms.Form):
    # The field that tells an entry from the others in its list.
    KEY = "id"

    def entry(self) -> dict[str, Any]:
        values = self.cleaned_data.items()
        return {name: value for name, value in values if name not in ("DELETE", "ORDER")}


class Entries(forms.BaseFormSet):
    def add_fields(self, form: forms.BaseForm, index: int | None) -> None:
        super().add_fields(form, index)
        form.fields["DELETE"].label = "Remove"

    def kept_forms(self) -> list[Any]:
        """The forms that are neither blank nor removed."""
        removed = self.deleted_forms
        return [form for form in self if form.cleaned_data and form not in removed]

    def entries(self) -> list[dict[str, Any]]:
        return [form.entry() for form in self.kept_forms()]

    def add_refusals(self, errors: list[ValidationError]) -> None:
        self.non_form_errors().extend(errors)


def list_of(form: type[EntryForm], most: int, base: type[Entries] = Entries, **options: Any) -> Any:
    return forms.formset_factory(
        form, base, extra=0, can_delete=True, max_num=most, validate_max=True, **options
    )
