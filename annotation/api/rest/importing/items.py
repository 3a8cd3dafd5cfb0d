from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import reverse
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import media
from annotation.api.rest.importing.imports import FinishedImport, import_records
from annotation.api.rest.openapi import download, extend_schema
from annotation.api.rest.pagination import Paging
from annotation.api.rest.serializers import (
    Counted,
    ForQuestion,
    Label,
    StrictModelSerializer,
    StrictSerializer,
)
from annotation.api.rest.viewsets import ViewSet
from annotation.errors import InputError, NotFound
from annotation.models import Import, Item
from annotation.queries.reviewing import votes
from annotation.services.collecting import studio
from annotation.services.importing import corrections
from annotation.services.locking import locked
from annotation.services.reviewing import curation
from annotation.services.setup import removal

RESERVED_COLUMNS = ("task", "text", "image", "strokes", "slant", "gold", "columns")
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Stroke(StrictSerializer):
    coords = serializers.ListField(
        child=serializers.FloatField(), help_text="x1, y1, x2, y2, ... from 0 to 1000."
    )
    color = serializers.CharField()
    width = serializers.FloatField()


class SideImage(serializers.CharField):
    def __init__(self, side: str) -> None:
        super().__init__(source="*", allow_null=True, help_text="Its address, in a pair of images.")
        self.side = side

    def to_representation(self, item: Any) -> Any:
        if not getattr(item, f"image_{self.side}"):
            return None
        path = reverse(
            "annotation:api-item-image", args=[self.context["view"].campaign.slug, item.pk]
        )
        return self.context["request"].build_absolute_uri(f"{path}?side={self.side}")


class ItemSerializer(Counted, StrictModelSerializer):
    """Its gold label and its counts of votes are for one question."""

    kind = serializers.ChoiceField(["text", "image", "sketch", "pair"])
    image_a = SideImage("a")
    image_b = SideImage("b")
    strokes = Stroke(many=True, allow_null=True)
    columns = serializers.DictField(allow_null=True, help_text="The file's other columns.")
    gold = Label(source="known.label")
    gold_is_held_out = serializers.SerializerMethodField()
    author = serializers.IntegerField(
        source="author_id", allow_null=True, help_text="The worker who drew it, in a studio."
    )

    class Meta:
        model = Item
        fields = read_only_fields = [
            *("id", "task", "kind", "text", "strokes", "columns", "slant", "gold"),
            *("gold_is_held_out", "is_hidden", "author", "version", "target"),
            *Counted.FIELDS,
            *("text_a", "text_b", "image_a", "image_b", "warning"),
        ]

    def get_gold_is_held_out(self, item: Any) -> bool:
        return item.known is not None and item.known.is_held_out


class ItemFilter(Paging, ForQuestion):
    task = serializers.CharField(required=False, trim_whitespace=False)


class ImageChoice(StrictSerializer):
    side = serializers.ChoiceField(["a", "b"], required=False, help_text="For a pair of images.")


class NewItem(StrictSerializer):
    task = serializers.CharField(max_length=200, trim_whitespace=False, help_text="Your own id.")
    text = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    text_a = serializers.CharField(
        required=False, allow_blank=True, trim_whitespace=False, help_text="A side of a pair."
    )
    text_b = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    warning = serializers.CharField(
        required=False, allow_blank=True, help_text="Shown first, with a way to skip the item."
    )
    strokes = Stroke(many=True, required=False)
    slant = serializers.FloatField(required=False, allow_null=True)
    gold = serializers.CharField(required=False, allow_null=True)
    columns = serializers.DictField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False),
        required=False,
        help_text="Context fields, and anything else to carry through to the exports.",
    )


class NewItems(StrictSerializer):
    items = NewItem(many=True, allow_empty=False)
    hold_out = serializers.BooleanField(
        default=False, help_text="Use the gold labels only to measure accuracy."
    )


