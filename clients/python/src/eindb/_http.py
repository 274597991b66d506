"""HTTP requests with streamed bodies, which are sent again where that is safe.

It is built on `http.client`, which alone among Python's HTTP libraries reads from the socket
straight into an array's memory.
"""

from __future__ import annotations

import http.client
import io
import json
import math
import secrets
import ssl
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlencode

from eindb import _retrying, errors
from eindb._connections import ConnectionPool
from eindb._progress import Progress
from eindb._sockets import await_response, sending_patiently
from eindb._waiting import Wait
from eindb._warnings import warn

Chunk = bytes | memoryview

CHUNK_BYTES = 4 << 20
CONNECT_SECONDS = 30
# Up to this length an answer is read at once, so that one which breaks off can be asked for again.
SHORT_ANSWER_BYTES = 64 << 10
DEFAULT_RETRIES = 10

_FAILURES = (OSError, http.client.HTTPException)


@dataclass(frozen=True)
class Body:
    """Without a `length`, it is sent chunked."""

    chunks: Callable[[], Iterable[Chunk]]
    length: int | None = None
    content_type: str = "application/octet-stream"
    is_repeatable: bool = True
    """Whether `chunks` starts from the beginning on each call."""

    @staticmethod
    def of_text(text: str, content_type: str = "text/plain; charset=utf-8") -> Body:
        data = text.encode()
        return Body(lambda: [data], len(data), content_type)

    @staticmethod
    def of_json(document: object, **options: Any) -> Body:
        return Body.of_text(json.dumps(document, **options), "application/json")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    parameters: Mapping[str, object]
    """Those that are None are left out."""
    body: Body | None = None
    accept: str = "application/json"
    writes: bool = False

    @property
    def is_repeatable(self) -> bool:
        """A key keeps a write from being made twice, but not a change to a context's locals."""
        changes_locals = self.parameters.get("context") and not self.parameters.get(
            "discard_locals"
        )
        return not changes_locals and (self.body is None or self.body.is_repeatable)

    @property
    def only_tidies_up(self) -> bool:
        """What it ends would expire anyway, so it is not worth waiting for a server to return."""
        return self.method == "DELETE" and not self.writes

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
        self.headers = raw.headers
        self.content_type = raw.headers.get_content_type()
        self.progress = Progress("receiving", raw.length)
        self._raw = raw
        is_short = raw.length is not None and raw.length <= SHORT_ANSWER_BYTES
        self._source = io.BytesIO(raw.read()) if is_short else raw
        self._request = request

    def read(self, count: int) -> bytes:
        """Exactly `count` bytes."""
        buffer = bytearray(count)
        self.fill(memoryview(buffer))
        return bytes(buffer)

    def fill(self, buffer: memoryview) -> None:
        while buffer:
            count = self._guard(self._source.readinto, buffer[:CHUNK_BYTES])
            if count == 0:
                raise self._request.lost("it is too short")
            self.progress.advance(count)
            buffer = buffer[count:]

    def chunks(self) -> Iterator[bytes]:
        """All that is left."""
        while chunk := self._guard(self._source.read, CHUNK_BYTES):
            self.progress.advance(len(chunk))
            yield chunk
        if self._raw.length:
            raise self._request.lost("it is too short")

    def read_all(self) -> bytes:
        return b"".join(self.chunks())

    def close(self) -> None:
        self._raw.close()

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
        if isinstance(error, errors.ConflictError):
            error.conflicts = details.get("conflicts", ())
    except (ValueError, KeyError, TypeError):
        error = errors.Error(f"HTTP status {raw.status}: {text[:200].decode(errors='replace')}")
    error.status = raw.status
    return error


def _reply_lost(raw: http.client.HTTPResponse) -> errors.Error:
    error = errors.ReplyLostError(
        "the write was made, but the connection broke, and the server does not keep a reply that "
        "is long or holds a secret"
    )
    error.commit = int(raw.headers["Eindb-Commit"]) if "Eindb-Commit" in raw.headers else None
    return error


