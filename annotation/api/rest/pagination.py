"""Pages that start after a cursor, so that the last one is as quick as the first."""

from typing import Any

import pandas as pd
from rest_framework import serializers
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotation.api.rest.serializers import StrictSerializer, records

NEXT = "The next page's address."


class Paging(StrictSerializer):
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=100)
    cursor = serializers.RegexField(
        r"^[0-9]{1,18}(-[0-9]{1,18}){0,2}$", required=False, help_text="As given in `next`."
    )

    def validate_cursor(self, cursor: str) -> list[int]:
        return [int(part) for part in cursor.split("-")]


class Page(StrictSerializer):
    """For a page that has fields of its own beside its `results`."""

    next = serializers.CharField(allow_null=True, help_text=NEXT)


class Pages(CursorPagination):
    """Goes forwards in order of id. The cursor is the id of the last row that was shown."""

    ordering = "pk"
    template = None
    page_size: int

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        self.view, self.base_url = view, request.build_absolute_uri()
        self.page_size, self.after = view.query["limit"], view.query.get("cursor", [])
        return self.take(queryset, request)

    def take(self, rows: Any, request: Request) -> Any:
        return super().paginate_queryset(rows, request)

    def keep(self, rows: list[Any]) -> list[Any]:
        """Make a page of rows that follow the cursor. One beyond the limit shows there is more."""
        self.page, self.has_next = rows[: self.page_size], len(rows) > self.page_size
        return self.page

    def decode_cursor(self, request: Request) -> Cursor | None:
        return Cursor(offset=0, reverse=False, position=self.after[0]) if self.after else None

    def cursor_of(self, row: Any) -> Any:
        return row.pk

    def get_next_link(self) -> str | None:
        if not (self.page and self.has_next):
            return None
        return replace_query_param(str(self.base_url), "cursor", self.cursor_of(self.page[-1]))

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        following = {"type": ["string", "null"], "description": NEXT}
        properties = {"results": schema, "next": following}
        return {"type": "object", "properties": properties, "required": sorted(properties)}

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        return []  # `Paging` describes them.


class NewestFirst(Pages):
    ordering = "-pk"


class OnePage(Pages):
    """For a list that is always short."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        return list(queryset)

    def get_next_link(self) -> None:
        return None


class TablePages(Pages):
    """Pages a run's table, whose index holds ids in rising order."""

    def take(self, rows: pd.DataFrame, request: Request) -> list[dict[str, Any]]:
        self.key = str(rows.index.name)
        following = rows[rows.index > self.after[0]] if self.after else rows
        return self.keep(records(following.head(self.page_size + 1).reset_index()))

    def cursor_of(self, row: dict[str, Any]) -> int:
        return row[self.key]