class ItemChanges(StrictSerializer):
    gold = serializers.CharField(allow_null=True, help_text="A spot check. Null clears it.")
    is_hidden = serializers.BooleanField(help_text="Takes a sketch out of a studio.")
    text = serializers.CharField(trim_whitespace=False, help_text="A correction. The votes stay.")
    text_a = serializers.CharField(trim_whitespace=False)
    text_b = serializers.CharField(trim_whitespace=False)
    warning = serializers.CharField()
    columns = serializers.DictField(
        child=serializers.CharField(trim_whitespace=False), help_text="Only those to correct."
    )


class Items(ViewSet):
    serializer_class = ItemSerializer
    query_serializers = {"list": ItemFilter, "image": ImageChoice} | dict.fromkeys(
        ["create", "retrieve", "partial_update"], ForQuestion
    )

    def get_queryset(self) -> QuerySet[Item]:
        return self.campaign.items.all()

    def complete(self, rows: Sequence[Any]) -> None:
        ids = [item.pk for item in rows]
        tallies = votes.tallies(self.question, ids).reindex(ids, fill_value=0)
        gold = {known.item_id: known for known in self.question.gold.filter(item__in=ids)}
        for item, tally in zip(rows, tallies.to_numpy().tolist(), strict=True):
            item.tally, item.known = tally, gold.get(item.pk)

    @extend_schema("list_items")
    def list(self, request: Request, **path: Any) -> Response:
        """List the items, in the order they were added."""
        return self.reply_with_page(self.get_queryset().filter(**self.given("task")))

    @extend_schema("add_items", request=NewItems, responses=FinishedImport)
    def create(self, request: Request, **path: Any) -> Response:
        """Add items, all or nothing. Sending the same items again adds nothing."""
        body = self.body(NewItems)
        rows, options = _as_file(body.pop("items"))
        return import_records(self.question, Import.What.ITEMS, rows, **options, **body)

    @extend_schema("get_item")
    def retrieve(self, request: Request, **path: Any) -> Response:
        """Read one item."""
        return self.reply(self.get_object())

    @extend_schema("update_item", request=ItemChanges)
    def partial_update(self, request: Request, **path: Any) -> Response:
        """Record a spot check, correct the wording, or hide a sketch."""
        changes, item = self.body(ItemChanges), self.get_object()
        # One transaction, so that a refusal of one leaves all as they were.
        with locked(self.campaign):
            if words := changes.keys() & {*corrections.PARTS, "columns"}:
                corrections.correct(item, **{name: changes[name] for name in words})
            if "gold" in changes:
                curation.set_gold(self.question, item, changes["gold"])
            if "is_hidden" in changes:
                studio.set_hidden(item, changes["is_hidden"])
        return self.reply(item)

    @extend_schema("delete_item")
    def destroy(self, request: Request, **path: Any) -> Response:
        """Delete an item that has no votes."""
        removal.delete_item(self.get_object())
        return Response(status=204)

    @extend_schema("get_item_image", responses=download(*IMAGE_TYPES))
    @action(detail=True)
    def image(self, request: Request, **path: Any) -> FileResponse:
        """Download an item's image, or one side of a pair of images."""
        item, side = self.get_object(), self.query.get("side")
        if not (name := getattr(item, f"image_{side}" if side else "image")):
            hint = " Add ?side=a or ?side=b for those of its pair." if item.image_a else ""
            raise NotFound(f"This item has no image{f' {side.upper()}' if side else ''}.{hint}")
        return media.image_response(name)


def _as_file(items: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Return flat rows, and the options that keep the items' own columns apart from the fields."""
    given = {name for item in items for name in item} - {"columns"}
    own = {name: item["task"] for item in items for name in item.get("columns", ())}
    if taken := min(own.keys() & {*given, *RESERVED_COLUMNS}, default=None):
        raise InputError(f"Item {own[taken]!r} cannot have a column named {taken!r}.")
    rows = [item.pop("columns", {}) | item for item in items]
    return rows, {"columns": {name: name for name in given}, "own_columns": list(own)}
