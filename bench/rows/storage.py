"""Small durable writes beside TensorStore, and what many of them do to later work."""

import itertools
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.array_stores import CACHE, write_tensorstore
from bench.harness import Bench, agree
from bench.native_client import NativeClient
from tests.harness import Server

A = "/v1/tensors/a"


def run(bench: Bench) -> None:
    side = bench.scaled(4096, rank=2)
    values = bench.random.standard_normal((side, side), dtype=np.float32)
    one_element_writes(bench, values)
    after_many_versions(bench, values)
    late_appends(bench)


def one_element_writes(bench: Bench, values: NDArray[Any]) -> None:
    work = "100 durable one-element writes"
    if not bench.wants(work):
        return
    # TensorStore rewrites a chunk for each write, so small ones suit it.
    store = write_tensorstore(bench.folder / "tensorstore", values, (64, 64), cache=CACHE)()
    server = bench.serve()
    server.put("a", values)
    client = NativeClient(server)
    places = bench.random.integers(0, len(values), (100, 2)).tolist()
    our_turns, their_turns = itertools.count(), itertools.count()

    def ours() -> None:
        value = next(our_turns)
        for row, column in places:
            client.patch(f"{A}?slice={row},{column}", str(value))

    def theirs() -> None:
        value = np.float32(next(their_turns))
        for row, column in places:
            store[row, column].write(value).result()

    def bare() -> None:
        with (bench.folder / "log").open("ab", buffering=0) as log:
            for row, column in places:
                log.write(client.get(f"{A}?slice={row},{column}"))
                os.fdatasync(log.fileno())

    bench.compare(work, ours, {"TensorStore": theirs}, 1)
    agree(server.get("a"), store.read().result(), 0)
    bench.compare(work, ours, {"a read from eindb, and a synced append to a file": bare})


def after_many_versions(bench: Bench, values: NDArray[Any]) -> None:
    work = f"download of {values.nbytes >> 20} MiB after 1,000 one-element versions"
    if not bench.wants(work):
        return
    server = bench.serve()
    for name in ["a", "untouched"]:
        server.put(name, values, chain="block")
    expected = values.copy()
    for row, column in bench.random.integers(0, len(values), (1000, 2)).tolist():
        server.request("PATCH", f"{A}?slice={row},{column}", 7).ok()
        expected[row, column] = 7
    agree(server.get("a"), expected, 0)
    before = {"eindb, before them": lambda: server.request("GET", "/v1/tensors/untouched.bin").ok()}
    bench.compare(work, lambda: server.request("GET", f"{A}.bin").ok(), before, 0.67)


def late_appends(bench: Bench) -> None:
    count = bench.scaled(10_000)
    work = f"100 one-row appends after {count:,}"
    if not bench.wants(work):
        return
    row = bench.random.standard_normal((1, 128), dtype=np.float32)

    def append(server: Server, times: int = 100) -> None:
        for _ in range(times):
            server.request("POST", f"{A}/append", row).ok()

    old, new = bench.serve(), bench.serve()
    append(old, count)
    agree(old.get("a"), row.repeat(count, axis=0), 0)
    bench.compare(work, lambda: append(old), {"eindb, at first": lambda: append(new)}, 0.67)
