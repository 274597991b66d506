"""Reductions and fused math on stored tensors, beside libraries that have the data in memory."""

import numpy as np
import torch

from bench.harness import Bench, Work
from tests.harness import Server

TARGETS_BESIDE_NUMPY = {"a.sum()": 1.5, "a.std()": 4, "(a*b+c).sum()": 2.5}
TARGETS = {
    "a.sum()": 0.85,
    "a.max()": 0.85,
    "a.sum(0)": 1.3,
    "a.std()": 3,
    "(a*b+c).sum()": 2,
    "(tanh(a)*b+sin(c)).sum()": 1.1,
    "(a + b.T).sum()": 1.5,
}


def run(bench: Bench) -> None:
    server = bench.serve()
    programs = store_operands(bench, server, bench.scaled(8192, rank=2))
    for program, target in TARGETS_BESIDE_NUMPY.items():
        bench.query(server, program, {"NumPy": programs[program]["NumPy"]}, target)
    for program, peers in programs.items():
        bench.query(server, program, peers, TARGETS.get(program))


def store_operands(bench: Bench, server: Server, side: int) -> dict[str, dict[str, Work]]:
    """Stores the squares `a`, `b` and `c`, and returns each program on them with its peers."""
    a, b, c = (bench.random.random((side, side), dtype=np.float32) for _ in range(3))
    for name, values in {"a": a, "b": b, "c": c}.items():
        server.put(name, values)
    ta, tb, tc = map(torch.from_numpy, (a, b, c))

    def peers(numpy: Work, pytorch: Work) -> dict[str, Work]:
        return {"NumPy": numpy, "PyTorch": pytorch}

    return {
        "a.sum()": peers(a.sum, ta.sum),
        "a.max()": peers(a.max, ta.max),
        "a.sum(0)": peers(lambda: a.sum(0), lambda: ta.sum(0)),
        "a.sum(1)": peers(lambda: a.sum(1), lambda: ta.sum(1)),
        "a.std()": peers(a.std, lambda: ta.std(correction=0)),
        "(a*b+c).sum()": peers(lambda: (a * b + c).sum(), lambda: (ta * tb + tc).sum()),
        "(tanh(a)*b+sin(c)).sum()": peers(
            lambda: (np.tanh(a) * b + np.sin(c)).sum(), lambda: (ta.tanh() * tb + tc.sin()).sum()
        ),
        "(a + b.T).sum()": peers(lambda: (a + b.T).sum(), lambda: (ta + tb.T).sum()),
    }
