"""A change page of Django's admin that merges, keeps drafts and acts once, as ours do."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.decorators import method_decorator

from annotation.forms.merging import SHOWN, Merge, ShownField
from annotation.views.once import acts_once


@method_decorator(acts_once, "changeform_view")
class MergingAdmin(admin.ModelAdmin):
    class Media:
        js = [forms.Script("annotation/js/drafts.js", type="module")]

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        # The admin also calls this, with `fields` as None, only to learn the fields' names.
        if obj is not None and kwargs.get("fields", ()) is not None:
            kwargs["form"] = _merging(kwargs.get("form", self.form))
        return super().get_form(request, obj, change=change, **kwargs)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fieldsets = super().get_fieldsets(request, obj)
        if obj is None or not self.has_change_permission(request, obj):
            return fieldsets
        return [*fieldsets, (None, {"fields": [SHOWN], "classes": ["hidden"]})]


def _merging(base: Any) -> Any:
    class MergingForm(base):
        shown = ShownField()

        def __init__(self, data: Any = None, *args: Any, **kwargs: Any) -> None:
            self.merge = None if data is None else Merge(type(self)(**kwargs), data)
            super().__init__(self.merge and self.merge.data, *args, **kwargs)

        def clean(self) -> Any:
            if self.merge:
                self.merge.report_conflicts(self)
            return super().clean()

        @property
        def changed_data(self) -> list[str]:
            return [name for name in super().changed_data if name != SHOWN]

    return MergingForm
