"""Reading stored tensors, beside libraries that read theirs from files in the system's cache.

In each row, every store has the chunks that suit it.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.array_stores import CACHE, in_each_store, sum_in_slabs
from bench.harness import Bench, Work, agree
from bench.native_client import NativeClient

Extents = tuple[int, int]

READS = 50
SLAB_ROWS = 128


def run(bench: Bench) -> None:
    side = bench.scaled(8192, rank=2)
    a = bench.random.random((side, side), np.float32)
    small_reads(bench, a, "rows", (1, side), chunks=(8, side))
    small_reads(bench, a, "columns", (side, 1), chunks=(side, 8))
    small_reads(bench, a, "windows of 256²", (256, 256), chunks=(256, 256))
    sums(bench, a)


def small_reads(bench: Bench, a: NDArray[Any], what: str, size: Extents, chunks: Extents) -> None:
    work = f"{READS} {what}"
    if not bench.wants(work):
        return
    corners = bench.random.integers(0, np.subtract(a.shape, size) + 1, (READS, 2))
    windows = [np.s_[i : i + size[0], j : j + size[1]] for i, j in corners.tolist()]
    server = bench.serve()
    server.put("a", a, chunks=",".join(map(str, chunks)))
    client = NativeClient(server)

    def ours() -> list[NDArray[Any]]:
        slices = (f"{i.start}:{i.stop},{j.start}:{j.stop}" for i, j in windows)
        replies = (client.get(f"/v1/tensors/a.bin?slice={text}") for text in slices)
        return [np.frombuffer(reply, a.dtype).reshape(size) for reply in replies]

    def theirs(store: Any) -> list[NDArray[Any]]:
        return [np.asarray(store[window]) for window in windows]

    stores = in_each_store(bench.folder, a, chunks, CACHE)
    peers: dict[str, Work] = {name: partial(theirs, opener()) for name, opener in stores.items()}
    for contender in [ours, *peers.values()]:
        agree(contender(), theirs(a), 0)
    bench.compare(work, ours, peers)


def sums(bench: Bench, a: NDArray[Any]) -> None:
    """Neither row can gain from a cache: one starts without, and the other outgrows it."""
    cold, confined = "`a.sum()` just after a restart", "`a.sum()` under `--memory 64MiB`"
    if not bench.wants(cold) and not bench.wants(confined):
        return
    server = bench.serve()
    server.put("a", a)
    stores = in_each_store(bench.folder, a, (SLAB_ROWS, len(a)))
    peers = {name: partial(sum_in_slabs, opener, SLAB_ROWS) for name, opener in stores.items()}
    bench.query(server, "a.sum()", peers, 1, work=cold, before=server.restart)
    server.restart("--memory", "64MiB")
    bench.query(server, "a.sum()", peers, 1, work=confined)
