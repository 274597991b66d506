"""Reductions over awkward shapes and other dtypes, where one fast loop is not enough."""

from functools import partial

import numpy as np
import torch

from bench.harness import Bench

# The columns of a tensor of 256 MiB, its dtype, and a call that both peers read as eindb does.
CASES = [
    (3, "float32", "sum(0)"),
    (3, "float32", "sum(1)"),
    (10, "float32", "argmax(1)"),
    (384, "float32", "sum(1)"),
    (8192, "float32", "var(0)"),
    (8192, "float32", "argmax()"),
    (8192, "float64", "sum()"),
    (8192, "float64", "var()"),
    (8192, "uint8", "sum()"),
]


def run(bench: Bench) -> None:
    server = bench.serve()
    for columns, dtype, call in CASES:
        rows = bench.scaled(2**28 // (columns * np.dtype(dtype).itemsize))
        work = f"`a.{call}`, {rows:,} × {columns:,} {dtype}"
        if not bench.wants(work):
            continue
        a = (bench.random.random((rows, columns), dtype=np.float32) * 200).astype(dtype)
        server.put("a", a)
        method, _, axis = call.removesuffix(")").partition("(")
        axes = [int(axis)] if axis else []
        options = {"correction": 0} if method == "var" else {}
        # NumPy's float32 sums down long columns drift too far to check an answer against.
        expected = getattr(a.astype(np.float64), method)(*axes)
        peers = {
            "NumPy": partial(getattr(a, method), *axes),
            "PyTorch": partial(getattr(torch.from_numpy(a), method), *axes, **options),
        }
        bench.query(server, f"a.{call}", peers, work=work, expected=expected)
