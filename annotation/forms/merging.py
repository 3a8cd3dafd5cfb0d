"""Laying a user's edits over what is stored now, which may not be what their page showed.

A form's `ShownField` sends back the values that it was drawn with. Each field then has three
values: shown, mine and theirs. The result is the data that the browser would have sent if the same
edits had been made on a fresh page.
"""

import json
from collections.abc import Iterator
from typing import Any

from django import forms
from django.forms.formsets import DELETION_FIELD_NAME, ORDERING_FIELD_NAME
from django.http import QueryDict

from annotation.errors import InputError
from annotation.forms.entries import Entries

SHOWN = "shown"
CONFLICT = (
    "Someone else saved changes while you were editing. This page now has theirs as well as "
    "yours. Check where the two differ, which is marked below, and save again."
)

# What a browser sends for one field, and for each field of a form.
Value = list[str]
Values = dict[str, Value]


class _BoundShown(forms.BoundField):
    def value(self) -> Any:
        return self.data if self.form.is_bound else json.dumps(_snapshot(self.form))


class ShownField(forms.CharField):
    widget = forms.HiddenInput
    bound_field_class = _BoundShown

    def __init__(self) -> None:
        super().__init__(required=False)


class Merge:
    """`data` is to be bound to a new form, and `edited` names the fields and lists it changes.

    `fresh` is the unbound form as it would be drawn now. It may have `lists` of entries, groups of
    fields that mean something only `together`, and `premises`: what it takes for granted, by title.
    """

    def __init__(self, fresh: forms.BaseForm, sent: QueryDict) -> None:
        self.data, self._sent, self._theirs = sent.copy(), sent, _snapshot(fresh)
        self.data[SHOWN] = json.dumps(self._theirs)
        # Each has a list's name, an entry's position and a field's name, as far as they apply.
        self._conflicts: list[tuple[str, int | None, str | None, str]] = []
        if not sent.get(SHOWN):
            self.edited = set(self._theirs)
            return
        self.edited = set()
        try:
            self._merge(fresh, json.loads(sent.get(SHOWN, "")))
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise InputError("The form arrived damaged. Reload its page, and save again.") from None

    def report_conflicts(self, form: Any) -> None:
        """Put each conflict beside its field in the bound form, which makes it invalid."""
        if self._conflicts:
            form.add_error(None, CONFLICT)
        for name, position, field, message in self._conflicts:
            if not name:
                form.add_error(field, message)
            elif position is None:
                form.lists[name].non_form_errors().append(message)
            else:
                form.lists[name][position].add_error(field, message)

    def _merge(self, fresh: forms.BaseForm, shown: dict[str, Any]) -> None:
        for title, now in getattr(fresh, "premises", {}).items():
            if shown.get(title, [now]) != [now]:
                self._conflicts.append(("", None, None, f"{title} is now {now}."))
        groups = {name: group for group in getattr(fresh, "together", ()) for name in group}
        for group in dict.fromkeys(groups.get(one.name, (one.name,)) for one in _fields(fresh)):
            fields = [fresh[name] for name in group]
            if self._merge_fields(fields, shown, fresh.prefix or "", ("", None)):
                self.edited.update(group)
        for name, entries in getattr(fresh, "lists", {}).items():
            self._merge_list(name, entries, shown.get(entries.prefix, self._theirs[entries.prefix]))

    def _merge_fields(
        self, fields: list[Any], shown: Values, prefix: str, place: tuple[str, int | None]
    ) -> bool:
        """Choose between my values and theirs, and return whether mine change what is stored."""
        theirs = [_value(field, field.value()) for field in fields]
        mine = [self._mine(field, prefix) for field in fields]
        was = [shown.get(field.name) for field in fields]
        is_edit = None not in was and mine not in (was, theirs)
        for field, my_value, their_value in zip(fields, mine, theirs, strict=True):
            self.data.setlist(field.html_name, my_value if is_edit else their_value)
            if is_edit and their_value != shown[field.name]:
                words = _in_words(field, their_value)
                message = f"Someone else saved this as {words}, which saving again replaces."
                self._conflicts.append((*place, field.name, message))
        return is_edit

    def _merge_list(self, name: str, entries: Entries, shown: list[Values]) -> None:
        """Match entries by their keys, since others may have been added, moved or removed."""
        prefix, key = entries.prefix, entries.form.KEY
        total = min(int(self._sent.get(f"{prefix}-TOTAL_FORMS", 0)), entries.absolute_max)
        for sent_name in [one for one in self.data if one.startswith(f"{prefix}-")]:
            del self.data[sent_name]
        unmatched = dict(enumerate(shown))
        for position, form in enumerate(entries.initial_forms):
            theirs = _values(form)
            mine = next((n for n, was in unmatched.items() if was.get(key) == theirs[key]), None)
            was = {} if mine is None else unmatched.pop(mine)
            for field in _fields(form):
                if self._merge_fields([field], was, f"{prefix}-{mine}", (name, position)):
                    self.edited.add(name)
            if was and self._is_removed(f"{prefix}-{mine}") and _content(was) != _content(theirs):
                message = f"Someone else changed entry {position + 1}, which you are removing."
                self._conflicts.append((name, None, None, message))
        added = list(range(len(shown), total))
        for mine, was in unmatched.items():
            if self._is_edited(entries.empty_form, was, f"{prefix}-{mine}"):
                added.append(mine)
                message = "Someone else removed an entry that you edited. Saving adds it again."
                self._conflicts.append((name, None, None, message))
        stored = entries.initial_form_count()
        for position, mine in enumerate(added, stored):
            self.edited.add(name)
            for sent_name, value in self._sent.lists():
                if (own := sent_name.removeprefix(f"{prefix}-{mine}-")) != sent_name:
                    self.data.setlist(f"{prefix}-{position}-{own}", value)
        self.data[f"{prefix}-INITIAL_FORMS"] = str(stored)
        self.data[f"{prefix}-TOTAL_FORMS"] = str(stored + len(added))

    def _is_edited(self, blank: forms.BaseForm, was: Values, prefix: str) -> bool:
        mine = {one.name: self._mine(one, prefix) for one in _fields(blank) if one.name in was}
        return not self._is_removed(prefix) and _content(was | mine) != _content(was)

    def _is_removed(self, prefix: str) -> bool:
        return bool(self._sent.get(f"{prefix}-{DELETION_FIELD_NAME}"))

    def _mine(self, field: forms.BoundField, prefix: str) -> Value:
        name = f"{prefix}-{field.name}" if prefix else field.name
        return _value(field, field.field.widget.value_from_datadict(self._sent, {}, name))


