"""A proxy on loopback that loses replies."""

import select
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tests.harness import Server

Fate = Callable[[bytes], bytes]
"""Is given bytes of a reply, and returns those to pass on. After fewer, the connection is cut."""


def losing(*numbers: int, keep: int = 0) -> Fate:
    """Loses all but `keep` bytes of the replies with these numbers, counted from 1."""
    count = 0

    def fate(data: bytes) -> bytes:
        nonlocal count
        count += data.startswith(b"HTTP/1.1 ") and not data.startswith(b"HTTP/1.1 100")
        return data[:keep] if count in numbers else data

    return fate


@contextmanager
def lossy_proxy(server: Server, fate: Fate = lambda data: data) -> Iterator[str]:
    """Gives its URL. It follows `server` through restarts, and never tells it of a hang-up."""
    abandoned: list[socket.socket] = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError):
                upstream = socket.create_connection(("127.0.0.1", server.port))
                for each in (upstream, self.request):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with upstream:
                    self.relay(upstream)

        def relay(self, upstream: socket.socket) -> None:
            while True:
                source = select.select([self.request, upstream], [], [])[0][0]
                data = source.recv(1 << 20)
                if source is self.request:
                    if not data:
                        return abandoned.append(upstream.dup())
                    upstream.sendall(data)
                    continue
                passed = data and fate(data)
                self.request.sendall(passed)
                if not data or passed != data:
                    return None

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()
            for each in abandoned:
                each.close()
