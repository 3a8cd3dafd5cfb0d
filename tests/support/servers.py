"""Real, throwaway servers on loopback."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
PATIENCE_SECONDS = 120
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.1)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def call(url, body=None, token=None):
    """Return the status and JSON of a GET, or of a POST if there is a body."""
    headers = {"Content-Type": "application/json"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    data = None if body is None else json.dumps(body).encode()
    try:
        with DIRECT.open(urllib.request.Request(url, data, headers), timeout=60) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        with error:
            is_json = error.headers.get_content_type() == "application/json"
            return error.code, json.load(error) if is_json else None


class Site:
    """A data folder and the `labelhub` processes that use it."""

    def __init__(self, folder, command=(sys.executable, "-m", "labelhub"), **environment):
        self.folder, self.command, self.processes = Path(folder), list(command), []
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        own = {"LABELHUB_DATA_DIR": str(self.data), "LABELHUB_PUBLIC_URL": self.url}
        self.environment = inherited | own | environment

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
        print(self.log())

    def run(self, *arguments, check=True):
        result = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    def start(self, *arguments):
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [*self.command, *map(str, arguments)],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process

    def serve(self, command="serve", port=None):
        port = port or self.port
        process = self.start(command, "--port", port)
        wait_until(lambda: process.poll() is not None or is_listening(port), "the server")
        assert process.poll() is None, self.log()
        assert call(f"http://127.0.0.1:{port}/healthz")[0] == 200
        return process

    def log(self):
        path = self.folder / "log"
        return path.read_text() if path.exists() else ""

    def status(self, slug):
        return json.loads(self.run("campaign", "status", slug, "--json").stdout)

    def open_campaign(self, slug, items, *options):
        """Open a Yes/No campaign of the items t0, t1, ... and return its key."""
        rows = "".join(f"t{number},Text {number}\n" for number in range(items))
        (self.folder / "items.csv").write_text("task,text\n" + rows)
        question = ["--question", "Which?", "--labels", "Yes,No", "--items", "items.csv"]
        self.run("campaign", "create", slug, *question, *options)
        return self.run("campaign", "open", slug).stdout.strip().rstrip("/").rpartition("/")[2]


class Postgres:
    def __enter__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = debian[-1] if debian else shutil.which("initdb")
        if initdb is None:
            pytest.skip("PostgreSQL is not installed")
        self.programs, self.port = Path(initdb).resolve().parent, free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="labelhub-postgres-"))
        self.databases = (f"labelhub{number}" for number in itertools.count())
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-D", "data", "-U", "labelhub", "-A", "trust", "-E", "UTF8", "-N")
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        """Stop as a crash would, with no checkpoint."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def require_password(self, password):
        statement = f"ALTER USER labelhub PASSWORD '{password}'"
        self._run("psql", f"postgres://labelhub@127.0.0.1:{self.port}/postgres", "-c", statement)
        (self.folder / "data" / "pg_hba.conf").write_text("host all all all scram-sha-256\n")
        self._run("pg_ctl", "-D", "data", "-w", "reload")

    def new_database(self):
        name = next(self.databases)
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "labelhub", name)
        return f"postgres://labelhub@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)


class Redis:
    def __enter__(self):
        if shutil.which("redis-server") is None:
            pytest.skip("Redis is not installed")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port), "Redis")

    def stop(self):
        """Stop as a crash would, losing every message."""
        self.process.kill()
        self.process.wait()
