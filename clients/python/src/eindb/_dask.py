"""Dask arrays that read from a server, and write to one. Dask does all of the scheduling."""

from __future__ import annotations

import math
import uuid
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import dask.array
import numpy as np

from eindb._arrays import Array, Values
from eindb._dtypes import dtype_name, numpy_dtype
from eindb._expression import Expression, program_of, spell_call, spell_index
from eindb._names import tensor_path
from eindb._program import Program
from eindb._session import Session, Snapshot

_dask_array: Any = dask.array  # Its annotations do not allow for array-like objects.


def _index_text(key: Any) -> str:
    return program_of(spell_index(key)).text


@dataclass(frozen=True)
class _Source:
    """What a task reads from. `program` ends in a name, so an index can follow it."""

    session: Session
    snapshot: Snapshot
    program: Program
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, key: Any) -> Array:
        part = self.program.followed_by(_index_text(key))
        return self.session.fetch(part, commit=self.snapshot.commit)


@dataclass(frozen=True)
class _Target:
    """What a task writes to. Writing a chunk twice is harmless, so Dask may rerun any task."""

    session: Session
    txn: str
    name: str

    def __setitem__(self, key: Any, chunk: Any) -> None:
        body = Values.of(chunk).body()
        self.session.call(
            "PATCH", tensor_path(self.name), body, slice=_index_text(key), txn=self.txn
        )


def to_dask(session: Session, program: Program, chunks: Any) -> Any:
    if session.open_transaction is not None:
        raise RuntimeError(
            "to_dask reads a snapshot, which would not see the open transaction; call it before "
            "the transaction starts"
        )
    snapshot = Snapshot(session)
    try:
        dtype, shape = session.evaluate(program.followed_by(".schema"), commit=snapshot.commit)
    except BaseException:
        snapshot.close()
        raise
    source = _Source(session, snapshot, program, tuple(shape), numpy_dtype(dtype))
    return _dask_array.from_array(
        source,
        chunks=chunks,
        name=f"eindb-{uuid.uuid4().hex}",
        fancy=False,
        meta=np.empty((0,) * source.ndim, source.dtype),
    )


def from_dask(
    session: Session,
    name: str,
    array: Any,
    *,
    layout: str,
    settings: Mapping[str, object],
    message: str | None,
) -> None:
    constructors = {"dense": "Dense.zeros", "sparse": "Sparse.zeros"}
    if layout not in constructors:
        raise ValueError(f"a layout is dense or sparse, not {layout!r}")
    if any(map(math.isnan, array.shape)):
        raise ValueError("the array's shape is unknown; call its compute_chunk_sizes() first")

    zeros = Expression(spell_call(constructors[layout], [array.shape, dtype_name(array.dtype)], {}))
    joined = session.open_transaction
    with nullcontext(joined) if joined else session.transaction(message) as txn:
        session.evaluate(program_of(spell_call("save", [name, zeros], settings)), writes=True)
        _dask_array.store(array, _Target(session, txn, name), lock=False)
