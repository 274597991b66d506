"""Sparse products, sums and einsum, beside libraries that have the entries in memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
import sparse

from bench.harness import Bench, agree
from tests.coo import entries_of, to_npz
from tests.harness import Server


def run(bench: Bench) -> None:
    server = bench.serve("--memory", "8GiB")
    side = bench.scaled(1_000_000)
    a = store_matrix(bench, server, "A", side)
    size = f"{side:,}², {a.nnz:,} entries"
    per_entry = server.info("A")["stored_bytes"] / a.nnz
    assert per_entry <= 9, f"{per_entry:.2f} bytes are stored for each entry"

    v, wide = (bench.random.standard_normal(shape, np.float32) for shape in ([side], [side, 32]))
    server.put("v", v)
    server.put("V", wide)
    bench.query(server, "A @ v", {"SciPy": lambda: a @ v}, 1.2, work=f"`A @ v`, sparse {size}")
    bench.query(server, "A.T @ v", {"SciPy": lambda: a.T @ v})
    bench.query(server, "A @ V", {"SciPy": lambda: a @ wide}, 1.5, work="`A @ V`, 32 columns")
    bench.query(server, "A.sum(0)", {"SciPy": lambda: a.sum(0)}, 1)
    sparse_result(bench, server, "A + A.T", "`A + A.T`", lambda: a + a.T, 1.2)

    b = store_matrix(bench, server, "B", bench.scaled(100_000))
    work = f"`B @ B`, sparse {b.shape[0]:,}², {b.nnz:,} entries"
    sparse_result(bench, server, "B @ B", work, lambda: b @ b, 1.3)
    einsum(bench, server)


def store_matrix(bench: Bench, server: Server, name: str, side: int) -> Any:
    """Ten entries to a row, on average."""
    coords = bench.random.integers(0, side, (2, 10 * side), dtype=np.int32)
    data = bench.random.random(10 * side, np.float32) + 1
    server.put(name, to_npz((side, side), coords, data), format="npz")
    return scipy.sparse.coo_array((data, tuple(coords)), (side, side)).tocsr()


def sparse_result(
    bench: Bench, server: Server, program: str, work: str, peer: Callable[[], Any], target: float
) -> None:
    if not bench.wants(work):
        return
    _, coords, data = entries_of(server, program)
    expected = peer().sorted_indices().tocoo()
    assert np.array_equal(coords, expected.coords)
    agree(data, expected.data)
    bench.compare(work, lambda: server.query(program, discard=True).ok(), {"SciPy": peer}, target)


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
