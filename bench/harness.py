"""Times eindb beside its peers, and checks that their answers agree."""

from __future__ import annotations

import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tests.harness import Server, tensor_path

Work = Callable[[], Any]

HEADING = "| work | eindb, ms | peer | peer, ms | ratio | target |\n" + "| --- " * 6 + "|"

UNSENT = " †"
"""Marks a row in which `discard=true` spares eindb the allocation of the peer's result."""


@dataclass
class Row:
    """What some work costs eindb and a peer, in seconds."""

    work: str
    cost: float
    peer: str
    peer_cost: float
    target: float | None

    @property
    def ratio(self) -> float:
        return self.peer_cost / self.cost

    @property
    def falls_short(self) -> bool:
        return self.target is not None and self.ratio < self.target

    def __str__(self) -> str:
        target = "" if self.target is None else f"{self.target:g}×"
        cells = [
            self.work,
            self.cell(self.cost),
            self.peer,
            self.cell(self.peer_cost),
            f"{self.ratio:.2f}×",
            target + (", missed" if self.falls_short else ""),
        ]
        return f"| {' | '.join(cells)} |"

    def cell(self, cost: float) -> str:
        return f"{cost * 1000:.3g}" if cost < 1 else f"{cost * 1000:,.0f}"


class BytesRow(Row):
    """A row whose costs are bytes."""

    def cell(self, cost: float) -> str:
        return f"{cost / 2**10:,.0f} KiB" if cost < 10 * 2**20 else f"{cost / 2**20:,.0f} MiB"


def agree(ours: Any, theirs: Any, tolerance: float = 1e-3) -> None:
    """Asserts equal shapes, and values within `tolerance` of the largest magnitude."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert ours.shape == theirs.shape, f"shapes differ: {ours.shape} and {theirs.shape}"
    allowed = tolerance * float(np.abs(theirs).max(initial=0))
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=allowed)


def measure(
    work: str,
    ours: Work,
    peers: Mapping[str, Work],
    target: float | None,
    rounds: int,
    before: Work | None = None,
) -> Row:
    """The row for the fastest of `peers`.

    Contenders take turns, so that a noisy moment hits all of them; the first round warms up.
    `before` runs, untimed, ahead of each of our turns.
    """
    contenders = {"": ours, **peers}
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            if before is not None and name not in peers:
                before()
            time.sleep(0.02)
            times[name].append(seconds_for(contender))
    medians = {name: statistics.median(seconds[1:]) for name, seconds in times.items()}
    fastest = min(peers, key=medians.__getitem__)
    return Row(work, medians[""], fastest, medians[fastest], target)


def seconds_for(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compute(server: Server, program: str) -> None:
    """Without the help of stored statistics, and without sending the result."""
    server.query(program, scan=True, discard=True).ok()


def fetch(server: Server, program: str) -> None:
    """As `compute`, but the result is sent."""
    server.query(program, scan=True, format="npy").ok()


def dropping(server: Server, name: str) -> Work:
    """Run this before an upload, which would otherwise share the blocks of the last one."""
    return lambda: server.request("DELETE", tensor_path(name)).ok()


class Bench:
    """What a group of rows works with. Its servers and files go when the group ends."""

    def __init__(self, scale: float, match: str) -> None:
        self.scale = scale
        self.match = match
        self.rows: list[Row] = []
        self.random = np.random.default_rng(0)
        self._temporary = tempfile.TemporaryDirectory(prefix="eindb-bench-")
        self.folder = Path(self._temporary.name)
        self._servers: list[Server] = []

    def close(self) -> None:
        for server in self._servers:
            server.stop()
        self._temporary.cleanup()

    def serve(self, *flags: object) -> Server:
        """Starts a server on an empty database."""
        self._servers.append(Server(self.folder / f"server-{len(self._servers)}", *flags))
        return self._servers[-1]

    def scaled(self, extent: int, rank: int = 1) -> int:
        """`extent`, changed so that `rank` such axes hold `--scale` times as many elements."""
        return max(round(extent * float(self.scale ** (1 / rank))), 1)

    def wants(self, work: str) -> bool:
        return self.match in work

    def compare(
        self,
        work: str,
        ours: Work,
        peers: Mapping[str, Work],
        target: float | None = None,
        *,
        rounds: int = 7,
        before: Work | None = None,
    ) -> None:
        """Adds the row that `measure` gives. The caller checks the answers."""
        if self.wants(work):
            self.report(measure(work, ours, peers, target, rounds, before))

    def query(
        self,
        server: Server,
        program: str,
        peers: Mapping[str, Work],
        target: float | None = None,
        *,
        work: str | None = None,
        tolerance: float = 1e-3,
        expected: Any = None,
        **timing: Any,
    ) -> None:
        """Checks a program's dense result against each peer's, and times it as `compare` does.

        A large result is computed but not sent, since the peers do not send theirs either; that
        marks the row as `UNSENT`. Nor do they have stored statistics, so eindb is told to scan.
        `expected` stands in for peers whose answers are too rough to check against.
        """
        work = work or f"`{program}`"
        if not self.wants(work):
            return
        result = server.evaluate(program, scan=True)
        for answer in (peer() for peer in peers.values()) if expected is None else [expected]:
            agree(result, answer, tolerance)
        is_large = result.nbytes > 2**20
        run = compute if is_large else fetch
        self.compare(
            work + UNSENT * is_large, lambda: run(server, program), peers, target, **timing
        )

    def report(self, row: Row) -> None:
        self.rows.append(row)
        print(row, flush=True)
