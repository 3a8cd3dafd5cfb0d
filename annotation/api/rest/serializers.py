"""Serializers that take exactly what the schema says, whatever the host's settings are."""

import json
from typing import Any

import pandas as pd
from django.db import models
from django.http import QueryDict
from rest_framework import ISO_8601, serializers

from annotation.queries.reviewing.votes import NO_LABEL
from annotation.queries.setup.access import Role

# The REST framework would turn 7.0 into "7.0" and "no" into false.
JSON_TYPES: dict[type, tuple[tuple[type, ...], str]] = {
    serializers.BooleanField: ((bool,), "true or false"),
    serializers.IntegerField: ((int, float), "a number"),
    serializers.FloatField: ((int, float), "a number"),
    serializers.CharField: ((str,), "text, in quotes"),
    serializers.ChoiceField: ((str,), "text, in quotes"),
}


class Id(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=2**53, **options)


class Figure(serializers.FloatField):
    """Writes null for a figure that could not be worked out."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return None if pd.isna(value) else float(value)


class Moment(serializers.DateTimeField):
    format = ISO_8601
    input_formats = [ISO_8601]


class Label(serializers.CharField):
    """Writes a position among the labels of the view's question as that label."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, code: Any) -> Any:
        return self.context["view"].question.label_of(None if code == NO_LABEL else code)


class StrictSerializer(serializers.Serializer[Any]):
    """Refuses unknown fields and wrong types, and keeps `private` fields from viewers."""

    private: tuple[str, ...] = ()

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name in self.private:
            fields[name].required = False
            if getattr(self.context.get("view"), "role", None) == Role.VIEWER:
                del fields[name]
        return fields

    def to_internal_value(self, data: Any) -> Any:
        names = data if isinstance(data, dict) else ()
        if errors := {name: [why] for name in names if (why := self._fault(data, name))}:
            raise serializers.ValidationError(errors)
        # Left as it is, a query string's empty filter would count as no filter.
        return super().to_internal_value(data.dict() if isinstance(data, QueryDict) else data)

    def _fault(self, data: dict[str, Any], name: str) -> str:
        if name not in self.fields:
            return f"Unknown here. Use {', '.join(self.fields) or 'no fields'}."
        if isinstance(data, QueryDict):
            return "Give this once." if len(data.getlist(name)) > 1 else ""
        wanted = _type_wanted(self.fields[name], data[name])
        return f"Must be {wanted}." if wanted else ""


class StrictModelSerializer(StrictSerializer, serializers.ModelSerializer[Any]):
    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.DateTimeField: Moment,
        models.BigAutoField: serializers.IntegerField,
    }


class ForQuestion(StrictSerializer):
    question = serializers.CharField(
        required=False, help_text="A question's name. By default the first."
    )


class Counted(StrictSerializer):
    """The votes of a row that has a `tally`: one count for each label, and last the abstentions."""

    label_votes = serializers.SerializerMethodField(help_text="In the order of the labels.")
    first_votes = serializers.SerializerMethodField(help_text="The first of `label_votes`.")
    second_votes = serializers.SerializerMethodField(help_text="The second of `label_votes`.")
    abstentions = serializers.SerializerMethodField()
    skips = serializers.IntegerField(source="skip_count", help_text="After a content warning.")

    FIELDS = ("first_votes", "second_votes", "abstentions", "label_votes", "skips")

    def get_label_votes(self, row: Any) -> list[int]:
        return row.tally[:-1]

    def get_first_votes(self, row: Any) -> int:
        return row.tally[0]

    def get_second_votes(self, row: Any) -> int:
        return row.tally[1]

    def get_abstentions(self, row: Any) -> int:
        return row.tally[-1]


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Turn rows into JSON objects, with null for what is missing or infinite."""
    return json.loads(table.to_json(orient="records", double_precision=15, date_format="iso"))


def _type_wanted(field: Any, value: Any) -> str:
    """Name the JSON type that the value should have had, if it has another."""
    is_container = isinstance(field, serializers.ListField | serializers.DictField)
    if is_container and isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return next(filter(None, (_type_wanted(field.child, one) for one in members)), "")
    for kind, (types, description) in JSON_TYPES.items():
        if isinstance(field, kind) and value is not None and type(value) not in types:
            return description
    return ""
