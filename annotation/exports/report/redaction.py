"""Taking ids and codes out of what an owner typed."""

import re
from collections.abc import Iterable

from annotation.models import Campaign, Submission

WITHHELD = "[withheld]"


def without_codes(campaign: Campaign, text: str) -> str:
    """Instructions may quote the worker link, a completion code or an address that holds one."""
    options = [value for value in campaign.platform_options.values() if isinstance(value, str)]
    links = [campaign.key, *(group["id"] for group in campaign.quotas.get("groups", ()))]
    return _without([*links, *(code for one in options for code in one.split(", "))], text)


def without_ids(campaign: Campaign, texts: list[str]) -> list[str]:
    """A reason for an exclusion may name a worker, a submission or a study."""
    ids = set(campaign.workers.values_list("outside_id", flat=True))
    submissions = Submission.objects.filter(worker__campaign=campaign)
    ids.update(*submissions.values_list("study", "outside_id"))
    together = " ".join(texts).lower()
    named = [one for one in ids if one.lower() in together]
    return [_without(named, without_codes(campaign, text)) for text in texts]


def _without(secrets: Iterable[str], text: str) -> str:
    if not (any_one := "|".join(map(re.escape, sorted(filter(None, secrets), key=len)[::-1]))):
        return text
    return re.sub(rf"(?<![^\W_])(?:{any_one})(?![^\W_])", WITHHELD, text, flags=re.IGNORECASE)
