import logging
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from django.core.exceptions import ImproperlyConfigured
from kombu import Connection
from kombu.exceptions import OperationalError

from annotation import media
from annotation.models import Campaign
from labelhub import connections
from labelhub.logs import KeyHidingFormatter
from tests.support import tls
from tests.support.servers import free_port, is_listening, wait_until


def test_redis_over_tls_must_have_a_trusted_certificate_for_its_name(tmp_path):
    program = shutil.which("redis-server") or pytest.skip("Redis is not installed")
    port, (certificate, key) = free_port(), tls.certificate(tmp_path)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no".split()
    options += ["--tls-cert-file", certificate, "--tls-key-file", key]

    def connect(host, query=""):
        url, limits = connections.redis(f"rediss://{host}:{port}/0{query}")
        with Connection(url, transport_options=limits) as broker:
            return broker.ensure_connection(max_retries=0).connected

    with subprocess.Popen([program, *options], stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_listening(port), "Redis")
            assert connect("localhost", f"?ssl_ca_certs={certificate}")
            with pytest.raises(OperationalError, match=r"self.signed"):
                connect("localhost")
            with pytest.raises(OperationalError, match="mismatch"):
                connect("127.0.0.1", f"?ssl_ca_certs={certificate}")
        finally:
            server.kill()


@pytest.mark.parametrize("read", [connections.postgres, connections.redis])
def test_a_password_that_cuts_its_url_short_is_explained_and_not_shown(read):
    with pytest.raises(ImproperlyConfigured, match="%2F") as refusal:
        read(f"{read.__name__}://me:ab/c#d@host/0")
    assert "ab/c" not in str(refusal.value)


def test_an_encoded_password_is_read():
    assert connections.postgres("postgres://me:ab%2Fc%23d@host/name")["PASSWORD"] == "ab/c#d"


def test_the_log_hides_the_key_in_a_missing_images_path():
    campaign = Campaign()
    with pytest.raises(FileNotFoundError) as missing:
        media.image_response(f"{media.folder_of(campaign)}/images/a.png")
    record = logging.makeLogRecord({"exc_info": (missing.type, missing.value, missing.tb)})
    line = KeyHidingFormatter().format(record)
    assert "a.png" in line
    assert campaign.key not in line


def test_sqlite_flushes_the_drives_own_cache(tmp_path):
    path = tmp_path / "database"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(connections.sqlite(path)["OPTIONS"]["init_command"])
        asked = [
            database.execute(f"PRAGMA {name}").fetchone() for name in ("synchronous", "fullfsync")
        ]
    assert asked == [(2,), (1,)]
