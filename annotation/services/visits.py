"""One request by one worker: who they are, with their campaign locked."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.core import signing
from django.utils import timezone

from annotation.errors import NotAdmitted
from annotation.models import Campaign, Worker
from annotation.queries import showing
from annotation.services import campaigns, leases
from annotation.services.locking import locked_by_key

_BAD_TOKEN = "This token is not valid here. Open the study's link again."


@dataclass
class Visit:
    campaign: Campaign
    worker: Worker
    # Every join starts a session. Answers are private to the session that gave them, because
    # anyone who knows a worker's outside id can start another.
    session: int

    def __post_init__(self) -> None:
        self._stored = vars(self.worker).copy()

    @property
    def token(self) -> str:
        return _signer(self.campaign.key).sign(f"{self.worker.pk}.{self.session}")

    def show(self, *, check_id: str = "") -> None:
        """Start a new assignment, for a check or for the item just leased."""
        # Random, so that it says nothing and is nobody else's. JavaScript's integers have 53 bits.
        self.worker.assignment = secrets.randbelow(2**53 - 1) + 1
        self.worker.check_id = check_id
        self.worker.shown_at = timezone.now()

    def ask(self, *, is_pair: bool = False) -> showing.Content:
        """Return the questions, and note that their next votes answer these wordings."""
        self.worker.wordings = [question.current_wording for question in self.campaign.asked]
        questions = showing.questions_about(self.campaign, is_pair=is_pair)
        return showing.asking(questions, self.worker.turn)

    def clear(self) -> None:
        """Drop the current assignment, and give its item back."""
        leases.release(self.worker)
        self.worker.assignment = self.worker.item_version = self.worker.sides_are_swapped = None
        self.worker.check_id = ""

    def save(self) -> None:
        """Write the worker's changed fields. JSON fields must be replaced, not edited in place."""
        now = vars(self.worker)
        changed = [
            field.name
            for field in Worker._meta.concrete_fields
            if now[field.attname] != self._stored[field.attname]
        ]
        if changed:
            self.worker.save(update_fields=changed)
            self._stored = now.copy()


def new_session() -> int:
    return secrets.randbits(31)


def read_token(key: str, token: str) -> tuple[int, int]:
    """Return the worker's id and session. Tokens are signed, so none is stored."""
    try:
        worker_id, session = _signer(key).unsign(token).split(".")
    except signing.BadSignature:
        raise NotAdmitted(_BAD_TOKEN) from None
    return int(worker_id), int(session)


@contextmanager
def visiting(key: str, token: str) -> Iterator[Visit]:
    """Run one worker's request as a transaction, and save what it changed about them."""
    worker_id, session = read_token(key, token)
    with locked_by_key(key) as campaign:
        bring_up_to_date(campaign)
        worker = Worker.with_staged.filter(pk=worker_id).first()
        if worker is None:
            raise NotAdmitted(_BAD_TOKEN)
        visit = Visit(campaign, worker, session)
        yield visit
        visit.save()


def bring_up_to_date(campaign: Campaign) -> None:
    """Apply what the clock has decided. This changes workers' rows, so load those afterwards."""
    campaigns.close_if_overdue(campaign)
    leases.release_overdue(campaign)


def _signer(key: str) -> signing.Signer:
    return signing.Signer(salt=f"labelhub.worker.{key}")
