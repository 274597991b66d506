"""Reductions and fused math on stored tensors, beside libraries that have the data in memory."""

import numpy as np
import torch

from bench.harness import Bench, Work


def run(bench: Bench) -> None:
    side = bench.scaled(8192, rank=2)
    server = bench.serve()
    a, b, c = (bench.random.random((side, side), dtype=np.float32) for _ in range(3))
    for name, values in {"a": a, "b": b, "c": c}.items():
        server.put(name, values)
    ta, tb, tc = map(torch.from_numpy, (a, b, c))

    def row(program: str, numpy: Work, pytorch: Work, target: float | None) -> None:
        bench.query(server, program, {"NumPy": numpy, "PyTorch": pytorch}, target)

    bench.query(server, "a.sum()", {"NumPy": a.sum}, 1.5)
    bench.query(server, "a.std()", {"NumPy": a.std}, 4)
    bench.query(server, "(a*b+c).sum()", {"NumPy": lambda: (a * b + c).sum()}, 2.5)

    row("a.sum()", a.sum, ta.sum, 0.85)
    row("a.max()", a.max, ta.max, 0.85)
    row("a.sum(0)", lambda: a.sum(0), lambda: ta.sum(0), 1.3)
    row("a.sum(1)", lambda: a.sum(1), lambda: ta.sum(1), None)
    row("a.std()", a.std, lambda: ta.std(correction=0), 3)
    row("(a*b+c).sum()", lambda: (a * b + c).sum(), lambda: (ta * tb + tc).sum(), 2)
    row(
        "(tanh(a)*b+sin(c)).sum()",
        lambda: (np.tanh(a) * b + np.sin(c)).sum(),
        lambda: (ta.tanh() * tb + tc.sin()).sum(),
        1.1,
    )
    row("(a + b.T).sum()", lambda: (a + b.T).sum(), lambda: (ta + tb.T).sum(), 1.5)
