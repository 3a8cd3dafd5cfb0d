"""Personal worker links. `platforms.invitation.invitation_link` gives each one's address."""

from collections.abc import Iterable

from annotation.errors import InputError
from annotation.models import Campaign, Invitation
from annotation.services.collecting.visits import Visit
from annotation.services.locking import locked

MOST_AT_ONCE = 5000
LONGEST_NAME = 200


def invite(campaign: Campaign, names: Iterable[str]) -> list[Invitation]:
    """Return an invitation for each name. Someone already invited keeps their link."""
    wanted = list(dict.fromkeys(filter(None, (" ".join(name.split()) for name in names))))
    if not 0 < len(wanted) <= MOST_AT_ONCE:
        raise InputError(f"Give between 1 and {MOST_AT_ONCE:,} names.")
    for name in wanted:
        if len(name) > LONGEST_NAME or "\0" in name:
            raise InputError(f"{name[:40]!r} is not a name of at most {LONGEST_NAME} characters.")
    with locked(campaign):
        known = {entry.name: entry for entry in campaign.invitations.filter(name__in=wanted)}
        new = [name for name in wanted if name not in known]
        added = Invitation.objects.bulk_create(
            Invitation(campaign=campaign, name=name) for name in new
        )
        # They may have been stopped by the withdrawal of an earlier link.
        campaign.workers.filter(outside_id__in=new).update(has_stopped=False)
    known |= {entry.name: entry for entry in added}
    return [known[name] for name in wanted]


def withdraw(invitation: Invitation) -> None:
    """End a link, and the work of a browser that has already used it. The votes stay."""
    with locked(invitation.campaign) as campaign:
        for worker in campaign.workers.filter(outside_id=invitation.name):
            visit = Visit(campaign, worker, session=0)
            visit.clear()
            worker.has_stopped, worker.last_session = True, None
            visit.save()
        invitation.delete()
