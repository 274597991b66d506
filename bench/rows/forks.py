"""Differences and merges, beside the same work in NumPy on arrays that are in memory."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.harness import Bench, agree


def run(bench: Bench) -> None:
    side = bench.scaled(8192, rank=2)
    base = bench.random.standard_normal((side, side), dtype=np.float32)
    for what, rows in [("one row", 1), ("every row", side)]:
        compare(bench, base, f"{what} of {base.nbytes >> 20} MiB", rows)


def compare(bench: Bench, base: NDArray[Any], what: str, rows: int) -> None:
    if not bench.wants(f"diff of {what}") and not bench.wants(f"merge of {what}"):
        return
    server = bench.serve()
    server.put("a/w", base)
    server.request("POST", "/v1/fork", prefix="a/", to="b/").ok()
    fork, turns = base.copy(), itertools.count(1)

    def edit() -> None:
        turn = next(turns)
        server.query(f'db["b/w"][:{rows}] += {turn}').ok()
        fork[:rows] += turn

    def our_diff() -> tuple[int, float]:
        (change,) = server.request("GET", "/v1/diff", prefix="b/").json()["changed"]
        return change["elements"], change["max_abs"]

    def their_diff() -> tuple[int, float]:
        return int(np.count_nonzero(fork != base)), float(np.abs(fork - base).max())

    def their_merge(origin: NDArray[Any]) -> NDArray[Any]:
        changed = fork != base
        assert not (changed & (origin != base) & (origin != fork)).any()
        return np.where(changed, fork, origin)

    edit()
    for ours, theirs in zip(our_diff(), their_diff(), strict=True):
        agree(ours, theirs, 1e-6)
    bench.compare(f"diff of {what}", our_diff, {"NumPy": their_diff})

    def our_merge() -> None:
        server.request("POST", "/v1/merge", prefix="b/").ok()

    origin = base.copy()
    bench.compare(
        f"merge of {what}", our_merge, {"NumPy": lambda: their_merge(origin)}, before=edit
    )
    our_merge()
    agree(server.get("a/w"), their_merge(origin), 0)
