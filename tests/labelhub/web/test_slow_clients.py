"""Clients who hold connections, beside a voter, on a server that may open few files."""

import gzip
import http.client
import os
import re
import resource
import socket
import sys
from contextlib import ExitStack, closing

import pytest
from PIL import Image

from tests.support.servers import Site, call

pytestmark = pytest.mark.slow

LIMITED = ["sh", "-c", 'ulimit -n 1024; ulimit -Sn 256; exec "$@"', "sh"]
FORM = "multipart/form-data; boundary=x"
IMPORTS = "/api/v1/campaigns/study/imports/"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 10_240), hard))
    # Each of these signs means something in the URL of a broker.
    folder = tmp_path_factory.mktemp("slow") / "a;b?c%41"
    with Site(folder, [*LIMITED, sys.executable, "-m", "labelhub"]) as site:
        (folder / "images").mkdir()
        # More than the system's buffers hold, so that a download can stall.
        site.image = folder / "images" / "noise.png"
        Image.frombytes("L", (3000, 3000), os.urandom(3000**2)).save(site.image, compress_level=0)
        site.run("user", "add", "owner", "--superuser")
        site.token = site.run("user", "token", "owner").stdout.strip()
        question = ["--question", "Which?", "--labels", "Yes,No", "--votes-per-item", 100]
        site.run("campaign", "create", "study", *question, "--items", "images")
        site.work = f"/api/v1/work/{site.run('campaign', 'open', 'study').stdout.split('/')[-2]}/"
        site.serve()
        yield site


@pytest.fixture
def connect(site):
    with ExitStack() as connections:

        def connect(start="", **headers):
            client = connections.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
            client.settimeout(30)
            client.connect(("127.0.0.1", site.port))
            if start:
                lines = [f"{name.replace('_', '-')}: {text}" for name, text in headers.items()]
                head = [f"{start} HTTP/1.1", "Host: 127.0.0.1", *lines, "", ""]
                client.sendall("\r\n".join(head).encode())
            return client

        yield connect


def reply_to(client):
    reply = http.client.HTTPResponse(client)
    reply.begin()
    return reply


def join(site):
    return call(site.url + site.work + "join/", {})[1]


def assert_everyone_is_served(site):
    joined = join(site)
    answer = {"assignment": joined["next"]["assignment"], "label": "Yes"}
    assert call(site.url + site.work + "answer/", answer, joined["token"])[0] == 200
    assert call(site.url + "/api/v1/campaigns/", token=site.token)[0] == 200


def test_voters_are_served_beside_2000_idle_connections(site, connect):
    for number in range(2000):
        client = connect()
        # Silent, stopped in the head, and stopped in the body.
        head = b"POST /new/ HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 9\r\n\r\n"
        client.sendall(head[: (0, 9, None)[number % 3]])
    assert_everyone_is_served(site)


def test_voters_are_served_beside_64_stalled_uploads_which_can_still_finish(site, connect):
    part = '--x\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'.format
    rows = "task,text\n" + "".join(f"t{number},Text\n" for number in range(20_000))
    body = (part("what", "", "items") + part("file", '; filename="a.csv"', rows) + "--x--").encode()
    headers = {"Authorization": f"Bearer {site.token}", "Content_Type": FORM}
    uploads = [connect(f"POST {IMPORTS}", Content_Length=len(body), **headers) for _ in range(64)]
    for upload in uploads:
        upload.sendall(body[:100_000])
    assert_everyone_is_served(site)

    uploads[0].sendall(body[100_000:])
    assert reply_to(uploads[0]).status == 201
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=30)) as chunked:
        headers["Content-Type"] = headers.pop("Content_Type")
        chunked.request("POST", IMPORTS, iter([body[:9], body[9:]]), headers)
        assert chunked.getresponse().status == 201
    assert [file.read_text() for file in site.data.rglob("a.csv")] == [rows] * 2


def test_voters_are_served_beside_64_stalled_downloads_which_can_still_finish(site, connect):
    joined = join(site)
    image = f"GET {site.work}image/{joined['next']['assignment']}/"
    downloads = [
        reply_to(connect(image, Authorization=f"Bearer {joined['token']}")) for _ in range(64)
    ]
    assert_everyone_is_served(site)
    assert downloads[0].read() == site.image.read_bytes()
    for download in downloads:
        download.close()


@pytest.mark.parametrize(
    ("path", "kind", "status"),
    [("/new/", FORM, 302), (IMPORTS, FORM, 401), ("{}answer/", "application/json", 401)],
)
def test_a_strangers_body_is_refused_before_it_is_sent(site, connect, path, kind, status):
    start = f"POST {path.format(site.work)}"
    headers = {"Content_Type": kind, "Authorization": "Bearer no", "Cookie": "labelhub_session=no"}
    assert reply_to(connect(start, Content_Length=10**6, **headers)).status == status

    endless = connect(start, Transfer_Encoding="chunked", **headers)
    endless.sendall(b"fffffff\r\n" + bytes(70_000))
    assert reply_to(endless).status == status


def test_a_worker_is_told_to_go_on_with_a_long_answer(site, connect):
    joined = join(site)
    body = f'{{"assignment": {joined["next"]["assignment"]}, "label": "No"}}'.ljust(100_000)
    client = connect(
        f"POST {site.work}answer/",
        Authorization=f"Bearer {joined['token']}",
        Content_Type="application/json",
        Content_Length=len(body),
        Expect="100-continue",
    )
    assert client.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(body.encode())
    assert reply_to(client).status == 200


def test_the_pages_script_is_the_same_each_time_and_zipped_only_when_asked(site, connect):
    page = reply_to(connect(f"GET /w/{site.work.split('/')[-2]}/")).read().decode()
    script = re.search(r'src="(/w/assets/[^"]+)', page)[1]
    zipped, plain, zipped_again, plain_again = (
        reply_to(connect(f"GET {script}", Accept_Encoding=coding)).read()
        for coding in ["gzip", "identity"] * 2
    )
    assert gzip.decompress(zipped) == gzip.decompress(zipped_again) == plain == plain_again


def test_malformed_requests_leave_nothing_in_the_log(site, connect):
    assert reply_to(connect("GET /w/x/?worker=secret\x01 id")).status == 400
    assert call(site.url + "/healthz")[0] == 200
    assert "ERROR" not in site.log()


def test_the_brokers_file_is_in_the_data_folder_whatever_its_name(site):
    site.run("campaign", "close", "study")
    assert list(site.folder.parent.rglob("broker.sqlite3")) == [site.data / "broker.sqlite3"]
    assert list(site.folder.parent.iterdir()) == [site.folder]
