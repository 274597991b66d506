"""Dask arrays that read from a server, and write to one. Dask does all of the scheduling."""

from __future__ import annotations

import bisect
import itertools
import math
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import dask.array
import dask.callbacks
import numpy as np

from eindb import errors
from eindb._arrays import Array, Values
from eindb._blocks import Region, block_shape
from eindb._dtypes import STRING_BYTES, dtype_name, numpy_dtype
from eindb._expression import Expression, execute, index_text, spell_call
from eindb._names import tensor_path
from eindb._program import Program
from eindb._progress import Progress
from eindb._session import Session, Snapshot
from eindb._warnings import warn

_dask_array: Any = dask.array  # Its annotations do not allow for array-like objects.

CATCHING_UP_SECONDS = 10


@dataclass(frozen=True)
class _Source:
    """What a task reads from. `program` ends in a name, so an index can follow it."""

    session: Session
    snapshot: Snapshot
    program: Program
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    followers: Sequence[Session]
    chunk_ends: Sequence[Sequence[int]]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, key: Any) -> Array:
        part = self.program.followed_by(index_text(key))
        return self._fetch(part, key).astype(self.dtype, copy=False)

    def _fetch(self, part: Program, key: Any) -> Array:
        commit = self.snapshot.commit
        if self.followers:
            follower = self.followers[self._diagonal(key) % len(self.followers)]
            # It may be gone, busy, or restarted and without the snapshot. If the fault lies with
            # the program, the leader fails in the same way.
            with suppress(errors.Error):
                return follower.fetch(part, commit=commit)
        return self.session.fetch(part, commit=commit)

    def _diagonal(self, key: Any) -> int:
        """The sum of a chunk's positions, which differs between neighbours along any axis."""
        items = key if isinstance(key, tuple) else (key,)
        starts = ((item.start if isinstance(item, slice) else item) or 0 for item in items)
        return sum(map(bisect.bisect, self.chunk_ends, starts))


@dataclass(frozen=True)
class _Target:
    """What a task writes to. Writing a chunk twice is harmless, so Dask may rerun any task."""

    session: Session
    txn: str
    name: str

    def __setitem__(self, key: Any, chunk: Any) -> None:
        body = Values.of(chunk).body()
        self.session.call(
            "PATCH", tensor_path(self.name), body, slice=index_text(key), txn=self.txn
        )


def _term_with(server: Session, commit: int) -> str | None:
    """Waits for `commit`. Servers that give the same term have the same history up to it."""
    with server.stream(Program("0", {}), min_commit=commit, timeout=CATCHING_UP_SECONDS) as reply:
        reply.read_all()
        return reply.headers["Eindb-Term"]


def _caught_up(session: Session, urls: Sequence[str], commit: int) -> list[Session]:
    term = _term_with(session, commit) if urls else None
    followers = []
    for url in urls:
        follower = session.at(url)
        try:
            if _term_with(follower, commit) == term:
                followers.append(follower)
                continue
            reason = f"its history is not that of {session.url}"
        except (errors.UnreachableError, errors.QueryTimeoutError) as error:
            reason = str(error)
        warn(errors.ServerWarning(f"the follower {url} is left out: {reason}"))
    return followers


def to_dask(session: Session, program: Program, chunks: Any, urls: Sequence[str]) -> Any:
    if session.open_transaction is not None:
        raise RuntimeError(
            "to_dask reads a snapshot, which would not see the open transaction; call it before "
            "the transaction starts"
        )
    snapshot = Snapshot(session)
    try:
        dtype, shape = session.evaluate(program.followed_by(".schema"), commit=snapshot.commit)
        # A context's arrays are only on the leader.
        followers = [] if program.slots else _caught_up(session, urls, snapshot.commit)
    except BaseException:
        snapshot.close()
        raise
    if dtype == "string":
        # Chunks differ in their longest strings, and Dask can choose no chunks for objects.
        element, stand_in = np.dtype(object), np.dtype(f"S{STRING_BYTES}")
    else:
        element = stand_in = numpy_dtype(dtype)
    chunks = _dask_array.core.normalize_chunks(chunks, tuple(shape), dtype=stand_in)
    ends = [list(itertools.accumulate(lengths)) for lengths in chunks]
    source = _Source(session, snapshot, program, tuple(shape), element, followers, ends)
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

    dtype = "string" if array.dtype == object else dtype_name(array.dtype)
    zeros = Expression(spell_call(constructors[layout], [array.shape, dtype], {}))
    with session.joined_transaction(message) as txn:
        execute(session, spell_call("save", [name, zeros], settings))
        _dask_array.store(array, _Target(session, txn, name), lock=False)


def store(
    session: Session, txn: str, writes: Sequence[tuple[str, Any, Region]], progress: Progress
) -> None:
    """Writes each array into a region of the tensor that has its name."""
    writes = [(name, array, region) for name, array, region in writes if array.size]
    arrays = [_in_whole_tiles(session, name, array) for name, array, _ in writes]
    targets = [_Target(session, txn, name) for name, _, _ in writes]
    total = sum(array.nbytes for array in arrays)

    def count(key: object, result: object, graph: Any, state: object, worker: object) -> None:
        progress.advance(total // len(graph))

    callbacks: Any = dask.callbacks
    with callbacks.Callback(posttask=count):
        places = [region or None for _, _, region in writes]
        _dask_array.store(arrays, targets, regions=places, lock=False)


def _in_whole_tiles(session: Session, name: str, array: Any) -> Any:
    """Thin chunks across a tile would each have the server write that tile again."""
    tile = session.call("GET", tensor_path(name, "/info"))["chunks"]
    if all(
        own >= min(side, n) for own, side, n in zip(array.chunksize, tile, array.shape, strict=True)
    ):
        return array
    around = [math.ceil(own / side) * side for own, side in zip(array.chunksize, tile, strict=True)]
    return array.rechunk(block_shape(around, array.dtype.itemsize, tile))
