"""Reading stored tensors, beside libraries that read theirs from files in the system's cache."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.array_stores import Opener, in_each_store
from bench.harness import Bench, Work, agree
from bench.native_client import NativeClient
from tests.harness import Server

Window = tuple[slice, slice]

READS = 50


def run(bench: Bench) -> None:
    side = bench.scaled(8192, rank=2)
    a = bench.random.random((side, side), np.float32)
    server = bench.serve()
    server.put("a", a)
    stores = in_each_store(bench.folder, a)

    def read(work: str, height: int, width: int, target: float) -> None:
        corners = bench.random.integers(0, (side - height + 1, side - width + 1), (READS, 2))
        windows = [np.s_[i : i + height, j : j + width] for i, j in corners.tolist()]
        small_reads(bench, server, stores, a, f"{READS} {work}", windows, target)

    read("rows", 1, side, 2)
    read("columns", side, 1, 1)
    read("windows of 256²", 256, 256, 0.5)

    sums = {name: partial(open_and_sum, opener) for name, opener in stores.items()}
    work = "`a.sum()` just after a restart"
    bench.query(server, "a.sum()", sums, 2, work=work, before=server.restart)
    server.restart("--memory", "64MiB")
    bench.query(server, "a.sum()", sums, 2, work="`a.sum()` under `--memory 64MiB`")


def open_and_sum(opener: Opener) -> Any:
    return np.asarray(opener()[:, :]).sum()


def small_reads(
    bench: Bench,
    server: Server,
    stores: dict[str, Opener],
    a: NDArray[Any],
    work: str,
    windows: list[Window],
    target: float,
) -> None:
    if not bench.wants(work):
        return
    client = NativeClient(server)

    def ours() -> list[NDArray[Any]]:
        slices = (f"{i.start}:{i.stop},{j.start}:{j.stop}" for i, j in windows)
        replies = (client.get(f"/v1/tensors/a.bin?slice={text}") for text in slices)
        return [np.frombuffer(reply, a.dtype).reshape(a[windows[0]].shape) for reply in replies]

    def theirs(store: Any) -> list[NDArray[Any]]:
        return [np.asarray(store[window]) for window in windows]

    peers: dict[str, Work] = {name: partial(theirs, opener()) for name, opener in stores.items()}
    for contender in [ours, *peers.values()]:
        agree(contender(), theirs(a), 0)
    bench.compare(work, ours, peers, target, rounds=5)
