"""One request by one worker: who they are, with their campaign's lock and their own row's."""

import secrets
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import lru_cache

from django.core import signing
from django.utils import timezone

from annotation.errors import NotAdmitted, NotFound
from annotation.models import Campaign, Worker
from annotation.queries import sql
from annotation.queries.collecting import showing
from annotation.services.collecting import leases
from annotation.services.locking import NO_CAMPAIGN, Result, beside_other_workers, row_lock
from annotation.services.setup import campaigns

_BAD_TOKEN = "This token is not valid here. Open the study's link again."
_WORKER_FIELDS = [field.attname for field in Worker._meta.concrete_fields]
_SETTINGS = ", ".join(
    f"campaign.{field.column}"
    for field in Campaign._meta.concrete_fields
    if field.name != "join_count"
)


@dataclass
class Visit:
    campaign: Campaign
    worker: Worker
    # Every join starts a session. Answers are private to the session that gave them, because
    # anyone who knows a worker's outside id can start another.
    session: int
    # Whether an import has answered the item in front of them, in their name.
    item_is_answered: bool = False
    # Whether this request has answered or skipped an item, which may have been the last one needed.
    has_settled_item: bool = False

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
        changed = {name for name in _WORKER_FIELDS if now[name] != self._stored[name]}
        if changed - leases.WORKER_FIELDS:
            self.worker.save(update_fields=changed)
        elif changed:
            leases.save(self.worker)
        self._stored = now.copy()


def read_token(key: str, token: str) -> tuple[int, int]:
    """Return the worker's id and session. Tokens are signed, so none is stored."""
    try:
        worker_id, session = _signer(key).unsign(token).split(".")
    except signing.BadSignature:
        raise NotAdmitted(_BAD_TOKEN) from None
    return int(worker_id), int(session)


def perform(key: str, token: str, action: Callable[[Visit], Result]) -> Result:
    """Run one worker's request as a transaction, and save what it changed about them.

    The action may be rolled back and run again, so it must change nothing but the database.
    """
    worker_id, session = read_token(key, token)

    def request() -> Result:
        campaign, (worker, item_is_answered) = read(key, lambda: _locked_worker(worker_id))
        if worker is None:
            raise NotAdmitted(_BAD_TOKEN)
        visit = Visit(campaign, worker, session, item_is_answered)
        result = action(visit)
        visit.save()
        return result

    return beside_other_workers(key, request)


def read(key: str, find_worker: Callable[[], Result]) -> tuple[Campaign, Result]:
    """Read a campaign and a worker in one round trip, and apply what the clock has decided.

    `find_worker` must run a query. The campaign's `join_count` may be out of date.
    """
    rows = sql.defer(
        "SELECT EXISTS (SELECT 1 FROM labelhub_worker"
        "  WHERE campaign_id = campaign.id AND lease_ends_at < %s),"
        f" {_SETTINGS}, question.* FROM labelhub_campaign campaign"
        " JOIN labelhub_question question ON question.campaign_id = campaign.id WHERE key = %s",
        sql.moment(timezone.now()),
        key,
    )
    worker = find_worker()
    if not rows:
        raise NotFound(NO_CAMPAIGN)
    campaign = copy(_campaign_stored_as(key, tuple(row[1:] for row in rows)))
    state, has_overdue_lease = campaign.state, rows[0][0]
    campaigns.close_if_overdue(campaign)
    if has_overdue_lease:
        leases.release_overdue(campaign)
    if has_overdue_lease or campaign.state != state:
        worker = find_worker()
    return campaign, worker


@lru_cache(maxsize=64)
def _campaign_stored_as(key: str, rows: tuple[object, ...]) -> Campaign:
    """Reading these models costs half as much as a vote, so they are kept while their rows last."""
    campaign = Campaign.objects.get(key=key)
    campaign.asked = list(campaign.questions.all())
    return campaign


def _locked_worker(worker_id: int) -> tuple[Worker | None, bool]:
    for *row, item_is_answered in sql.execute(
        f"SELECT {sql.columns(Worker)}, EXISTS (SELECT 1 FROM labelhub_vote"
        "  WHERE worker_id = worker.id AND item_id = worker.item_id)"
        f" FROM labelhub_worker worker WHERE id = %s {row_lock()}",
        worker_id,
    ):
        return sql.instance(Worker, row), bool(item_is_answered)
    return None, False


def _signer(key: str) -> signing.Signer:
    return signing.Signer(salt=f"labelhub.worker.{key}")
