"""How many workers are in each group, pooled and hidden as in a comparison of groups."""

import re
from dataclasses import dataclass

import pandas as pd

from aggregation.errors import InputError
from aggregation.groups.grouping import form_groups
from annotation.models import Campaign
from annotation.queries.reviewing import attributes

# Many workers can share a platform's id for a study or a batch, so pooling would not hide it.
_NAMES_AN_ID = re.compile(r"(?:^|[\W_])(?i:p?ids?|key|code|token)$|[A-Za-z]Id$|[a-z]ID$")


@dataclass(frozen=True)
class MakeUp:
    title: str
    # Empty where the workers do not form two groups that are large enough to show.
    groups: dict[str, int]


def make_up(campaign: Campaign, voters: pd.Index) -> list[MakeUp]:
    """Describe these workers by their attributes, apart from ids and a source that all share."""
    found = []
    for name, attribute in attributes.available(campaign).items():
        if not attribute.is_asked and _NAMES_AN_ID.search(name):
            continue
        values = attributes.values(campaign, attribute)
        if (values := values[values.index.isin(voters)]).empty:
            continue
        try:
            sizes = form_groups(values).value_counts(sort=False)
        except InputError:
            sizes = pd.Series()
        if len(sizes) or name != attributes.SOURCE:
            found.append(MakeUp(attribute.title, {str(g): int(n) for g, n in sizes.items()}))
    return found
