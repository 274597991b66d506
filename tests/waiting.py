"""Many requests that wait for changes, each on a connection of its own."""

from __future__ import annotations

import http.client
import resource
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlencode

from tests.harness import Server, wait_until


def parked_count(server: Server) -> float:
    return server.metrics()["eindb_requests_parked"]


@contextmanager
def waiting(server: Server, prefixes: Sequence[str]) -> Iterator[list[http.client.HTTPConnection]]:
    """A request for each prefix. All are parked as the block starts, and hung up as it ends."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    since = server.request("GET", "/v1/changes").json()["commit"]
    connections = []
    with ExitStack() as stack:
        for prefix in prefixes:
            connections.append(stack.enter_context(closing(server.connect())))
            query = urlencode({"prefix": prefix, "since": since, "wait": 280})
            connections[-1].request("GET", f"/v1/changes?{query}")
            # A burst of any requests starts threads, which would then linger.
            if len(connections) % 20 == 0 or len(connections) == len(prefixes):
                wait_until(lambda: parked_count(server) == len(connections))
        yield connections
