"""Reductions and fused math on stored tensors, beside libraries that have the data in memory."""

from collections.abc import Callable
from functools import partial
from typing import Any

import blosc2
import numpy as np
import torch
from numpy.typing import NDArray

from bench.harness import Bench, Work
from tests.harness import Server

Operands = dict[str, NDArray[np.float32]]
# A program in Python, given a library and that library's `a`, `b` and `c`.
Formula = Callable[[Any, Any, Any, Any], Any]

MASK = "(((a**3+sin(a*2))<c)&(b>0.5)).sum(1)"

# Each program's formula and target.
REDUCTIONS: dict[str, tuple[Formula, float | None]] = {
    "a.sum()": (lambda xp, a, b, c: a.sum(), 0.85),
    "a.max()": (lambda xp, a, b, c: a.max(), 0.85),
    "a.sum(0)": (lambda xp, a, b, c: a.sum(0), 1.3),
    "a.sum(1)": (lambda xp, a, b, c: a.sum(1), 0.85),
    "a.std()": (lambda xp, a, b, c: xp.std(a, correction=0), 3),
}
FUSED: dict[str, tuple[Formula, float | None]] = {
    "(a*b+c).sum()": (lambda xp, a, b, c: (a * b + c).sum(), 0.95),
    "(tanh(a)*b+sin(c)).sum()": (lambda xp, a, b, c: (xp.tanh(a) * b + xp.sin(c)).sum(), 1),
    MASK: (lambda xp, a, b, c: (((a**3 + xp.sin(a * 2)) < c) & (b > 0.5)).sum(1), 0.7),
    "exp(a-a.max(1)[:,None]).sum(1)": (
        lambda xp, a, b, c: xp.exp(a - xp.amax(a, 1)[:, None]).sum(1),
        0.9,
    ),
    "(a + b.T).sum()": (lambda xp, a, b, c: (a + b.T).sum(), None),
}


def run(bench: Bench) -> None:
    server = bench.serve()
    operands = store_operands(bench, server, bench.scaled(8192, rank=2))
    for program, (formula, target) in REDUCTIONS.items():
        bench.query(server, program, eager_peers(formula, operands), target)
    for program, (formula, target) in FUSED.items():
        bench.query(server, program, compiled_peer(formula, operands), target)
    beside_blosc2(bench, server, operands)


def store_operands(bench: Bench, server: Server, side: int) -> Operands:
    """Stores the squares `a`, `b` and `c`."""
    operands = {name: bench.random.random((side, side), dtype=np.float32) for name in "abc"}
    for name, values in operands.items():
        server.put(name, values)
    return operands


def eager_peers(formula: Formula, operands: Operands) -> dict[str, Work]:
    return {
        "NumPy": partial(formula, np, *operands.values()),
        "PyTorch": partial(formula, torch, *map(torch.from_numpy, operands.values())),
    }


def compiled_peer(formula: Formula, operands: Operands) -> dict[str, Work]:
    """One loop for these very shapes and this processor. It is compiled before it is timed."""
    compiled = torch.compile(formula, fullgraph=True, dynamic=False)
    return {"`torch.compile`": partial(compiled, torch, *map(torch.from_numpy, operands.values()))}


def beside_blosc2(bench: Bench, server: Server, operands: Operands) -> None:
    plain = f"`{MASK}`, not compressed"
    if bench.wants(plain):
        bench.query(server, MASK, blosc2_peer(operands, level=0), 3, work=plain, rounds=3)

    # eindb's cache keeps blocks decoded, unless it is too small for them.
    for memory in ["4GiB", "64MiB"]:
        work = f"`{MASK}`, compressed, `--memory {memory}`"
        if not bench.wants(work):
            continue
        server = bench.serve("--memory", memory)
        step = np.float32(1 / 256)
        rounded = {name: (values / step).round() * step for name, values in operands.items()}
        for name, values in rounded.items():
            assert server.put(name, values)["stored_bytes"] < values.nbytes / 2
        bench.query(server, MASK, blosc2_peer(rounded, level=1), 3, work=work, rounds=3)


def blosc2_peer(operands: Operands, level: int) -> dict[str, Work]:
    """A lazy expression over arrays in memory, with Blosc2's own chunks and its fastest codec."""
    settings = blosc2.CParams(codec=blosc2.Codec.LZ4, clevel=level)
    arrays = [blosc2.asarray(values, cparams=settings) for values in operands.values()]
    return {"Blosc2": partial(FUSED[MASK][0], blosc2, *arrays)}
