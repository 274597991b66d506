"""Sparse products, sums, selections and einsum, beside libraries that work in memory."""

from typing import Any

import graphblas
import numpy as np
import scipy.sparse
import sparse

from bench.harness import UNSENT, Bench, Work, agree, compute
from tests.coo import entries_of, to_npz
from tests.harness import Server


def run(bench: Bench) -> None:
    server = bench.serve("--memory", "8GiB")
    large_matrix(bench, server)
    square(bench, server)
    selections(bench, server)
    einsum(bench, server)


def store_matrix(bench: Bench, server: Server, name: str, shape: tuple[int, int], n: int) -> Any:
    """Entries at `n` random places, of which some coincide."""
    coords = np.stack([bench.random.integers(0, extent, n, dtype=np.int32) for extent in shape])
    data = bench.random.random(n, np.float32) + 1
    server.put(name, to_npz(shape, coords, data), format="npz")
    return scipy.sparse.coo_array((data, tuple(coords)), shape).tocsr()


def as_scipy(result: Any) -> Any:
    if isinstance(result, graphblas.Vector):
        return result.to_dense(0)
    if not isinstance(result, graphblas.Matrix):
        return result
    is_full = result.nvals == result.nrows * result.ncols
    return result.to_dense() if is_full else graphblas.io.to_scipy_sparse(result)


def into_zeros(expression: Any) -> Any:
    """GraphBLAS has quicker kernels for adding to a full result."""
    kind = graphblas.Vector if expression.ndim == 1 else graphblas.Matrix
    result = kind.from_scalar(0, *expression.shape, np.float32)
    result(graphblas.binary.plus) << expression
    return result


def compare(
    bench: Bench, server: Server, program: str, note: str = "", **peers: tuple[Work, float | None]
) -> None:
    """Adds a row for each peer, with its target. GraphBLAS runs on every core. Like SciPy, it may
    leave the rows of a result unsorted, which eindb never does."""
    work = f"`{program}`{note}{UNSENT}"
    if not bench.wants(work):
        return
    for name, (peer, target) in peers.items():
        expected = as_scipy(peer())
        if scipy.sparse.issparse(expected):
            _, coords, data = entries_of(server, program)
            expected = expected.sorted_indices().tocoo()
            assert np.array_equal(coords, expected.coords)
            agree(data, expected.data)
        else:
            agree(server.evaluate(program), expected)
        bench.compare(work, lambda: compute(server, program), {name: peer}, target)


def large_matrix(bench: Bench, server: Server) -> None:
    side = bench.scaled(1_000_000)
    a = store_matrix(bench, server, "A", (side, side), 10 * side)
    per_entry = server.info("A")["stored_bytes"] / a.nnz
    assert per_entry <= 9, f"{per_entry:.2f} bytes are stored for each entry"
    v, wide = (bench.random.standard_normal(shape, np.float32) for shape in ([side], [side, 32]))
    server.put("v", v)
    server.put("V", wide)
    blas_a, blas_v = graphblas.io.from_scipy_sparse(a), graphblas.Vector.from_dense(v)
    blas_wide = graphblas.Matrix.from_dense(wide)
    compare(
        bench,
        server,
        "A @ v",
        f", sparse {side:,}², {a.nnz:,} entries",
        SciPy=(lambda: a @ v, 1.2),
        GraphBLAS=(lambda: into_zeros(blas_a @ blas_v), 1.7),
    )
    compare(
        bench,
        server,
        "A.T @ v",
        SciPy=(lambda: a.T @ v, None),
        GraphBLAS=(lambda: into_zeros(blas_v @ blas_a), None),
    )
    compare(
        bench,
        server,
        "A @ V",
        ", 32 columns",
        SciPy=(lambda: a @ wide, 1.5),
        GraphBLAS=(lambda: into_zeros(blas_a @ blas_wide), None),
    )
    compare(
        bench,
        server,
        "A.sum(0)",
        SciPy=(lambda: a.sum(0), 1),
        GraphBLAS=(lambda: into_zeros(blas_a.reduce_columnwise()), None),
    )
    compare(
        bench,
        server,
        "A + A.T",
        SciPy=(lambda: a + a.T, 1.2),
        GraphBLAS=(lambda: blas_a.ewise_add(blas_a.T).new(), 1.4),
    )
    after_a_write(bench, server, a, v)


def after_a_write(bench: Bench, server: Server, a: Any, v: Any) -> None:
    work = "`A @ v` right after a one-entry write"
    if not bench.wants(work):
        return
    entries = a.tocoo()
    server.put("untouched", to_npz(a.shape, np.stack(entries.coords), entries.data), format="npz")
    expected = server.evaluate("A @ v").copy()

    def write() -> None:
        row, column = bench.random.integers(0, len(v), 2)
        server.query(f"A[{row}, {column}] += 1").ok()
        expected[row] += v[column]

    peers = {"eindb without the write": lambda: compute(server, "untouched @ v")}
    bench.compare(work, lambda: compute(server, "A @ v"), peers, 0.7, before=write)
    agree(server.evaluate("A @ v"), expected)


def square(bench: Bench, server: Server) -> None:
    side = bench.scaled(100_000)
    b = store_matrix(bench, server, "B", (side, side), 10 * side)
    blas_b = graphblas.io.from_scipy_sparse(b)
    peers = {"SciPy": (lambda: b @ b, 1.3), "GraphBLAS": (lambda: (blas_b @ blas_b).new(), 1.5)}
    compare(bench, server, "B @ B", f", sparse {side:,}², {b.nnz:,} entries", **peers)


def selections(bench: Bench, server: Server) -> None:
    """Half of the cells or of the genes, in a matrix like that of a single-cell experiment."""
    shape = bench.scaled(28_000), 765
    x = store_matrix(bench, server, "X", shape, 303 * shape[0])
    rows, columns = (bench.random.random(extent) < 0.5 for extent in shape)
    server.put("rows", rows)
    server.put("columns", columns)
    size = f", sparse {shape[0]:,} × {shape[1]}, {x.nnz:,} entries"
    compare(bench, server, "X[rows]", f" by a mask{size}", SciPy=(lambda: x[rows], 0.7))
    compare(bench, server, "X[:, columns]", " by a mask", SciPy=(lambda: x[:, columns], 0.7))


def einsum(bench: Bench, server: Server) -> None:
    """The product at the heart of CP decomposition, MTTKRP."""
    notation, side, count = "ijk,jr,kr->ir", bench.scaled(1000, rank=3), bench.scaled(1_000_000)
    work = f"einsum `{notation}`, sparse {side:,}³, {count:,} entries, rank 16"
    if not bench.wants(work):
        return
    coords = bench.random.integers(0, side, (3, count))
    data = bench.random.random(count, np.float32)
    p, q = bench.random.random((2, side, 16), np.float32)
    server.put("T", to_npz((side,) * 3, coords, data), format="npz")
    server.put("P", p)
    server.put("Q", q)
    t = sparse.COO(coords, data, shape=(side,) * 3)
    peers = {
        "pydata/sparse": lambda: sparse.einsum(notation, t, p, q).todense(),
        "pydata/sparse, tensordot": lambda: (sparse.tensordot(t, q, (2, 0)) * p).sum(1),
    }
    bench.query(server, f'einsum("{notation}", T, P, Q)', peers, 3, work=work)
