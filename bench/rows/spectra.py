"""Complex numbers, Fourier transforms and factorisations, beside libraries that use both cores."""

from functools import partial
from typing import Any

import numpy as np
import scipy.fft
import scipy.sparse
import scipy.sparse.linalg

from bench.harness import UNSENT, Bench, agree, compute
from tests.harness import Server


def run(bench: Bench) -> None:
    server = bench.serve()
    complex_arithmetic(bench, server)
    transforms(bench, server)
    factorizations(bench, server)
    largest_singular_values(bench, server)


def complex_arithmetic(bench: Bench, server: Server) -> None:
    count = bench.scaled(10**7)
    z, w = bench.random.standard_normal((2, 2 * count), np.float32).view(np.complex64)
    server.put("z", z)
    server.put("w", w)
    for program, peer in {
        "abs(z)": partial(np.abs, z),
        "z * w": partial(np.multiply, z, w),
    }.items():
        bench.query(server, program, {"NumPy": peer}, 1, work=f"`{program}` of {count:,} complex64")


def transforms(bench: Bench, server: Server) -> None:
    rows = bench.scaled(2048)
    real, imag = bench.random.standard_normal((2, rows, 4096))
    for name, dtype in [("fft", "complex64"), ("fft", "complex128"), ("rfft", "float32")]:
        x = (real + 1j * imag if name == "fft" else real).astype(dtype)
        server.put("x", x)
        peers = {"SciPy": partial(getattr(scipy.fft, name), x, workers=2)}
        work = f"`{name}` of {rows:,} rows of 4,096 {dtype}"
        bench.query(server, f"{name}(x)", peers, 0.7, work=work)


def factorizations(bench: Bench, server: Server) -> None:
    side = bench.scaled(1024, rank=2)
    a = bench.random.standard_normal((side, side))
    server.put("a", a)
    for name, values in [("svd", "S"), ("eigh", "eigenvalues")]:
        peer = partial(getattr(np.linalg, name), a)
        work = f"`{name}` of {side}² float64{UNSENT}"
        if bench.wants(work):
            agree(server.evaluate(f"{name}(a).{values}"), getattr(peer(), values), 1e-12)
            ours = partial(compute, server, f"{name}(a)")
            bench.compare(work, ours, {"NumPy": peer}, 0.8, rounds=5)


def largest_singular_values(bench: Bench, server: Server) -> None:
    count, side = bench.scaled(10**7), bench.scaled(100_000)
    work = f"`svds`, k = 20, of {side:,}² with {count:,} entries{UNSENT}"
    if not bench.wants(work):
        return
    # As with words or ratings, a few columns are far more common than the rest.
    rows = bench.random.integers(0, side, count)
    columns = (side * bench.random.random(count) ** 3).astype(np.int64)
    values = bench.random.random(count)
    matrix = scipy.sparse.csr_array((values, (rows, columns)), (side, side))
    server.query(
        f"save('s', Sparse.load([{side}, {side}], dtype=float64, coords=coords, values=values))",
        {"coords": np.stack([rows, columns], 1), "values": values},
    ).ok()

    def by_scipy(solver: str) -> Any:
        return scipy.sparse.linalg.svds(matrix, 20, solver=solver, rng=0)[1][::-1]

    agree(server.evaluate("svds(s, 20, seed=0)[1]"), by_scipy("arpack"), 1e-8)
    peers = {f"SciPy ({solver})": partial(by_scipy, solver) for solver in ("arpack", "propack")}
    bench.compare(work, partial(compute, server, "svds(s, 20, seed=0)"), peers, 1, rounds=3)
