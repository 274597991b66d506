"""Talks to a server below the level of an HTTP library: by hand, or through the real curl."""

from __future__ import annotations

import http.client
import socket
import subprocess
from pathlib import Path

from tests.harness import PATIENCE, Client, Reply, clean_environment


def request_head(line: str, *headers: str) -> bytes:
    """`request_head("PUT /v1/tensors/a", "Content-Length: 9")`."""
    return "\r\n".join([f"{line} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def query_request(program: str, path: str = "/v1/query") -> bytes:
    return request_head(f"POST {path}", f"Content-Length: {len(program)}") + program.encode()


def read_reply(connection: socket.socket) -> Reply:
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return Reply(response.status, response.headers, response.read())


def read_to_end(connection: socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def send_bytes(server: Client, request: bytes) -> Reply:
    with server.open_socket(request) as connection:
        return read_reply(connection)


def run_curl(
    server: Client, path: str, *arguments: str | Path, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["curl", "-qsS", "--globoff", *arguments, server.url + path],
        input=stdin,
        capture_output=True,
        env=clean_environment(),
        timeout=PATIENCE,
    )


def curl(server: Client, path: str, *arguments: str | Path, stdin: bytes = b"") -> Reply:
    """The reply has no headers."""
    result = run_curl(server, path, "-w", "%{http_code}", *arguments, stdin=stdin)
    assert result.returncode == 0, result.stderr
    return Reply(int(result.stdout[-3:]), http.client.HTTPMessage(), result.stdout[:-3])
