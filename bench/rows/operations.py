"""Every operation of the registry beside NumPy or SciPy, called as the tests at scale call it.

Only those below half the peer's speed get a row, unless `--match` picks some by name.
"""

from __future__ import annotations

import re
import statistics
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.fft

from bench.harness import UNSENT, Bench, Row, agree, compute, measure, seconds_for
from bench.numpy_twins import names_for
from tests.at_scale import call_of

PEER = "NumPy or SciPy"
TARGET = 0.5

# Answers are checked on the first. Each operation is timed on the first of the others on which
# either side takes LONG_ENOUGH, so that a request's fixed cost does not decide.
SIDES = [200, 1000, 2000, 4000, 8000]
LONG_ENOUGH = 0.005

# The order or the signs in these results are free, so only their shapes are checked.
FREE = ["partition", "argpartition", "unique_values", "qr", "svd", "eigh", "eig", "eigvals"]


def run(bench: Bench) -> None:
    sweep = Sweep(bench)
    operations = [each for each in sweep.operations if bench.wants(each["name"])]
    with scipy.fft.set_workers(-1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rows = [row for row in map(sweep.row_for, operations) if row is not None]
    if rows:
        work = f"geometric mean of {len(rows)} of the {len(operations)} operations"
        cost = statistics.geometric_mean(row.cost for row in rows)
        peer_cost = statistics.geometric_mean(row.peer_cost for row in rows)
        bench.report(Row(work + UNSENT, cost, PEER, peer_cost, None))
        # A few operations that eindb need hardly compute would flatter the mean.
        middle = sorted(rows, key=lambda row: row.ratio)[len(rows) // 2]
        bench.report(replace(middle, work=f"their median, {middle.work}", target=None))


class Sweep:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.server = bench.serve()
        self.operations = self.server.request("GET", "/v1/operations").json()["operations"]
        self.names = names_for(self.operations)
        self.squares: dict[int, dict[str, Any]] = {}

    def row_for(self, operation: Any) -> Row | None:
        """None where there is nothing to compare: no twin, a view, or no time to speak of."""
        call = call_of(operation)
        if call is None or not self.agrees(operation, call):
            return None
        call = self.with_every_result(call)
        for side in SIDES[1:]:
            if row := self.row_at(call, side):
                if row.falls_short or self.bench.match:
                    self.bench.report(row)
                return row
        return None

    def agrees(self, operation: Any, call: str) -> bool:
        """Asserts that the peer does the same work, unless it has none to do."""
        operands = self.operands(SIDES[0])
        try:
            theirs = eval(call, self.names | operands)
        except (NameError, AttributeError, SyntaxError):
            return False
        if not isinstance(theirs, np.ndarray | np.generic | float | tuple | bool):
            return False
        if np.may_share_memory(theirs, operands["x"]):
            return False
        ours = self.server.evaluate(program_of(f"array({call})", SIDES[0]))
        assert ours.shape == np.shape(theirs), call
        if operation["family"] != "Random values" and operation["name"] not in FREE:
            agree(finite(ours), finite(theirs))
        return True

    def with_every_result(self, call: str) -> str:
        """Asked for one of several results, eindb could skip the others, as the peer cannot."""
        whole = re.sub(r"\[\d]$", "", call)
        results = eval(whole, self.names | self.operands(SIDES[0]))
        return whole if isinstance(results, tuple) else call

    def row_at(self, call: str, side: int) -> Row | None:
        """None if it is too quick to time."""
        names = self.names | self.operands(side)
        code = compile(call, call, "eval")

        def ours() -> None:
            compute(self.server, program_of(call, side))

        def peer() -> None:
            eval(code, names)

        if all(any(seconds_for(work) < LONG_ENOUGH for _ in range(2)) for work in (ours, peer)):
            return None
        return measure(f"`{call}`, {side}²" + UNSENT, ours, {PEER: peer}, TARGET, rounds=3)

    def operands(self, side: int) -> dict[str, Any]:
        if side not in self.squares:
            x, y = self.bench.random.random((2, side, side), dtype=np.float32)
            self.server.put(f"x{side}", x)
            self.server.put(f"y{side}", y)
            self.squares[side] = {"x": x, "y": y}
        return self.squares[side]


def finite(values: Any) -> Any:
    return np.nan_to_num(np.multiply(values, 1.0), posinf=0, neginf=0)


def program_of(call: str, side: int) -> str:
    return f"x, y = x{side}, y{side}\n{call}"
