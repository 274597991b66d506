"""Two ways to see a group as a dataset: by fetching slices, or by computing in the server."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from eindb import _arrays, errors
from eindb._array import Array, as_array
from eindb._blocks import block_shape
from eindb._datasets import conventions
from eindb._expression import Part, program_of, spell_index
from eindb._groups import Group, Info, list_groups
from eindb._past import Past
from eindb._session import Session, Snapshot
from eindb._stored import StoredTensor


class Slices(BackendArray):
    """Fetches the part of a tensor that xarray asks for."""

    def __init__(
        self, session: Session, info: Info, past: Past, snapshot: Snapshot | None = None
    ) -> None:
        self.shape = tuple(info["shape"])
        self.dtype = conventions.decoded_dtype(info)
        self._tensor = StoredTensor(session, info["name"], **past)
        self._info = info
        self._snapshot = snapshot  # It lasts while anything refers to it.

    def __deepcopy__(self, memo: object) -> Slices:
        return self

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._fetch)

    def _fetch(self, key: tuple[Any, ...]) -> _arrays.Array:
        # One axis at a time, since xarray's arrays of indices do not pair up as NumPy's do.
        parts: list[Part] = [self._tensor]
        for axis in reversed(range(len(key))):
            parts += spell_index((*[slice(None)] * axis, key[axis]))
        values = conventions.decoded(self._tensor._server.fetch(program_of(parts)), self._info)
        return values.astype(object) if self.dtype == object else values


def read_dataset(
    session: Session, prefix: str, past: Past, drop: Collection[str] = ()
) -> xr.Dataset:
    """A dataset that fetches the slices that are used, all from one commit, until it is closed."""
    past, snapshot = _pinned(session, past)
    group = _require_dataset(list_groups(session, prefix, **past))
    wanted = {name: info for name, info in group.members.items() if name not in drop}
    past = session.without_tag(past)
    return _sliced(session, Group(group.prefix, wanted, group.attrs), past, snapshot)


def open_dataset(session: Session, prefix: str, past: Past) -> xr.Dataset:
    """A dataset of arrays that the server keeps and computes, all from one commit."""
    with ExitStack() as stack:
        # The arrays keep the states that they read, so the snapshot need not outlast this call.
        if not past and session.open_transaction is None:
            past = {"commit": stack.enter_context(Snapshot(session)).commit}
        group = _require_dataset(list_groups(session, prefix, **past))
        past = session.without_tag(past)
        coordinates = conventions.coordinate_names(group)
        data: dict[str, Any] = {}
        for name, info in group.members.items():
            tensor = StoredTensor(session, info["name"], **past)
            # xarray indexes, aligns and groups by labels in local memory.
            if conventions.needs_decoding(info) or (name in coordinates and info["ndim"] <= 1):
                data[name] = conventions.decoded(tensor.numpy(), info)
            else:
                is_bfloat = info["dtype"] == "bfloat16"
                data[name] = as_array(tensor.astype("float32") if is_bfloat else tensor)
    dataset = conventions.dataset_of(group, data)
    for name, values in data.items():
        variable = dataset.variables[name]
        # The writers of files take strings only from local memory, and this has xarray fetch them.
        is_remote_text = isinstance(values, Array) and variable.dtype.kind == "U"
        if is_remote_text and variable.encoding.get("dtype") != "S1":
            variable.encoding["dtype"] = np.dtype(object)
    return dataset


def _pinned(session: Session, past: Past) -> tuple[Past, Snapshot | None]:
    if past:
        return past, None
    if session.open_transaction is not None:
        raise RuntimeError("this reads a snapshot, which would not see the open transaction")
    snapshot = Snapshot(session)
    return {"commit": snapshot.commit}, snapshot


def _require_dataset(groups: dict[str, Group]) -> Group:
    group, *below = groups.values()
    if not group.members and not group.attrs:
        advice = f"; there is one under {below[0].prefix!r}" if below else ""
        raise errors.NotFoundError(f"there is no dataset under {group.prefix!r}{advice}")
    return group


def _sliced(session: Session, group: Group, past: Past, snapshot: Snapshot | None) -> xr.Dataset:
    arrays = {name: Slices(session, info, past, snapshot) for name, info in group.members.items()}
    data = {name: indexing.LazilyIndexedArray(array) for name, array in arrays.items()}
    dataset = conventions.dataset_of(group, data)
    for name, array in arrays.items():
        variable = dataset.variables[name]
        block = block_shape(array.shape, array.dtype.itemsize, group.members[name]["chunks"])
        variable.encoding["preferred_chunks"] = dict(zip(variable.dims, block, strict=True))
    dataset.set_close(snapshot.close if snapshot else None)
    return dataset
