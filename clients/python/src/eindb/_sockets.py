"""Sockets that notice a dead peer, and transfers that tell their owner of each silence."""

from __future__ import annotations

import http.client
import io
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

SILENCE_SECONDS = 0.25

# Not every system has each of these.
_KEEPALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPALIVE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 6}


def keep_alive(sock: socket.socket) -> None:
    """Has the system break the connection about 45 seconds after the peer's machine is gone."""
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        if hasattr(socket, name):
            sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def _patiently(move: Callable[[Any], int], buffer: Any, on_silence: Callable[[float], None]) -> int:
    """Repeats a read or a write of a socket until it does not time out."""
    silent_since = None
    while True:
        try:
            return move(buffer)
        except TimeoutError as error:
            if error.errno is not None:
                raise  # The system has given the connection up.
        silent_since = silent_since or time.monotonic() - SILENCE_SECONDS
        on_silence(time.monotonic() - silent_since)


@contextmanager
def sending_patiently(
    connection: http.client.HTTPConnection, on_silence: Callable[[float], None]
) -> Iterator[None]:
    """In this block, a request that stalls tells `on_silence`, as in `await_response`."""

    def send(data: Any) -> None:
        rest = memoryview(data).cast("B")
        while rest:
            rest = rest[_patiently(connection.sock.send, rest, on_silence) :]

    connection.sock.settimeout(SILENCE_SECONDS)
    connection.send = send  # type: ignore[method-assign]
    try:
        yield
    finally:
        del connection.send


class _PatientReader(io.RawIOBase):
    """Unlike the file that a socket makes, this can be read again after a time-out."""

    def __init__(self, sock: socket.socket, on_silence: Callable[[float], None]) -> None:
        self.has_ended = False
        self._sock = sock
        self._on_silence = on_silence
        # While this file is open, closing the connection leaves the socket readable.
        self._hold = sock.makefile("rb", buffering=0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = _patiently(self._sock.recv_into, buffer, self._on_silence)
        self.has_ended = count == 0
        return count

    def close(self) -> None:
        self._hold.close()
        super().close()


def await_response(
    connection: http.client.HTTPConnection, on_silence: Callable[[float], None]
) -> http.client.HTTPResponse:
    """As `getresponse`. Whenever the answer stalls, also later in its body, `on_silence` is told a
    few times a second for how long it has, and may raise to end the wait.
    """
    reader = _PatientReader(connection.sock, on_silence)
    source: Any = SimpleNamespace(makefile=lambda mode: io.BufferedReader(reader))

    def respond(sock: socket.socket, *arguments: Any, **options: Any) -> http.client.HTTPResponse:
        return http.client.HTTPResponse(source, *arguments, **options)

    connection.sock.settimeout(SILENCE_SECONDS)
    connection.response_class = respond  # type: ignore[assignment]
    try:
        response = connection.getresponse()
    finally:
        del connection.response_class  # An idle connection must not keep its owner alive.
    # `http.client` would take what it got for a whole head, with an empty body.
    if reader.has_ended:
        response.close()
        raise ConnectionResetError("the head of the answer is cut short")
    return response
