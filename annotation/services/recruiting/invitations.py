"""Personal worker links. `platforms.invitation.invitation_link` gives each one's address."""

import re
from collections.abc import Iterable

from annotation.errors import InputError
from annotation.models import Campaign, Invitation, Submission
from annotation.models.outcomes import WITHDRAWN
from annotation.models.submission import new_secret
from annotation.platforms.invitation import Invitations
from annotation.services.collecting import submissions
from annotation.services.locking import locked

MOST_AT_ONCE = 5000
LONGEST_NAME = 200


def names_in(text: str) -> list[str]:
    """Split typed names at line ends, commas and semicolons. Double quotes keep a name whole."""
    parts = re.findall(r'(?:"[^"\r\n]*"|[^,;\r\n])+', text)
    return [re.sub(r'^"([^"]*)"$', r"\1", part.strip()) for part in parts]


def invite(campaign: Campaign, names: Iterable[str]) -> list[Invitation]:
    """Return an invitation for each name. Someone already invited, in any case, keeps theirs."""
    wanted: dict[str, str] = {}
    for name in filter(None, (" ".join(name.split()) for name in names)):
        if len(name) > LONGEST_NAME or "\0" in name:
            raise InputError(f"{name[:40]!r} is not a name of at most {LONGEST_NAME} characters.")
        wanted.setdefault(name.casefold(), name)
    if not 0 < len(wanted) <= MOST_AT_ONCE:
        raise InputError(f"Give between 1 and {MOST_AT_ONCE:,} names.")
    with locked(campaign):
        invited = list(campaign.invitations.all())
        known = {entry.name.casefold(): entry for entry in invited}
        # 0.1.0 could store names that differ only in case. Each keeps its own link.
        known |= {e.name.casefold(): e for e in invited if wanted.get(e.name.casefold()) == e.name}
        # Someone whose link was withdrawn carries on their work, under the name that it has.
        earlier = Submission.objects.filter(worker__campaign=campaign, platform=Invitations.name)
        for submission in earlier.filter(ending=WITHDRAWN, is_current=True).select_related(
            "worker"
        ):
            name = submission.worker.outside_id
            if name.casefold() in wanted and name.casefold() not in known:
                wanted[name.casefold()] = name
                submissions.resume(submission)
                submission.save()
        added = Invitation.objects.bulk_create(
            Invitation(campaign=campaign, name=name)
            for folded, name in wanted.items()
            if folded not in known
        )
    known |= {entry.name.casefold(): entry for entry in added}
    return [known[folded] for folded in wanted]


def withdraw(invitation: Invitation) -> None:
    """End a link for good, and every token that it gave out. The votes stay."""
    with locked(invitation.campaign) as campaign:
        if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
            return
        came_by_it = Submission.objects.filter(
            worker__campaign=campaign, worker__outside_id=invitation.name, platform=Invitations.name
        )
        for submission in came_by_it:
            submission.secret = new_secret()
            if not submissions.is_over(submission):
                submissions.end(campaign, submission, WITHDRAWN)
                submissions.cancel_assignment(submission.worker)
            submission.save()
