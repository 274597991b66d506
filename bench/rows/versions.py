"""Tags, and what requests that wait for changes cost everyone else."""

from __future__ import annotations

import json
from collections.abc import Callable

import numpy as np

from bench.harness import Bench, Work, agree
from bench.native_client import NativeClient
from tests.harness import Server
from tests.waiting import waiting

ELEMENT = "/v1/tensors/a?slice=0"


def run(bench: Bench) -> None:
    count = bench.scaled(1000)
    watched, alone = bench.serve(), bench.serve()
    for server in (watched, alone):
        server.put("a", np.zeros(1000))

    def repeated(server: Server, times: int, request: Callable[[NativeClient], bytes]) -> Work:
        client = NativeClient(server)
        return lambda: [request(client) for _ in range(times)]

    def read(client: NativeClient) -> bytes:
        return client.get(ELEMENT)

    def write(client: NativeClient) -> bytes:
        return client.patch(f"{ELEMENT}&op=add", "1")

    with waiting(watched, [f"model/{i}/" for i in range(count)]) as connections:
        for work, times, request in [("reads", 1000, read), ("writes", 100, write)]:
            bench.compare(
                f"{times:,} small {work} while {count:,} requests wait for changes",
                repeated(watched, times, request),
                {"eindb with none waiting": repeated(alone, times, request)},
                0.9,
            )
        agree(watched.get("a"), alone.get("a"), 0)
        watched.put("model/0/w", [1])
        assert json.load(connections[0].getresponse())["changed"] == ["model/0/w"]

    weights = bench.random.random((bench.scaled(4096), 4096), np.float32)
    alone.put("model/w", weights)
    alone.request("PUT", "/v1/tags/v1", prefix="model/").ok()
    alone.put("model/w", -weights)
    agree(alone.get("model/w", tag="v1"), weights, 0)
    bench.compare(
        "download a tensor at a tag",
        lambda: alone.get("model/w", tag="v1"),
        {"eindb, as it is now": lambda: alone.get("model/w")},
        0.8,
    )
