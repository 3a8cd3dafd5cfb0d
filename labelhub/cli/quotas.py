"""`labelhub campaign quotas`."""

import csv
import json
import re
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelhub.cli.campaign_common import change_and_tell, find_campaign

if TYPE_CHECKING:
    from annotation.queries.collecting.balance import GroupBalance


def quotas(
    slug: str,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A survey question's id, an attribute, or entry_link for a link for each group.",
        ),
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VOTES[:VALUE,...]",
            help="A group, its votes for each item, and the values that count if not its name. "
            "Repeat it for each.",
        ),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Have no quotas.")] = False,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Set how many votes each item gets from each group. Show what is needed, and the links."""
    from annotation.queries.collecting import balance
    from annotation.queries.collecting.quotas import links
    from annotation.services.setup import campaigns

    if bool(by) != bool(group) or (remove and by):
        raise typer.BadParameter("give both --by and --group, or --remove, or none of them")
    campaign = find_campaign(slug)
    if by or remove:
        wanted = {"by": by, "groups": [_group(text) for text in group]} if group else {}
        change_and_tell(campaign, partial(campaigns.update, quotas=wanted))
    found, addresses = balance.balance(campaign), links(campaign)
    if as_json:
        typer.echo(json.dumps(found and asdict(found) | {"links": addresses}, indent=2))
    elif found is None:
        typer.echo(f"{slug} has no quotas.")
    else:
        for one in found.groups:
            typer.echo(f"{one.name}\t{need(one)}\t{addresses.get(one.name, '')}".rstrip())


def need(group: "GroupBalance") -> str:
    return f"{group.quota} for each item, met on {group.items_met}, {group.votes_needed} needed"


def _group(text: str) -> dict[str, Any]:
    if not (parts := re.fullmatch(r"(.+?)=([0-9]{1,9})(?::(.+))?", text)):
        raise typer.BadParameter(f"write {text!r} as Left=3, or as Left=3:Liberal,Very liberal")
    name, votes, listed = parts.groups("")
    values = [value.strip() for value in next(csv.reader([listed], skipinitialspace=True), [])]
    return {"name": name, "votes": int(votes), "values": values}
