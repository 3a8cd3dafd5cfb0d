"""Time the import of votes into SQLite and PostgreSQL in turn: python -m benchmarks.importing"""

import argparse
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.harness import QUESTION, items_file, seconds, votes_file
from tests.support.servers import Postgres, Site


def measure(site: Site, votes: int, *, items_first: bool) -> float:
    site.run("campaign", "create", "study", *QUESTION)
    if items_first:
        site.run("campaign", "import-items", "study", items_file(site, votes // 5))
    return seconds(site.run, "campaign", "import-votes", "study", votes_file(site, votes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    given, timings = parser.parse_args(), []
    with Postgres() as postgres:
        for items in ["known", "new"] * given.rounds:
            databases = {"SQLite": {}, "PostgreSQL": {"DATABASE_URL": postgres.new_database()}}
            for name, environment in databases.items():
                with TemporaryDirectory() as folder:
                    site = Site(folder, **environment)
                    taken = measure(site, given.votes, items_first=items == "known")
                timings.append({"items": items, "database": name, "seconds": taken})
    table = pd.DataFrame(timings).pivot_table("seconds", "items", "database", aggfunc="median")
    table["ratio"] = table["PostgreSQL"] / table["SQLite"]
    print(
        f"Median seconds to import {given.votes:,} votes, with start-up", table.round(2), sep="\n"
    )


if __name__ == "__main__":
    main()
