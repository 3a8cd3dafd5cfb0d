"""The call by which a page says that its worker is still there, or is leaving."""

from django.http import JsonResponse
from rest_framework.request import Request

from annotation.api.work import Assignment, WorkView
from annotation.services.collecting import presence


class Alive(WorkView):
    def post(self, request: Request, key: str) -> JsonResponse:
        assignment = self.body(Assignment)["assignment"]
        presence.expect_call(key, self.token, assignment, self.call_due_at())
        return JsonResponse({})
