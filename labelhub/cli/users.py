"""`labelhub user`: accounts for researchers. Workers need none."""

from typing import Annotated

import typer

from labelhub.cli.output import note

app = typer.Typer(help="Manage researchers' accounts and API tokens.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    superuser: Annotated[bool, typer.Option(help="Sees every campaign and account.")] = False,
) -> None:
    """Create an account and print its generated password."""
    from labelhub.startup import prepare

    prepare()
    from labelhub.site import users

    typer.echo(users.add(name, is_superuser=superuser))
    note(f"Created {name}. They can change this password after signing in.")


@app.command("list")
def list_users() -> None:
    """Print each account's name, kind and last sign-in, separated by tabs."""
    from labelhub.startup import prepare

    prepare()
    from labelhub.site import users

    rows = users.described()
    for row in rows:
        typer.echo("\t".join(row))
    if not rows:
        note("There is no account yet. `labelhub user add NAME` creates one.")


@app.command()
def reset_password(name: str) -> None:
    """Print a new password for an account, and lift any lock-out."""
    from labelhub.startup import prepare

    prepare()
    from labelhub.site import users

    typer.echo(users.reset_password(name))


@app.command()
def token(
    name: str,
    purpose: Annotated[
        str, typer.Option(help="The token's name on the API page, where it can be revoked.")
    ] = "Command line",
) -> None:
    """Print a new REST API token for an account."""
    from labelhub.startup import prepare

    prepare()
    from annotation.services.setup import sharing, tokens

    typer.echo(tokens.create(sharing.find_user(name), purpose)[1])
    note("This token cannot be shown again.")
