"""Sparse tensors on their way to and from a server, in the binary coordinate form."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tests.harness import Client
from tests.samples import npz


def to_npz(shape: Sequence[int], coords: ArrayLike, data: ArrayLike) -> bytes:
    """`coords` is [ndim, nnz], in any order."""
    return npz(shape=np.array(shape, np.int64), coords=coords, data=data)


def put_sparse(db: Client, name: str, dense: NDArray[Any]) -> None:
    db.put(name, to_npz(dense.shape, np.argwhere(dense).T, dense[dense != 0]), format="npz")


def entries_of(db: Client, program: str) -> tuple[tuple[int, ...], NDArray[Any], NDArray[Any]]:
    """The shape, coords and data of a sparse reply, which must be in order and without zeros."""
    reply = db.query(program, format="npz").array()
    coords, data = reply["coords"], reply["data"]
    assert (data != 0).all(), f"{program} lists a zero"
    steps = np.diff(coords.astype(np.int64), axis=1)
    first_steps = np.take_along_axis(steps, (steps != 0).argmax(0, keepdims=True), 0)
    assert (first_steps > 0).all(), f"{program} is out of order"
    return tuple(reply["shape"].tolist()), coords, data


def evaluate_sparse(db: Client, program: str) -> NDArray[Any]:
    """A sparse reply with its zeros filled in."""
    shape, coords, data = entries_of(db, program)
    dense = np.zeros(shape, data.dtype)
    dense[tuple(coords)] = data
    return dense
