from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.rest.openapi import extend_schema
from annotation.api.rest.pagination import Paging
from annotation.api.rest.serializers import StrictSerializer
from annotation.api.rest.viewsets import ROLES, ViewSet
from annotation.models import Collaborator
from annotation.queries.setup.access import Role
from annotation.services.setup import sharing


class NewCollaborator(StrictSerializer):
    username = serializers.CharField(help_text="The name they sign in with.")
    role = serializers.ChoiceField(Collaborator.Role.values)


class CollaboratorSerializer(NewCollaborator):
    id = serializers.IntegerField()
    username = serializers.CharField(source="user.get_username")


class Collaborators(ViewSet):
    serializer_class = CollaboratorSerializer
    query_serializers = {"list": Paging}
    roles = dict.fromkeys(ROLES, Role.OWNER)

    def get_queryset(self) -> QuerySet[Collaborator]:
        return self.campaign.collaborators.select_related("user")

    @extend_schema("list_collaborators")
    def list(self, request: Request, **path: Any) -> Response:
        """List who has a role in the campaign, besides its owner."""
        return self.reply_with_page(self.get_queryset())

    @extend_schema("add_collaborator", request=NewCollaborator)
    def create(self, request: Request, **path: Any) -> Response:
        """Give an account a role, or change the one it has."""
        added = sharing.add_collaborator(self.campaign, **self.body(NewCollaborator))
        return self.reply(added, 201)

    @extend_schema("remove_collaborator")
    def destroy(self, request: Request, **path: Any) -> Response:
        """Take an account's role away."""
        sharing.remove_collaborator(self.get_object())
        return Response(status=204)
