"""Time the migration of an earlier version's data: python -m benchmarks.upgrade CHECKOUT"""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import QUESTION, items_file, parser_for, seconds, votes_file
from tests.support.servers import Postgres, Site


def measure(checkout: Path, votes: int, *, postgres: bool) -> float:
    with ExitStack() as stack:
        folder, database = stack.enter_context(TemporaryDirectory()), {}
        if postgres:
            database["DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
        earlier = Site(folder, PYTHONPATH=str(checkout.resolve()), **database)
        items = items_file(earlier, votes // 5)
        earlier.run("campaign", "create", "study", *QUESTION, "--items", items)
        earlier.run("campaign", "import-votes", "study", votes_file(earlier, votes))
        earlier.run("campaign", "close", "study", "--wait")
        current = Site(folder, **database)
        taken = seconds(current.run, "campaign", "list")
        if (found := current.status("study")["votes"]) != votes:
            raise RuntimeError(f"{found:,} of {votes:,} votes are there after the upgrade.")
        return taken


if __name__ == "__main__":
    parser = parser_for(__doc__, votes=[1_000_000])
    parser.add_argument("checkout", type=Path, help="a folder with the earlier version's code")
    given = parser.parse_args()
    for count in given.votes:
        print(f"{count:,} votes: {measure(given.checkout, count, postgres=given.postgres):.0f} s")
