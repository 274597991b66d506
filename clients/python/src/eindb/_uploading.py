"""Stores arrays of any size in bounded memory, wherever their values are."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eindb._array import as_array
from eindb._arrays import Array, Values, npy_body
from eindb._blocks import Region, Shape, block_shape, is_run, regions
from eindb._dtypes import STRING_BYTES, dtype_name
from eindb._expression import Expression, execute, index_text, spell_call, spell_index
from eindb._http import Body
from eindb._libraries import is_dask
from eindb._masks import unmasked_array
from eindb._names import tensor_path
from eindb._progress import Progress
from eindb._session import Session
from eindb._stored import StoredTensor
from eindb._storing import body_of, is_on
from eindb._tensor import Tensor


@dataclass(frozen=True)
class Upload:
    name: str
    source: Any
    """A tensor, a Dask array, or anything that has a `shape` and a `dtype` and can be sliced."""
    settings: Mapping[str, object] = field(default_factory=dict)
    chunk: Sequence[int] | None = None
    """The extents in which the source is cheapest to read."""
    append_axis: int | None = None
    """Without one, the tensor is replaced. Only along axis 0 is a missing tensor created."""

    @property
    def shape(self) -> Shape:
        return tuple(self.source.shape)

    @property
    def has_fixed_width(self) -> bool:
        return isinstance(self.source.dtype, np.dtype) and self.source.dtype.kind in "biufcmM"

    @property
    def item_size(self) -> int:
        size: int = getattr(self.source.dtype, "itemsize", 0)
        return size if self.has_fixed_width else max(4 * size, STRING_BYTES)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.item_size

    def values_of(self, part: Any) -> Values:
        try:
            return Values.of(part)
        except (TypeError, UnicodeError) as error:
            raise TypeError(f"{self.name!r} cannot be stored: {error}") from None


def upload_all(session: Session, uploads: Sequence[Upload]) -> None:
    """Writes in one commit, or in the open transaction."""
    with session.joined_transaction(None) as txn:
        # A lazy tensor may read what an earlier upload replaces.
        uploads = [
            replace(each, source=as_array(each.source, session))
            if is_on(session, each.source)
            else each
            for each in uploads
        ]
        with Progress("storing", sum(each.nbytes for each in uploads)) as progress:
            for each in uploads:
                if is_on(session, each.source):
                    _compute(session, each)
                    progress.advance(each.nbytes)
                elif isinstance(each.source, Tensor) and each.append_axis is None:
                    _copy(session, each)
                    progress.advance(each.nbytes)
                elif not is_dask(each.source):
                    _send(session, each, progress)
            if chunked := [each for each in uploads if is_dask(each.source)]:
                from eindb import _dask

                # Together, so that what the arrays share is computed once.
                writes = [(each.name, each.source, _make_room(session, each)) for each in chunked]
                _dask.store(session, txn, writes, progress)


def _write(session: Session, upload: Upload, values: Expression) -> Any:
    """Stores what the server can compute, and gives the tensor's info."""
    if upload.append_axis:
        both = [StoredTensor(session, upload.name), values]
        values = Expression(spell_call("concatenate", [both, upload.append_axis], {}))
    verb = "append" if upload.append_axis == 0 else "save"
    return execute(session, spell_call(verb, [upload.name, values], upload.settings))


def _compute(session: Session, upload: Upload) -> None:
    if not upload.append_axis:
        _write(session, upload, upload.source)
        return
    # Concatenating would change the dtype, whereas a write converts, and refuses to lose anything.
    target = [*StoredTensor(session, upload.name)._parts, *spell_index(_make_room(session, upload))]
    execute(session, [*target, " = ", upload.source])


def _copy(session: Session, upload: Upload) -> None:
    """Streams a tensor from another server, with its layout and its dtype."""
    with body_of(upload.source) as (body, dtype):
        session.call("PUT", tensor_path(upload.name), body, dtype=dtype, **upload.settings)


def _make_room(session: Session, upload: Upload) -> Region:
    """Stores zeros where the values will go, and says where that is."""
    if upload.append_axis is not None and session.has(upload.name):
        dtype = StoredTensor(session, upload.name).schema[0]
    elif upload.has_fixed_width:
        dtype = dtype_name(upload.source.dtype)
    else:
        dtype = upload.values_of(upload.source[(slice(1),) * len(upload.shape)]).dtype
    info = _write(session, upload, Expression(spell_call("zeros", [upload.shape, dtype], {})))
    return tuple(slice(end - n, end) for n, end in zip(upload.shape, info["shape"], strict=True))


def _send(session: Session, upload: Upload, progress: Progress) -> None:
    shape = upload.shape
    block = block_shape(shape, upload.item_size, upload.chunk)

    def blocks() -> Iterator[Array]:
        for region in regions(shape, block):
            yield (values := unmasked_array(upload.source[region]))
            progress.advance(values.size * upload.item_size)

    is_small = all(step >= extent for step, extent in zip(block, shape, strict=True))
    if not upload.append_axis and (is_small or 0 in shape):
        _send_whole(session, upload, upload.values_of(upload.source[...]).body())
        progress.advance(upload.nbytes)
    elif not upload.append_axis and upload.has_fixed_width and is_run(shape, block):
        _send_whole(session, upload, npy_body(upload.source.dtype, shape, blocks))
    else:
        room = _make_room(session, upload)
        for region, values in zip(regions(shape, block), blocks(), strict=True):
            place = tuple(
                slice(origin.start + part.start, origin.start + part.stop)
                for origin, part in zip(room, region, strict=True)
            )
            body = upload.values_of(values).body()
            session.call("PATCH", tensor_path(upload.name), body, slice=index_text(place))


def _send_whole(session: Session, upload: Upload, body: Body) -> None:
    method, rest = ("PUT", "") if upload.append_axis is None else ("POST", "/append")
    session.call(method, tensor_path(upload.name, rest), body, **upload.settings)
