from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import NewestFirst, Paging
from annotation.api.rest.serializers import StrictModelSerializer, StrictSerializer
from annotation.api.rest.viewsets import ViewSet
from annotation.models import ApiToken
from annotation.services.setup import tokens


class TokenSerializer(StrictModelSerializer):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "created_at", "last_used_at"]


class TokenName(StrictSerializer):
    name = serializers.CharField(max_length=100)


class NewToken(TokenName):
    id = serializers.IntegerField()
    token = serializers.CharField(help_text="The secret. It cannot be shown again.")


class Tokens(ViewSet):
    serializer_class = TokenSerializer
    pagination_class = NewestFirst
    query_serializers = {"list": Paging}

    def get_queryset(self) -> QuerySet[ApiToken]:
        return ApiToken.objects.filter(user=self.request.user.pk)

    @extend_schema("list_tokens")
    def list(self, request: Request) -> Response:
        """List your API tokens, without their secrets."""
        return self.reply_with_page(self.get_queryset())

    @extend_schema("create_token", request=TokenName, responses=NewToken)
    def create(self, request: Request) -> Response:
        """Make another token for your account."""
        token, secret = tokens.create(request.user, self.body(TokenName)["name"])
        return Response(NewToken({"id": token.pk, "name": token.name, "token": secret}).data, 201)

    @extend_schema("revoke_token")
    def destroy(self, request: Request, **path: Any) -> Response:
        """Revoke one of your tokens."""
        tokens.revoke(self.get_object())
        return Response(status=204)