def _snapshot(form: forms.BaseForm) -> dict[str, Any]:
    lists = getattr(form, "lists", {}).values()
    return {
        **_values(form),
        **{title: [now] for title, now in getattr(form, "premises", {}).items()},
        **{entries.prefix: [_values(one) for one in entries.initial_forms] for entries in lists},
    }


def _fields(form: forms.BaseForm) -> Iterator[forms.BoundField]:
    return (field for field in form if field.name != SHOWN and not field.field.disabled)


def _values(form: forms.BaseForm) -> Values:
    return {field.name: _value(field, field.value()) for field in _fields(form)}


def _content(entry: Values) -> Values:
    return {name: value for name, value in entry.items() if name != ORDERING_FIELD_NAME}


def _value(field: forms.BoundField, value: Any) -> Value:
    """Write a value as a browser sends it, without the differences that nobody typed."""
    # The admin wraps some widgets in another.
    widget: Any = getattr(field.field.widget, "widget", field.field.widget)
    if isinstance(widget, forms.CheckboxInput):
        return ["on"] if value else []
    formatted = widget.format_value(value)
    if isinstance(formatted, list):
        return sorted(filter(None, formatted))
    is_one_line = not isinstance(widget, forms.Textarea)
    text = (formatted or "").replace("\r\n", "\n").replace("\r", "\n")
    return [text.replace("\n", "").strip() if is_one_line else text.strip()]


def _in_words(field: forms.BoundField, value: Value) -> str:
    if isinstance(widget := field.field.widget, forms.CheckboxInput):
        return "on" if value else "off"
    titles = {str(choice): title for choice, title in getattr(widget, "choices", ())}
    words = [title if isinstance(title := titles.get(one), str) else one for one in value if one]
    return f"“{', '.join(words)}”" if words else "empty"
