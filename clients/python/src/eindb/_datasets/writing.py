"""Stores a dataset in a group, or appends to the one that is there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from eindb import _attrs, errors
from eindb._arrays import Values
from eindb._blocks import block_shape, regions
from eindb._datasets import conventions
from eindb._datasets.conventions import Member, dims_of
from eindb._dtypes import numpy_dtype
from eindb._groups import Group, Info, describe, describe_group, list_groups
from eindb._libraries import is_dask
from eindb._session import Session
from eindb._stored import StoredTensor
from eindb._storing import Chunks, rank_of, settings_of
from eindb._tensor import Tensor
from eindb._uploading import Upload, upload_all


def put_dataset(
    session: Session,
    prefix: str,
    given: xr.Dataset | xr.DataArray,
    *,
    append_dim: str | None = None,
    chunks: Chunks | Mapping[str, int] = None,
    chain: str | None = None,
    compression: str | None = None,
    message: str | None = None,
) -> list[str]:
    """Writes in one commit, or in the open transaction, which is how several groups share one.

    Returns the names of the variables' tensors.
    """
    dataset = conventions.as_dataset(given)
    members = conventions.members_of(dataset)
    names = list(members)
    if append_dim is not None and append_dim not in dataset.dims:
        raise ValueError(f"append_dim is {append_dim!r}, but the dimensions are {[*dataset.dims]}")
    _check_chunks(chunks, dataset)

    with session.joined_transaction(message):
        group = list_groups(session, prefix)[""]
        staying = {name: info for name, info in group.members.items() if name not in members}
        kept_attrs = group.attrs if staying or append_dim else {}
        group_attrs = conventions.group_attrs_of(dataset, kept_attrs)
        if append_dim is not None and group.members:
            members = _appended(session, group, members, append_dim)
        _check_beside(session, group, staying, members)

        uploads = []
        # The server warns of a variable that meets an old coordinate, so the new ones go first.
        for name in sorted(members, key=lambda name: name not in dataset.dims):
            old, variable = group.members.get(name), members[name].variable
            axis = variable.dims.index(append_dim) if append_dim in variable.dims else None
            is_growing = old is not None and axis is not None
            tiles = None if is_growing else _chunks_for(variable, chunks, old)
            settings = settings_of(chain, tiles, compression)
            # An append that creates its tensor plans the tiles for the rows to come.
            axis = axis if is_growing or axis == 0 else None
            uploads.append(_upload(group.prefix + name, variable, settings, axis))
        upload_all(session, uploads)
        for name, member in members.items():
            describe(session, group.prefix + name, member.attrs, [*map(str, member.variable.dims)])
        describe_group(session, group, group_attrs)
    return [group.prefix + name for name in names]


def _upload(
    name: str, variable: xr.Variable, settings: Mapping[str, object], axis: int | None
) -> Upload:
    data = variable._data  # The public `data` would load all of a variable that is in a file.
    source = data if is_dask(data) or isinstance(data, Tensor) else variable
    preferred = variable.encoding.get("preferred_chunks") or {}
    chunk = [int(np.max(preferred.get(dim, 1))) for dim in variable.dims]
    return Upload(name, source, settings, chunk, axis)


def _check_chunks(chunks: Chunks | Mapping[str, int], dataset: xr.Dataset) -> None:
    if isinstance(chunks, Mapping):
        if unknown := chunks.keys() - dataset.dims:
            raise ValueError(f"chunks names {[*unknown]}, but the dimensions are {[*dataset.dims]}")
    elif (rank := rank_of(chunks)) and all(v.ndim != rank for v in dataset.variables.values()):
        raise ValueError(f"chunks has {rank} extents, but no variable has that many axes")


def _chunks_for(
    variable: xr.Variable, chunks: Chunks | Mapping[str, int], old: Info | None
) -> Chunks:
    if isinstance(chunks, Mapping):
        if variable.ndim > 1 and chunks.keys() <= {*variable.dims}:
            return [chunks.get(str(dim), -1) for dim in variable.dims]
    elif chunks is not None and rank_of(chunks) in (None, variable.ndim):
        return chunks
    keeps_its_own = old is not None and tuple(old["shape"]) == variable.shape
    return "auto" if variable.ndim >= 3 and not keeps_its_own else None


def _check_beside(
    session: Session, group: Group, staying: Mapping[str, Info], members: Mapping[str, Member]
) -> None:
    """The tensors that stay must keep the sizes and the labels of their axes."""
    sizes = {dim: n for member in members.values() for dim, n in member.variable.sizes.items()}
    users = {}
    for name, info in staying.items():
        for dim, size in zip(dims_of(name, info), info["shape"], strict=True):
            users[dim] = info["name"]
            if sizes.get(dim, size) != size:
                raise errors.ShapeMismatchError(
                    f"{dim!r} has {sizes[dim]} elements here, but {size} in {info['name']!r}, "
                    "which would stay beside it; drop that first, or use another prefix"
                )
    for dim in users.keys() & members.keys() & group.members.keys():
        if not _agrees(session, group.members[dim], members[dim]):
            raise errors.BadRequestError(
                f"the coordinate {dim!r} differs from the stored one, which also labels "
                f"{users[dim]!r}; drop that first, or use another prefix"
            )


def _appended(
    session: Session, group: Group, members: Mapping[str, Member], dim: str
) -> dict[str, Member]:
    """Checks that the members continue the group, and gives those that are to be written."""
    stored = {name for name, info in group.members.items() if dim in dims_of(name, info)}
    given = {name for name, member in members.items() if dim in member.variable.dims}
    if stored != given:
        raise errors.BadRequestError(
            f"an append along {dim!r} needs the same variables with that dimension, but "
            f"{group.prefix!r} has {sorted(stored)}, and the new dataset {sorted(given)}"
        )
    written = {}
    for name, member in members.items():
        if (info := group.members.get(name)) is None:
            written[name] = member
        elif name in given:
            written[name] = _continuing(name, info, member, dim)
        elif not _agrees(session, info, member):
            raise errors.BadRequestError(
                f"{name!r} differs from the stored {info['name']!r}, and an append along {dim!r} "
                "cannot change it"
            )
    return written


def _continuing(name: str, info: Info, member: Member, dim: str) -> Member:
    """With its axes in the stored order, and the attrs that suit the old and the new values."""
    variable, dims = member.variable, dims_of(name, info)
    sizes = dict(zip(dims, info["shape"], strict=True))
    if {**variable.sizes, dim: 0} != {**sizes, dim: 0}:
        raise errors.ShapeMismatchError(
            f"{name!r} has the sizes {dict(variable.sizes)}, which do not continue {sizes}"
        )
    notes, new_notes = _attrs.notes_of(info["attrs"]), _attrs.notes_of(member.attrs)
    old_kind = _kind_of(numpy_dtype(info["dtype"]), notes)
    if variable.size and (kind := _kind_of(variable.dtype, new_notes)) != old_kind:
        raise errors.TensorTypeError(f"{name!r} holds {kind}, but was stored as {old_kind}")
    for key in ("units", "calendar", "scale_factor", "add_offset"):
        old, new = info["attrs"].get(key), member.attrs.get(key)
        if old != new and None not in (old, new):
            raise errors.BadRequestError(
                f"{name!r} has the {key} {new!r}, but was stored in {old!r}"
            )

    # The old packing may not hold the new values.
    encoding, new_encoding = notes.get("encoding", {}), new_notes.get("encoding", {})
    if any(encoding.get(key) != new_encoding.get(key) for key in conventions.PACKING):
        kept = {k: v for k, v in _attrs.from_json(encoding).items() if k not in conventions.PACKING}
        notes = notes | {"encoding": _attrs.to_json(kept)}
    if (old := notes.get("bytes")) and (new := new_notes.get("bytes")):
        if old["encoding"] != new["encoding"]:
            raw = np.char.encode(Values.of(variable).data, new["encoding"])
            variable = xr.Variable(variable.dims, np.char.decode(raw, old["encoding"]))
        notes = notes | {
            "bytes": old | {"dtype": str(np.promote_types(old["dtype"], new["dtype"]))}
        }
    attrs = _attrs.to_json(_attrs.from_json(info["attrs"]), notes)
    return replace(member, variable=_transposed(variable, dims), attrs=attrs)


def _kind_of(dtype: Any, notes: Mapping[str, Any]) -> str:
    """A write would take an integer for a count of time, and text for bytes."""
    if "cftime" in notes or "bytes" in notes:
        return "cftime's dates" if "cftime" in notes else "bytes"
    kinds = {"M": "dates", "m": "durations"} | dict.fromkeys("OTU", "text")
    return kinds.get(dtype.kind, "numbers")


def _transposed(variable: xr.Variable, dims: Iterable[str]) -> xr.Variable:
    return variable if variable.dims == tuple(dims) else variable.transpose(*dims)


def _agrees(session: Session, info: Info, member: Member) -> bool:
    """Whether a stored tensor has the member's axes and values."""
    dims = dims_of(info["name"].rpartition("/")[2], info)
    if member.variable.sizes != dict(zip(dims, info["shape"], strict=True)):
        return False
    if info["attrs"].get("calendar") != member.attrs.get("calendar"):
        return False
    variable, stored = _transposed(member.variable, dims), StoredTensor(session, info["name"])
    if isinstance(data := variable._data, Tensor) and data.device == stored.device:
        return bool(((data == stored) | ((data != data) & (stored != stored))).all())
    return all(
        xr.DataArray(stored[region].numpy()).equals(
            xr.DataArray(Values.of(variable[region].values).data)
        )
        for region in regions(variable.shape, block_shape(variable.shape, variable.dtype.itemsize))
    )
