"""`labelhub campaign reward`."""

from typing import Annotated

import typer

from labelhub.cli import output
from labelhub.cli.campaign_common import find_campaign


def reward(
    slug: str,
    amount: Annotated[str, typer.Argument(help="For finishing. 0 if the work was unpaid.")],
    currency: Annotated[str, typer.Argument(help="Such as GBP, or credits.")] = "",
    per_answer: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="Further pay for each item answered.")
    ] = None,
) -> None:
    """Record what workers were paid, for the methods report."""
    from annotation.services.setup import campaigns

    campaigns.update(
        find_campaign(slug), reward=amount, reward_per_answer=per_answer, currency=currency
    )
    output.note("The reward is saved.")
