"""Keep-alive HTTP with streamed bodies.

It is built on `http.client`, which alone among Python's HTTP libraries reads from the socket
straight into an array's memory.
"""

from __future__ import annotations

import http.client
import json
import os
import selectors
import ssl
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from eindb import errors
from eindb._progress import Progress
from eindb._warnings import warn

Chunk = bytes | memoryview

CHUNK_BYTES = 4 << 20
CONNECT_SECONDS = 30
# A server may close an idle connection just as a write sets out, whose outcome is then unknown.
LONGEST_IDLE_SECONDS = 5

_FAILURES = (OSError, http.client.HTTPException)


@dataclass(frozen=True)
class Body:
    """`chunks` starts from the beginning on each call. Without a `length`, it is sent chunked."""

    chunks: Callable[[], Iterable[Chunk]]
    length: int | None = None
    content_type: str = "application/octet-stream"

    @staticmethod
    def of_text(text: str, content_type: str = "text/plain; charset=utf-8") -> Body:
        data = text.encode()
        return Body(lambda: [data], len(data), content_type)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    parameters: Mapping[str, object]
    """Those that are None are left out."""
    body: Body | None = None
    accept: str = "application/json"
    writes: bool = False

    def lost(self, reason: object) -> errors.Error:
        """The error for an answer that broke off, after all of the request was sent."""
        if self.writes:
            return errors.OutcomeUnknownError(
                f"the connection broke ({reason}), so any write in the request was made either "
                "whole or not at all"
            )
        return errors.UnreachableError(f"the server's answer broke off ({reason})")


class Response:
    """The body of a successful answer."""

    def __init__(self, raw: http.client.HTTPResponse, request: Request) -> None:
        self.content_type = raw.headers.get_content_type()
        self.progress = Progress("receiving", raw.length)
        self._raw = raw
        self._request = request

    def read(self, count: int) -> bytes:
        """Exactly `count` bytes."""
        buffer = bytearray(count)
        self.fill(memoryview(buffer))
        return bytes(buffer)

    def fill(self, buffer: memoryview) -> None:
        while buffer:
            count = self._guard(self._raw.readinto, buffer[:CHUNK_BYTES])
            if count == 0:
                raise self._request.lost("it is too short")
            self.progress.advance(count)
            buffer = buffer[count:]

    def chunks(self) -> Iterator[bytes]:
        """All that is left."""
        while chunk := self._guard(self._raw.read, CHUNK_BYTES):
            self.progress.advance(len(chunk))
            yield chunk
        if self._raw.length:
            raise self._request.lost("it is too short")

    def read_all(self) -> bytes:
        return b"".join(self.chunks())

    def _guard(self, read: Callable[[Any], Any], argument: object) -> Any:
        try:
            return read(argument)
        except _FAILURES as failure:
            raise self._request.lost(repr(failure)) from failure


def _refusal(raw: http.client.HTTPResponse) -> errors.Error:
    text = raw.read(1 << 20)
    try:
        details = json.loads(text)["error"]
        error = errors._for_code(details["code"], details["message"])
        error.line, error.column = details.get("line"), details.get("column")
    except (ValueError, KeyError, TypeError):
        error = errors.Error(f"HTTP status {raw.status}: {text[:200].decode(errors='replace')}")
    error.status = raw.status
    return error


