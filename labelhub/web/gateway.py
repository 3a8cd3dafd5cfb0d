"""Hands whole requests to a WSGI application, and sends its replies.

A thread is taken only while the application runs, so a slow client holds none. Django's own ASGI
handler would store any body before looking at it, and open a database connection per request.
"""

import asyncio
import io
import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment
from wsgiref.util import FileWrapper

from aiohttp import HttpVersion11, web

from annotation.room import NO_ROOM
from labelhub import disk

# Anyone may send this much, which stays in memory. For more, the application is asked first: it
# gets the request with no body and the size under ASKED, and either puts the most that it takes
# under ALLOWED or replies with a refusal.
ANYONES_BYTES = 2**16
ASKED, ALLOWED = "labelhub.body_asked", "labelhub.body_allowed"

BLOCK_BYTES = 2**18
STALL_SECONDS = 60


@dataclass
class Reply:
    status: int = 500
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""
    # What follows the body, when the reply is a large file.
    rest: IO[bytes] | None = None

    def start(self, status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
        self.status = int(status[:3])
        self.headers = [("Server", "LabelHub"), *((name, text.strip()) for name, text in headers)]


class _Refused(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


@dataclass
class Lane:
    """The threads for a kind of request, how long it may take, and what it first queues for."""

    threads: Executor
    seconds: float | None = None
    turns: Sequence[asyncio.Semaphore] = ()


@dataclass
class Exchange:
    """One request and its reply."""

    request: web.BaseRequest
    application: WSGIApplication
    lane: Lane
    # Called once the request has shown that it is more than a stranger holding a connection.
    on_start: Callable[[], None]

    async def respond(self) -> web.StreamResponse:
        try:
            with ExitStack() as files:
                body = await self._receive(files)
                size = body.tell()
                body.seek(0)
                self.on_start()
                reply = await self._call(_environ(self.request, body, size))
        except _Refused as refusal:
            reply = refusal.reply
        except TimeoutError:
            reply = _error(408, "invalid", "The request stopped arriving.")
        except (ConnectionError, web.RequestPayloadError):
            reply = _error(400, "invalid", "The request did not arrive whole.")
        except OSError:
            reply = _error(503, "unavailable", NO_ROOM)
        if reply.rest is None:
            return web.Response(status=reply.status, headers=reply.headers, body=reply.body)
        with closing(reply.rest):
            return await self._send_file(reply, reply.rest)

    async def _receive(self, files: ExitStack) -> IO[bytes]:
        request, allowed = self.request, ANYONES_BYTES
        memory = io.BytesIO()
        body: IO[bytes] = memory
        if (declared := request.content_length or 0) > allowed:
            allowed = await self._ask(declared)
        expects = request.headers.get("Expect", "").lower()
        if expects == "100-continue" and request.version == HttpVersion11 and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        while block := await self._next_block():
            # A chunked body declares no length.
            if (size := body.tell() + len(block)) > allowed:
                allowed = await self._ask(size)
            if size <= ANYONES_BYTES:
                body.write(block)
                continue
            if body is memory:
                body = files.enter_context(TemporaryFile())  # noqa: SIM115
                block = memory.getvalue() + block
            await asyncio.to_thread(_store, block, body)
        return body

    async def _next_block(self) -> bytes:
        content = self.request.content
        if content.is_eof():
            return content.read_nowait()
        async with asyncio.timeout(STALL_SECONDS):
            return await content.readany()

    async def _ask(self, size: int) -> int:
        environ = _environ(self.request, io.BytesIO(), 0) | {ASKED: size}
        reply = await self._call(environ)
        if ALLOWED not in environ:
            raise _Refused(reply)
        self.on_start()
        return environ[ALLOWED]

    async def _call(self, environ: WSGIEnvironment) -> Reply:
        loop, lane = asyncio.get_running_loop(), self.lane
        try:
            async with asyncio.timeout(lane.seconds), AsyncExitStack() as held:
                for turn in lane.turns:
                    await held.enter_async_context(turn)
                return await loop.run_in_executor(lane.threads, _run, self.application, environ)
        except TimeoutError:
            raise _Refused(_error(503, "unavailable", "The server is busy.")) from None

    async def _send_file(self, reply: Reply, file: IO[bytes]) -> web.StreamResponse:
        response = web.StreamResponse(status=reply.status, headers=reply.headers)
        block = b"" if self.request.method == "HEAD" else reply.body
        try:
            await response.prepare(self.request)
            while block:
                async with asyncio.timeout(STALL_SECONDS):
                    await response.write(block)
                block = await asyncio.to_thread(file.read, BLOCK_BYTES)
        except (TimeoutError, ConnectionError):
            if self.request.transport:
                self.request.transport.abort()
        return response


def _run(application: WSGIApplication, environ: WSGIEnvironment) -> Reply:
    reply = Reply()
    result: Any = application(environ, reply.start)
    with ExitStack() as unsent:
        unsent.callback(result.close)
        if isinstance(result, FileWrapper):
            file: Any = result.filelike
            reply.body = file.read(BLOCK_BYTES)
            if more := file.read(1):
                reply.body, reply.rest = reply.body + more, file
                unsent.pop_all()
        else:
            reply.body = b"".join(result)
    return reply


def _store(block: bytes, file: IO[bytes]) -> None:
    # Other uploads may have taken the room that there was when this one began.
    if len(block) > disk.room_for_uploads():
        raise OSError(NO_ROOM)
    file.write(block)


def _error(status: int, code: str, message: str) -> Reply:
    """In the shape of the APIs' errors, for when the application cannot be asked to give one."""
    error = {"code": code, "message": message, "fields": {}}
    reply = Reply(body=json.dumps({"error": error}).encode())
    reply.start(str(status), [("Content-Type", "application/json"), ("Cache-Control", "no-store")])
    return reply


def _environ(request: web.BaseRequest, body: IO[bytes], size: int) -> WSGIEnvironment:
    environ: WSGIEnvironment = {}
    for raw_name, raw_text in request.raw_headers:
        # With underscores, a client's header could pass for one that the proxy sets.
        if b"_" not in raw_name:
            name = "HTTP_" + raw_name.decode("latin-1").upper().replace("-", "_")
            text, between = raw_text.decode("latin-1"), "; " if name == "HTTP_COOKIE" else ", "
            environ[name] = environ[name] + between + text if name in environ else text
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    environ.pop("HTTP_CONTENT_LENGTH", None)
    url = request.rel_url
    path, query = (
        part.encode(errors="surrogateescape") for part in (url.raw_path, url.raw_query_string)
    )
    content_type = environ.pop("HTTP_CONTENT_TYPE", "")
    return environ | {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "QUERY_STRING": query.decode("latin-1"),
        "CONTENT_TYPE": content_type,
        "CONTENT_LENGTH": str(size),
        "REMOTE_ADDR": request.remote or "",
        # Read only when a request has no Host header.
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/{}.{}".format(*request.version),
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
        "wsgi.file_wrapper": FileWrapper,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
