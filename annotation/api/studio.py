"""The studio's part of the worker API."""

from functools import partial
from typing import Any

from django.http import JsonResponse
from rest_framework import serializers
from rest_framework.request import Request

from aggregation.files.sketches import MAX_STROKES
from annotation.api.work import Numbered, WorkView
from annotation.queries.collecting import sketches
from annotation.services.collecting import studio, visits


class StudioView(WorkView):
    def reader(self) -> visits.Visit:
        """Find the worker without the campaign's lock, since every open studio keeps polling."""
        visit = visits.look(self.kwargs["key"], self.token)
        studio.check_is_inside(visit)
        return visit


class Edit(Numbered):
    add = serializers.DictField(required=False)
    remove = serializers.DictField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("add" in attrs) == ("remove" in attrs):
            raise serializers.ValidationError("An edit has one stroke, to `add` or to `remove`.")
        return attrs


class Sketch(StudioView):
    class Whole(serializers.Serializer[Any]):
        strokes = serializers.ListField()

    class Edits(serializers.Serializer[Any]):
        edits = serializers.ListField(child=Edit(), max_length=MAX_STROKES)

    def get(self, request: Request, key: str) -> JsonResponse:
        return JsonResponse({"strokes": sketches.own_strokes(self.reader().worker)})

    def post(self, request: Request, key: str) -> JsonResponse:
        if isinstance(request.data, dict) and "edits" in request.data:
            edits = self.body(self.Edits)["edits"]
            return self.perform(lambda visit: {"strokes": studio.edit_sketch(visit, edits)})
        visits.perform(key, self.token, partial(studio.save_sketch, **self.body(self.Whole)))
        return JsonResponse({})


class Pool(StudioView):
    def get(self, request: Request, key: str) -> JsonResponse:
        visit = self.reader()
        seen = sketches.seen_by(visit.campaign, visit.worker)
        left = sketches.peeks_left(visit.campaign, visit.submission)
        return JsonResponse(
            {
                "new": [] if left == 0 else sketches.new_to(visit.campaign, visit.worker),
                "seen": [{"sketch": pk, "version": version} for pk, version in seen],
                "asking": studio.asked_about(visit.worker),
            }
            | ({} if left is None else {"peeks_left": left})
        )


class Peek(StudioView):
    class Body(serializers.Serializer[Any]):
        sketch = serializers.IntegerField(min_value=0, max_value=2**63 - 1)

    def post(self, request: Request, key: str) -> JsonResponse:
        return self.perform(partial(studio.peek, item_id=self.body(self.Body)["sketch"]))
