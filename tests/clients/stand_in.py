"""A server that fails in ways that the real one cannot be asked to."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def stand_in(answer: Callable[[BaseHTTPRequestHandler], object]) -> Iterator[tuple[str, list[str]]]:
    """Gives its URL and the requests that it gets. It hangs up unless `answer` returns True."""
    requests: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def respond(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(f"{self.command} {self.path}")
            self.close_connection = answer(self) is not True

        do_GET = do_POST = do_PUT = do_DELETE = respond

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def send(
    handler: BaseHTTPRequestHandler, body: bytes, *, missing: int = 0, status: int = 200
) -> None:
    """Promises `missing` more bytes than it sends."""
    head = f"HTTP/1.1 {status} X\r\nContent-Type: application/json\r\n"
    handler.wfile.write(f"{head}Content-Length: {len(body) + missing}\r\n\r\n".encode() + body)


@contextmanager
def closed_port() -> Iterator[str]:
    """The URL of a port that is ours, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
