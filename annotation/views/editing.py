"""Saving only what a user changed, and asking before a change does more than it says."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from django.core.exceptions import ValidationError

from annotation.forms.campaigns import EditForm
from annotation.forms.merging import Merge
from annotation.services.setup import campaigns, consequences
from annotation.views.base import CampaignRequest, ask_first

Form = TypeVar("Form", bound=EditForm)


@contextmanager
def asking_first(request: CampaignRequest, *said: str, **also: str) -> Iterator[None]:
    """Undo the block and ask, if it has a consequence that its button has not `said` already.

    Sentences in `also` are put to the user with the rest, whatever the block does.
    """
    with consequences.watching(request.campaign) as found:
        yield
        ask_first(
            request, also | {kind: text for kind, text in found().items() if kind not in said}
        )


def edit(
    request: CampaignRequest,
    make_form: Callable[[Any], Form],
    save: Callable[..., object] | None = None,
) -> Form:
    """Return the form to show. If it is valid, its changes are saved, by default to the campaign.

    `make_form(data)` is called under the campaign's lock, and must read what is stored then.
    """
    if request.method != "POST":
        return make_form(None)
    with asking_first(request):
        merge = Merge(make_form(None), request.POST)
        form = make_form(merge.data)
        merge.report_conflicts(form)
        if form.is_valid():
            try:
                (save or partial(campaigns.update, request.campaign))(**form.changes(merge.edited))
            except ValidationError as refusal:
                form.add_refusal(refusal)
    return form


def is_overruling(request: CampaignRequest, stored: str, wanted: str) -> bool:
    """For a form of one value: whether it would replace another than the one it sends as `was`."""
    return stored not in (request.POST.get("was", stored), wanted)