def _was_closed(connection: http.client.HTTPConnection) -> bool:
    """An idle connection has nothing to read but its end."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def _close_all(idle: deque[tuple[http.client.HTTPConnection, float]]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop()[0].close()


class Transport:
    """The connections to one server. It may be shared by threads, forked and pickled."""

    def __init__(self, url: str, token: str | None, ca_file: str | None) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._address = urlsplit(self.url)
        if self._address.scheme not in ("http", "https") or not self._address.hostname:
            raise ValueError(f"{url!r} is not an address such as http://localhost:8702")
        self._token = token
        self._ca_file = ca_file
        self._tls: ssl.SSLContext | None = None
        self._process = os.getpid()
        self._idle: deque[tuple[http.client.HTTPConnection, float]] = deque()
        weakref.finalize(self, _close_all, self._idle)

    def __reduce__(self) -> tuple[Any, ...]:
        return Transport, (self.url, self._token, self._ca_file)

    @property
    def account(self) -> tuple[str, str | None]:
        return self.url, self._token

    def close(self) -> None:
        _close_all(self._idle)

    @contextmanager
    def open(self, request: Request) -> Iterator[Response]:
        """Raises unless the answer is a success. The block's exit checks that it was whole."""
        connection, raw = self._exchange(request)
        try:
            response = Response(raw, request)
            with closing(response.progress):
                yield response
                response.read_all()
        except BaseException:
            raw.close()
            connection.close()
            raise
        if connection.sock is not None:
            self._idle.append((connection, time.monotonic()))
        # A proxy may join the lines with commas, so the server percent-encodes its own.
        for text in ",".join(raw.headers.get_all("Eindb-Warning", [])).split(","):
            if text.strip():
                warn(errors.ServerWarning(unquote(text.strip())))

    def _exchange(
        self, request: Request
    ) -> tuple[http.client.HTTPConnection, http.client.HTTPResponse]:
        if reused := self._take_idle():
            try:
                return reused, self._ask(reused, request)
            except errors.UnreachableError:
                if request.writes:
                    raise
        fresh = self._connect()
        return fresh, self._ask(fresh, request)

    def _take_idle(self) -> http.client.HTTPConnection | None:
        if self._process != os.getpid():
            self.close()
            self._process = os.getpid()
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < LONGEST_IDLE_SECONDS and not _was_closed(connection):
                    return connection
                connection.close()
        return None

    def _connect(self) -> http.client.HTTPConnection:
        host = self._address.netloc
        connection: http.client.HTTPConnection
        if self._address.scheme == "https":
            self._tls = self._tls or ssl.create_default_context(cafile=self._ca_file)
            connection = http.client.HTTPSConnection(
                host, timeout=CONNECT_SECONDS, context=self._tls
            )
        else:
            connection = http.client.HTTPConnection(host, timeout=CONNECT_SECONDS)
        try:
            connection.connect()
        except OSError as failure:
            connection.close()
            refused = isinstance(failure, ConnectionRefusedError)
            advice = "; start a server with `eindb serve`" if refused else ""
            raise errors.UnreachableError(f"cannot reach {self.url}: {failure}{advice}") from None
        connection.sock.settimeout(None)  # The server's --timeout bounds a computation.
        return connection

    def _ask(
        self, connection: http.client.HTTPConnection, request: Request
    ) -> http.client.HTTPResponse:
        """Closes the connection on any failure."""
        try:
            sent = self._send(connection, request)
            try:
                raw = connection.getresponse()
                if raw.status < 300:
                    return raw
                refusal = _refusal(raw)
            except _FAILURES as failure:
                if sent:
                    raise request.lost(repr(failure)) from failure
                raise errors.UnreachableError(f"the upload broke off ({failure!r})") from failure
            # A proxy's own error says nothing about what the server behind it did.
            if not refusal.code and raw.status >= 500:
                raise request.lost(refusal)
            raise refusal
        except BaseException:
            connection.close()
            raise

    def _send(self, connection: http.client.HTTPConnection, request: Request) -> bool:
        """False if the server hung up first, in which case it may still have said why."""
        headers = {"Accept": request.accept}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        if "%2F" in request.path:  # By this the server can tell that a proxy has decoded it.
            headers["Eindb-Path"] = request.path
        body = request.body
        if body is not None:
            headers["Content-Type"] = body.content_type
            if body.length is not None:
                headers["Content-Length"] = str(body.length)
        given = {name: value for name, value in request.parameters.items() if value is not None}
        target = self._address.path + request.path + (f"?{urlencode(given)}" if given else "")

        def counted(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
            for chunk in chunks:
                yield chunk
                progress.advance(len(chunk))

        with closing(Progress("sending", body.length if body else None)) as progress:
            try:
                chunks = counted(body.chunks()) if body else None
                connection.request(request.method, target, chunks, headers)
            except errors.Error:
                raise  # From the server that the body is being copied from.
            except (ConnectionError, ssl.SSLError):
                return False
        return True
