from django.urls import path

from annotation.api import presence, work

BASE = "api/v1/work/<slug:key>/"

urlpatterns = [
    path(BASE + "answer/", work.Answer.as_view(), name="work-answer"),
    path(BASE + "alive/", presence.Alive.as_view(), name="work-alive"),
    path(BASE + "join/", work.Join.as_view(), name="work-join"),
    path(BASE + "next/", work.Next.as_view(), name="work-next"),
    path(BASE + "skip/", work.Skip.as_view(), name="work-skip"),
    path(BASE + "undo/", work.Undo.as_view(), name="work-undo"),
    path(BASE + "consent/", work.Consent.as_view(), name="work-consent"),
    path(BASE + "survey/", work.Survey.as_view(), name="work-survey"),
    path(BASE + "stop/", work.Stop.as_view(), name="work-stop"),
    path(BASE + "image/<int:assignment>/", work.Image.as_view(), name="work-image"),
    path(BASE + "image/<int:assignment>/<int:place>/", work.Image.as_view(), name="work-image"),
]
