"""The Compose file is validated, not run. test_races and test_faults run the same commands."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import docs
from tests.support.servers import Postgres

FILE = Path(__file__).parents[2] / "docker-compose.yml"


def configure(folder, **variables):
    # A file of our own, so that a developer's own .env is not read.
    (folder / "env").write_text("".join(f"{name}={text}\n" for name, text in variables.items()))
    program = shutil.which("docker-compose") or pytest.skip("docker-compose is not installed")
    command = [program, "--env-file", folder / "env", "--file", FILE, "config"]
    environment = {"PATH": os.environ["PATH"]}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_it_has_no_default_password(tmp_path):
    assert "Set POSTGRES_PASSWORD" in configure(tmp_path).stderr


def test_every_service_is_checked_and_only_the_web_is_published(tmp_path):
    services = yaml.safe_load(configure(tmp_path, POSTGRES_PASSWORD="secret").stdout)["services"]
    assert {name for name in services if "healthcheck" in services[name]} == {
        *("web", "worker", "postgres", "redis")
    }
    assert [name for name in services if "ports" in services[name]] == ["web"]
    assert services["web"]["volumes"] == services["worker"]["volumes"]


def test_every_documented_setting_arrives(tmp_path):
    guide = (docs.CHECKOUT / "docs" / "deployment.md").read_text(encoding="utf-8")
    names = set(re.findall(r"^\| `([A-Z_]+)` \|", guide, re.MULTILINE))
    settings = (docs.CHECKOUT / "labelhub" / "settings.py").read_text(encoding="utf-8")
    assert names >= set(re.findall(r'"(LABELHUB_\w+|\w+_URL)", (?:""|int)', settings))
    given = {name: f"my-{name}" for name in names}
    services = yaml.safe_load(configure(tmp_path, POSTGRES_PASSWORD="x", **given).stdout)[
        "services"
    ]
    for service in ("web", "worker"):
        arrived = {name: services[service]["environment"].get(name) for name in names}
        assert arrived == given | {"LABELHUB_DATA_DIR": "/data"}


def test_its_settings_reach_a_database_whose_password_has_signs(tmp_path, site):
    services = yaml.safe_load(configure(tmp_path, POSTGRES_PASSWORD="ab/c#d").stdout)["services"]
    given = services["web"]["environment"]
    with Postgres() as postgres:
        url = postgres.new_database()
        postgres.require_password(services["postgres"]["environment"]["POSTGRES_PASSWORD"])
        address = given["DATABASE_URL"].replace("postgres/labelhub", url.partition("@")[2])
        site.environment |= given | {"DATABASE_URL": address, "LABELHUB_DATA_DIR": str(site.data)}
        site.run("campaign", "list")
        site.environment["PGPASSWORD"] = "ab/c"
        assert "password authentication failed" in site.run("campaign", "list", check=False).stderr


def test_its_commands_are_ones_that_labelhub_takes(site):
    services = yaml.safe_load(FILE.read_text())["services"]
    checks = [services["worker"]["healthcheck"]["test"][1:]]
    for program, *arguments in [services["web"]["command"], services["worker"]["command"], *checks]:
        assert program == "labelhub"
        assert "Usage" in site.run(*arguments, "--help").stdout
