"""The everyday operations on a sparse matrix, beside SciPy's on compressed rows."""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse

from bench.harness import Bench
from bench.rows.sparse import compare, store_matrix

TARGET = 0.5

# Each program, and SciPy's spelling where it differs. eindb's results are in row-major order.
CALLS = {
    "A * 2": "",
    "abs(A)": "",
    "sqrt(A)": "A.sqrt()",
    "A > 1.5": "",
    "A.astype(float64)": "",
    "A + B": "",
    "A * B": "",
    "maximum(A, B)": "A.maximum(B)",
    "A * v": "(A * v).tocsr()",
    "A * v[:, None]": "(A * v[:, None]).tocsr()",
    "A.sum()": "",
    "A.sum(1)": "",
    "A.mean(0)": "",
    "A.max(0)": "A.max(0).toarray()",
    "A.max(1)": "A.max(1).toarray()",
    "A.argmax(1)": "",
    "count_nonzero(A, 0)": "A.count_nonzero(0)",
    "A.T": "A.T.tocsr()",
    "A.reshape(-1, 2 * len(v))": "A.reshape(-1, 2 * len(v)).tocsr()",
    "A[::2]": "",
    "A[:, : len(v) // 2]": "",
    "A[picks]": "",
    "A[:, picks]": "A[:, picks].sorted_indices()",
    "diagonal(A)": "A.diagonal()",
    "triu(A)": "sparse.triu(A, format='csr')",
    "vstack([A, B])": "sparse.vstack([A, B], format='csr')",
    "hstack([A, B])": "sparse.hstack([A, B], format='csr')",
}


def run(bench: Bench) -> None:
    server = bench.serve("--memory", "8GiB")
    side = 2 * bench.scaled(50_000)
    names: dict[str, Any] = {
        "v": bench.random.random(side, np.float32) + 1,
        "picks": bench.random.integers(0, side, side // 2),
    }
    for name, values in names.items():
        server.put(name, values)
    names |= {name: store_matrix(bench, server, name, (side, side), 50 * side) for name in "AB"}
    names |= {"sparse": scipy.sparse, "float64": np.float64}
    for program, spelling in CALLS.items():
        peer = partial(eval, compile(spelling or program, program, "eval"), names)
        compare(bench, server, program, SciPy=(peer, TARGET))
