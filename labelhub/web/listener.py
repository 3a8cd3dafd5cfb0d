"""Accepts connections, and shares the threads and open files of one process among them."""

import asyncio
import logging
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from weakref import WeakValueDictionary
from wsgiref.types import WSGIApplication

from aiohttp import web
from aiohttp.http import HttpProcessingError

from annotation.errors import InputError
from labelhub.web.gateway import Exchange, Lane

WORKER_API = "/api/v1/work/"

# Workers have threads of their own, which exports, uploads and sign-ins cannot take.
WORKERS_PATHS = (WORKER_API, "/w/", "/static/", "/healthz")
WORKERS_THREADS, OTHER_THREADS = 12, 6
# A campaign that waits for its lock leaves the rest to other campaigns.
THREADS_PER_CAMPAIGN = 8
# Then a worker gets 503, and their page sends the request again.
WORKERS_PATIENCE_SECONDS = 30

OPEN_FILES = 10_240  # The most that every macOS allows.
BACKLOG = 2048
# Longer than proxies keep an idle connection, so that none is closed as a proxy reuses it.
IDLE_SECONDS = 75
STOPPING_SECONDS = 2
MOST_KEPT = 32

logger = logging.getLogger(__name__)
# A malformed request is the client's fault, and the message would quote its address and link.
_MALFORMED = (HttpProcessingError, web.RequestPayloadError)
logger.addFilter(lambda line: not (line.exc_info and isinstance(line.exc_info[1], _MALFORMED)))


def listen(host: str, port: int) -> list[socket.socket]:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        return [
            socket.create_server(address, family=family, backlog=BACKLOG)
            for family, *_, address in dict.fromkeys(found)
        ]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error}") from None


def run(application: WSGIApplication, sockets: list[socket.socket]) -> None:
    """Serve until SIGINT or SIGTERM."""
    if sys.platform == "win32":
        asyncio.run(_serve(application, sockets))
    else:
        import uvloop

        uvloop.run(_serve(application, sockets))


class _Connections:
    def __init__(self, application: WSGIApplication) -> None:
        self.application = application
        self.for_workers = ThreadPoolExecutor(WORKERS_THREADS, "workers")
        self.for_others = ThreadPoolExecutor(OTHER_THREADS, "others")
        self.turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        # The worker's script and styles, which are half of a newcomer's requests.
        self.immutable: dict[object, web.Response] = {}
        # The other quarter is for the database, uploads and downloads.
        self.most = _allow_open_files() * 3 // 4
        self.busy: set[web.RequestHandler] = set()
        self.server = web.Server(
            self.respond,
            logger=logger,
            access_log=None,
            keepalive_timeout=IDLE_SECONDS,
            tcp_keepalive=False,
            auto_decompress=False,
            read_bufsize=2**16,
            max_line_size=2**14,
            max_field_size=2**14,
            max_headers=64,
        )

    def accept(self) -> web.RequestHandler:
        """When there are too many connections, the oldest idle ones make way for newcomers."""
        if len(connections := self.server.connections) >= self.most:
            live = [each for each in connections if each.transport]
            idle = [each for each in live if each not in self.busy]
            for connection in idle[: max(0, len(live) - self.most * 9 // 10)]:
                if connection.transport:
                    connection.transport.abort()
        return self.server()

    async def respond(self, request: web.BaseRequest) -> web.StreamResponse:
        asked = request.method, request.raw_path, request.headers.get("Accept-Encoding")
        if kept := self.immutable.get(asked):
            return web.Response(headers=kept.headers, body=kept.body)
        lane, keep = self.lane(request.path), partial(self.busy.add, request.protocol)
        try:
            response = await Exchange(request, self.application, lane, keep).respond()
        finally:
            self.busy.discard(request.protocol)
        if isinstance(response, web.Response) and _never_changes(response):
            if len(self.immutable) >= MOST_KEPT:
                self.immutable.clear()
            self.immutable[asked] = web.Response(headers=response.headers, body=response.body)
        return response

    def lane(self, path: str) -> Lane:
        if not path.startswith(WORKERS_PATHS):
            return Lane(self.for_others)
        if not path.startswith(WORKER_API):
            return Lane(self.for_workers, WORKERS_PATIENCE_SECONDS)
        key = path.removeprefix(WORKER_API).partition("/")[0]
        # Each kind of call queues by itself first, so that a backlog of joins holds up no vote,
        # and one of votes no newcomer.
        return Lane(self.for_workers, WORKERS_PATIENCE_SECONDS, [self.turn(path), self.turn(key)])

    def turn(self, name: str) -> asyncio.Semaphore:
        if (turn := self.turns.get(name)) is None:
            turn = self.turns[name] = asyncio.Semaphore(THREADS_PER_CAMPAIGN)
        return turn


def _never_changes(response: web.Response) -> bool:
    policy = response.headers.get("Cache-Control", "")
    is_shared = "public" in policy and "Set-Cookie" not in response.headers
    return response.status == 200 and is_shared and "immutable" in policy


async def _serve(application: WSGIApplication, sockets: list[socket.socket]) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    connections = _Connections(application)
    listeners = [
        await loop.create_server(connections.accept, sock=each, backlog=BACKLOG) for each in sockets
    ]
    signals = (signal.SIGINT, signal.SIGTERM)
    for stop in signals:
        signal.signal(stop, lambda *_: loop.call_soon_threadsafe(stopping.set))
    await stopping.wait()
    for stop in signals:
        signal.signal(stop, signal.SIG_DFL)
    for listener in listeners:
        listener.close()
    connections.server.pre_shutdown()
    await connections.server.shutdown(STOPPING_SECONDS)
    for threads in (connections.for_workers, connections.for_others):
        threads.shutdown(wait=False, cancel_futures=True)


def _allow_open_files() -> int:
    """Raise the limit, which is often 256 or 1,024, and return how many files may be open."""
    if sys.platform == "win32":
        return OPEN_FILES
    import resource

    now, ceiling = (
        OPEN_FILES if limit == resource.RLIM_INFINITY else min(limit, OPEN_FILES)
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    if now < ceiling:
        with suppress(ValueError, OSError):
            hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (ceiling, hard))
            return ceiling
    return now
