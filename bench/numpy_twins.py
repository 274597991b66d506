"""What NumPy and SciPy have for each name of the query language, at their quickest.

The tests' oracle is no peer, since it computes in double precision and in loops.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
import scipy.sparse
import scipy.sparse.linalg
import scipy.special

RANDOM = np.random.default_rng(0)

# In the order in which a name is looked for.
MODULES = [scipy.fft, np, np.linalg, scipy.special, scipy.ndimage, RANDOM]


def names_for(operations: Iterable[Any]) -> dict[str, Any]:
    """The globals under which Python runs the calls. An operation without a twin is left out."""
    names = vars(np) | {"np": SimpleNamespace(**vars(np) | {"random": RANDOM})}
    for operation in operations:
        spellings = [operation["name"], *operation["aliases"]]
        twins = (getattr(module, name, None) for module in MODULES for name in spellings)
        if twin := next(filter(callable, twins), None):
            names[operation["name"]] = twin
    return names | WRITTEN_OUT


def _on_a_copy(write: Callable[..., None]) -> Callable[..., Any]:
    """In the language, a function that writes in place also gives the changed copy."""

    def changed(x: Any, *args: Any, **options: Any) -> Any:
        copy = x.copy()
        write(copy, *args, **options)
        return copy

    return changed


def _topk(x: Any, k: int) -> tuple[Any, Any]:
    best = np.argpartition(x, -k)[:, -k:]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(x, best, 1)), 1)
    return np.take_along_axis(x, best, 1), best


def _variances_by_group(x: Any, labels: Any, _: str) -> tuple[Any, Any]:
    keys = np.unique(labels)
    return keys, np.stack([x[labels == key].var(0) for key in keys])


def _rolling_means(x: Any, window: int, _: str) -> Any:
    means = scipy.ndimage.uniform_filter1d(x, window, 0, origin=(window - 1) // 2)
    means[: window - 1] = np.nan
    return means


WRITTEN_OUT: dict[str, Any] = {
    **{
        name: _on_a_copy(getattr(np, name))
        for name in ["copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"]
    },
    "fill": _on_a_copy(np.ndarray.fill),
    "eq": np.equal,
    "ne": np.not_equal,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": scipy.special.expit,
    "gelu": lambda x: x * scipy.special.ndtr(x),
    "silu": lambda x: x * scipy.special.expit(x),
    "i0": scipy.special.i0,
    "einsum": partial(np.einsum, optimize=True),
    "topk": _topk,
    "accumulate": lambda x, op: getattr(np, op).accumulate(x),
    "groupby": _variances_by_group,
    "scatter_reduce": lambda x, bins, _, size: np.bincount(bins, x, size).astype(x.dtype),
    "rolling": _rolling_means,
    "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
    "correlate_valid": lambda x, kernel: scipy.signal.correlate(x, kernel, "valid"),
    "convolve_nd": scipy.ndimage.convolve,
    "svds": lambda x, k, seed: scipy.sparse.linalg.svds(x, k, rng=seed),
    "rand": RANDOM.random,
    "randn": RANDOM.standard_normal,
    "randint": RANDOM.integers,
    "random": RANDOM.random,
    "shuffle": RANDOM.permutation,
    "default_rng": np.random.default_rng,
    "as_sparse": scipy.sparse.csr_array,
    "as_dense": lambda x: x.toarray(),
}
