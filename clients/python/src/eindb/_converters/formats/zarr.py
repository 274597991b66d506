"""Zarr 2 and 3, in a folder or a zip archive, through zarr."""

from __future__ import annotations

import posixpath
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from xarray.backends.zarr import FillValueCoder

from eindb import _attrs
from eindb._blocks import block_shape
from eindb._converters.encoding import encoded
from eindb._converters.report import Report, exporting
from eindb._converters.tree import Member, Node

_zarr: Any = zarr  # Its annotations want literals where this has variables.

# Where xarray keeps the names of axes in version 2.
_DIMS = "_ARRAY_DIMENSIONS"
_METADATA = ("zarr.json", ".zgroup", ".zarray")
# An exported chunk is this many times smaller than a block.
_CHUNKS_PER_BLOCK = 8


@contextmanager
def read(path: Path, report: Report) -> Iterator[Node]:
    if path.is_dir():
        store, root = _zarr.storage.LocalStore(path, read_only=True), ""
        if not any((path / name).exists() for name in _METADATA):
            raise ValueError("a folder is read only as a Zarr store, and this one has no metadata")
    else:
        store, root = _zarr.storage.ZipStore(path, mode="r"), _root_in(path)
    with closing(store):
        top = _zarr.open(store, path=root, mode="r")
        if isinstance(top, zarr.Array):
            name = path.name.partition(".")[0] or "data"
            yield Node(members={name: replace(_member(top), notes={"root": True})})
        else:
            # Consolidated metadata may be out of date.
            yield _node(_zarr.open_group(store, path=root, mode="r", use_consolidated=False))


def _root_in(archive_path: Path) -> str:
    """An archive may hold the store's folder, and not only what is in it."""
    with zipfile.ZipFile(archive_path) as archive:
        found = [name for name in archive.namelist() if posixpath.basename(name) in _METADATA]
    return min(map(posixpath.dirname, found), key=len, default="")


def _node(group: Any) -> Node:
    node = Node(dict(group.attrs))
    for name, child in sorted(group.members(), key=lambda pair: pair[0]):
        if isinstance(child, zarr.Array):
            node.members[name] = _member(child)
        else:
            node.groups[name] = _node(child)
    return node


def _member(array: Any) -> Member:
    attrs = dict(array.attrs)
    if array.metadata.zarr_format == 2:
        dims = attrs.pop(_DIMS, None)
        # Only to xarray does it mean a missing value. Other writers leave it at zero.
        if dims is not None and array.fill_value is not None and array.dtype.kind in "iufc":
            attrs["_FillValue"] = array.fill_value
    else:
        dims = array.metadata.dimension_names
        if array.dtype.kind in "fc" and isinstance(attrs.get("_FillValue"), str | list):
            attrs["_FillValue"] = FillValueCoder.decode(attrs["_FillValue"], array.dtype)
    named = tuple(dims) if dims is not None and None not in dims else None
    return Member(array.shape, array.dtype, array.__getitem__, attrs, named, array.chunks)


def write(tree: Node, path: Path, report: Report, version: int = 3, zipped: bool = False) -> None:
    tree = encoded(tree, report)
    store = _zarr.storage.ZipStore(path, mode="x") if zipped else _zarr.storage.LocalStore(path)
    with closing(store), warnings.catch_warnings():
        # That version 3 has no standard yet for consolidated metadata, or for some dtypes.
        warnings.filterwarnings("ignore", message=".*(specification|not part in the Zarr).*")
        only = list(tree.members.values()) if not tree.groups and not tree.attrs else []
        if len(only) == 1 and only[0].notes.get("root"):
            _write_array(only[0], store, "", version)
            return
        for place, node in tree.walk():
            attrs = _plain(node.attrs)
            _zarr.create_group(store, path=place, zarr_format=version, attributes=attrs)
            is_labelled = any(member.dims is not None for member in node.members.values())
            for name, member in node.members.items():
                if is_labelled and not member.dims:  # xarray reads a group only if all have them.
                    dims = tuple(f"{name}_dim_{axis}" for axis in range(member.ndim))
                    member = replace(member, dims=dims)
                with exporting(place + name):
                    _check_name(name)
                    _write_array(member, store, place + name, version)
            for name in node.groups:
                with exporting(place + name):
                    _check_name(name)
        if not zipped:  # An archive cannot replace the metadata that it has.
            _zarr.consolidate_metadata(store, zarr_format=version)


def _check_name(name: str) -> None:
    if (
        not name.strip(".")
        or {"/", "\\"} & {*name}
        or name in (*_METADATA, ".zattrs", ".zmetadata")
    ):
        raise ValueError("Zarr does not allow its name")


def _write_array(member: Member, store: Any, path: str, version: int) -> None:
    attrs, options = dict(member.attrs), {}
    # xarray has a place for it in each version.
    is_masked = member.dtype.kind in "iufc" and member.dims is not None and "_FillValue" in attrs
    fill = np.ravel(attrs.pop("_FillValue"))[0] if is_masked else None
    if version == 2:
        options["fill_value"] = fill
        attrs |= {} if member.dims is None else {_DIMS: list(member.dims)}
    else:
        options["dimension_names"] = member.dims
        if fill is not None:
            attrs["_FillValue"] = FillValueCoder.encode(fill, member.dtype)
    chunk = block_shape(member.shape, member.item_size * _CHUNKS_PER_BLOCK, member.chunk)
    array = _zarr.create_array(
        store,
        name=path or None,
        shape=member.shape,
        dtype=str if member.dtype == object else member.dtype,
        chunks=chunk,
        zarr_format=version,
        attributes=_plain(attrs),
        # Without a fill value, a chunk that is left out would have no values.
        config={"write_empty_chunks": version == 2},
        **options,
    )
    replace(member, chunk=chunk).copy_to(array)


def _plain(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """Zarr's JSON has NaN and null, which that of a tensor's attrs lacks."""

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufOTU":
            value = value.tolist()
        if isinstance(value, Mapping):
            return _plain(value)
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        if value is None or isinstance(value, str | int | float):
            return value
        return _attrs.to_json({"value": value})["value"]

    return {name: plain(value) for name, value in attrs.items()}
