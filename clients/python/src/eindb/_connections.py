"""A pool of keep-alive connections to one server."""

from __future__ import annotations

import http.client
import os
import selectors
import ssl
import time
import weakref
from collections import deque
from contextlib import suppress
from urllib.parse import urlsplit

from eindb import errors
from eindb._sockets import keep_alive

# A server may close an idle connection just as a write sets out, whose outcome is then unknown.
LONGEST_IDLE_SECONDS = 5


class ConnectionPool:
    """Threads may share it. A forked process opens connections of its own."""

    def __init__(self, url: str, ca_file: str | None) -> None:
        self.url = _server_url(url)
        self._address = urlsplit(self.url)
        self._ca_file = ca_file
        self._tls: ssl.SSLContext | None = None
        self._process = os.getpid()
        self._idle: deque[tuple[http.client.HTTPConnection, float]] = deque()
        weakref.finalize(self, _close_all, self._idle)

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

    def _connect(self, seconds: float) -> http.client.HTTPConnection:
        host = self._address.netloc
        connection: http.client.HTTPConnection
        if self._address.scheme == "https":
            self._tls = self._tls or ssl.create_default_context(cafile=self._ca_file)
            connection = http.client.HTTPSConnection(host, timeout=seconds, context=self._tls)
        else:
            connection = http.client.HTTPConnection(host, timeout=seconds)
        try:
            connection.connect()
        except OSError as failure:
            connection.close()
            refused = isinstance(failure, ConnectionRefusedError)
            advice = "; start a server with `eindb serve`" if refused else ""
            raise errors.UnreachableError(f"cannot reach {self.url}: {failure}{advice}") from None
        keep_alive(connection.sock)
        return connection

    def _put_back(self, connection: http.client.HTTPConnection) -> None:
        if connection.sock is not None:
            connection.sock.settimeout(None)
            self._idle.append((connection, time.monotonic()))

    def close(self) -> None:
        """Closes the idle connections."""
        _close_all(self._idle)


def _server_url(given: str) -> str:
    """Without a query or a fragment, which the console's address has."""
    address = urlsplit(given if "://" in given else f"http://{given}")
    if "@" in address.netloc:  # Every error would quote it.
        raise ValueError("the URL cannot hold a user or a password; give the token as `token`")
    with suppress(ValueError):  # The port is no number.
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return f"{address.scheme}://{address.netloc}{address.path.rstrip('/')}"
    raise ValueError(f"{given!r} is not an address such as http://localhost:8702")


def _was_closed(connection: http.client.HTTPConnection) -> bool:
    """An idle connection has nothing to read but its end."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def _close_all(idle: deque[tuple[http.client.HTTPConnection, float]]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop()[0].close()