def _timed_out(wait: Wait) -> errors.Error:
    return errors.QueryTimeoutError(
        f"no answer came in {wait.limit} s, so the request was cancelled"
    )


def _connect_seconds(limit: float | None) -> float:
    return min(limit or math.inf, CONNECT_SECONDS)


def _bare_token(token: str) -> str:
    """Without what the file that it came from may have put around it."""
    token = token.removeprefix("\ufeff").strip()
    if "\r" in token or "\n" in token:
        raise ValueError("the token holds a line break")  # `http.client` would quote the secret.
    return token


class Transport(ConnectionPool):
    """Sends requests to one server. It may be shared by threads, forked and pickled."""

    def __init__(
        self,
        url: str,
        token: str | None,
        ca_file: str | None,
        timeout: float | None = None,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        if timeout is not None and not 0 < timeout < math.inf:
            raise ValueError(f"timeout is a number of seconds above 0, or None; not {timeout!r}")
        if retries < 0:
            raise ValueError(f"retries is a count from 0 up, not {retries!r}")
        super().__init__(url, ca_file)
        self._token = token and _bare_token(token)
        self._timeout = timeout
        self._retries = retries
        # What the server's answers have said; None until one comes, and after it has gone away.
        self._honours_keys: bool | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Transport, (self.url, self._token, self._ca_file, self._timeout, self._retries)

    def at(self, url: str) -> Transport:
        """The same account on another server, which gets one attempt at each request."""
        return Transport(url, self._token, self._ca_file, self._timeout, 0)

    @property
    def account(self) -> tuple[str, str | None]:
        return self.url, self._token

    @contextmanager
    def open(self, request: Request) -> Iterator[Response]:
        """Raises unless the answer is a success. The block's exit checks that it was whole."""
        connection, response = self._exchange(request)
        try:
            with closing(response.progress):
                yield response
                response.read_all()
        except BaseException:
            response.close()
            connection.close()
            raise
        self._put_back(connection)
        # A proxy may join the lines with commas, so the server percent-encodes its own.
        for text in ",".join(response.headers.get_all("Eindb-Warning", [])).split(","):
            if text.strip():
                warn(errors.ServerWarning(unquote(text.strip())))

    def _exchange(self, request: Request) -> tuple[http.client.HTTPConnection, Response]:
        """Tries until an answer settles the request, or it may not be tried again."""
        wait = Wait(self._side_request, self._longest_silence(request))
        headers = {"X-Request-Id": wait.request_id}
        if request.writes:
            headers["Idempotency-Key"] = secrets.token_hex(16)
        pauses = _retrying.pauses(self._retries, wait.limit)
        doubt: errors.Error | None = None
        was_reached = False
        idle = self._take_idle()
        while True:
            try:
                connection = idle or self._connect(_connect_seconds(wait.limit))
                was_reached = True
                return connection, self._ask(connection, request, headers, wait)
            except errors.Error as error:
                if isinstance(error, errors.OutcomeUnknownError):
                    doubt = doubt or error
                may_retry = (
                    _retrying.is_transient(error) and request.is_repeatable and not wait.is_over
                )
                # Any server may close an idle connection just as a read sets out.
                was_stale = idle and not request.writes and isinstance(error, ConnectionError)
                idle = None
                if may_retry and (was_stale or self._await_retry(request, was_reached, pauses)):
                    continue
                is_settled = wait.was_replayed or _retrying.settles_doubt(error)
                if doubt is None or doubt is error or is_settled:
                    raise
                raise doubt from error

    def _longest_silence(self, request: Request) -> float | None:
        given: Mapping[str, Any] = request.parameters
        limit = self._timeout if given.get("timeout") is None else float(given["timeout"])
        # A request that asks the server to wait for something is silent on purpose.
        return limit + float(given.get("wait") or 0) if limit and limit > 0 else None

    def _await_retry(self, request: Request, was_reached: bool, pauses: Iterator[float]) -> bool:
        """False if there is to be none. A server that has never been seen is not waited for."""
        is_worthwhile = was_reached if self._honours_keys is None else self._honours_keys
        if not is_worthwhile or request.only_tidies_up:
            return False
        for pause in pauses:
            time.sleep(pause)
            if not request.writes or self._honours_keys:
                return True
            with suppress(OSError):
                self._side_request("GET", "/health", _connect_seconds(self._timeout))
            # A proxy may answer for a server that is still starting, which decides nothing.
            if self._honours_keys is not None:
                return self._honours_keys
        self._honours_keys = None
        return False

    def _side_request(self, method: str, target: str, seconds: float) -> bytes:
        """One attempt at a small request about another. Every failure is an `OSError`."""
        with closing(self._connect(seconds)) as connection:
            connection.sock.settimeout(seconds)
            try:
                connection.request(method, self._address.path + target, headers=self._credentials)
                with self._noted(connection.getresponse()) as raw:
                    return raw.read()
            except http.client.HTTPException as failure:
                raise ConnectionError(repr(failure)) from failure

    def _noted(self, raw: http.client.HTTPResponse) -> http.client.HTTPResponse:
        """A failure without the header may be a proxy's, so it says nothing about the server."""
        if raw.headers.get("Eindb-Idempotency") == "1":
            self._honours_keys = True
        elif raw.status < 300:
            self._honours_keys = False
        return raw

    @property
    def _credentials(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}"} if self._token else {}

    def _ask(
        self,
        connection: http.client.HTTPConnection,
        request: Request,
        headers: Mapping[str, str],
        wait: Wait,
    ) -> Response:
        """Closes the connection on any failure."""
        try:
            sent = self._send(connection, request, headers, wait)
            return self._receive(connection, request, sent, wait)
        except BaseException as failure:
            connection.close()
            if isinstance(failure, KeyboardInterrupt) and self._honours_keys is not False:
                wait.cancel()
            raise

    def _receive(
        self, connection: http.client.HTTPConnection, request: Request, sent: bool, wait: Wait
    ) -> Response:
        try:
            if request.parameters.get("wait") is None:
                wait.begin()
            with ExitStack() as cleanup:
                try:
                    raw = cleanup.enter_context(await_response(connection, wait.on_silence))
                finally:
                    wait.end()
                if self._noted(raw).headers.get("Eindb-Replayed") == "status":
                    raise _reply_lost(raw)
                if raw.status < 300:
                    response = Response(raw, request)
                    cleanup.pop_all()
                    return response
                refusal = _refusal(raw)
                wait.was_replayed = "Eindb-Replayed" in raw.headers
        except _FAILURES as failure:
            if wait.has_timed_out and not request.writes:
                raise _timed_out(wait) from None
            if sent:
                raise request.lost(repr(failure)) from failure
            raise errors.UnreachableError(f"the upload broke off ({failure!r})") from failure
        if wait.has_timed_out and isinstance(refusal, errors.CancelledError):
            raise _timed_out(wait)
        # A proxy's own error says nothing about what the server behind it did.
        if not refusal.code and raw.status >= 500:
            raise request.lost(refusal)
        raise refusal

    def _send(
        self,
        connection: http.client.HTTPConnection,
        request: Request,
        identity: Mapping[str, str],
        wait: Wait,
    ) -> bool:
        """False if the server hung up first, in which case it may still have said why."""
        headers = {"Accept": request.accept, **self._credentials, **identity}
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
                with sending_patiently(connection, wait.on_silence):
                    connection.request(request.method, target, chunks, headers)
            except errors.Error:
                raise  # From the server that the body is being copied from.
            except TimeoutError as failure:
                raise errors.UnreachableError(f"the upload stalled ({failure!r})") from None
            except (ConnectionError, ssl.SSLError):
                return False
        return True
