"""HDF5, through h5py. Nothing outside the file itself is ever opened."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from eindb import _attrs
from eindb._converters import records
from eindb._converters.encoding import encoded, encoding_of
from eindb._converters.report import Report, exporting
from eindb._converters.table import format_to_read
from eindb._converters.tree import Member, Node

# These are how HDF5 and NetCDF keep the names of axes.
_BOOKKEEPING = {"DIMENSION_LABELS", "DIMENSION_LIST", "REFERENCE_LIST"} | {
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
    "_nc3_strict",
}
_BARE_DIMENSION = b"This is a netCDF dimension but not a netCDF variable"
_MOST_SOFT_LINKS = 16


class _NotFollowed(Exception):
    """Says why a link leads to nothing that is read."""


def open_file(path: Path, mode: str = "r", **options: Any) -> Any:
    # Whole chunks are read and written, and each open dataset would have a cache of its own.
    return h5py.File(path, mode, rdcc_nbytes=0, **options)


@contextmanager
def read(path: Path, report: Report) -> Iterator[Node]:
    with open_file(path) as file:
        if "_NCProperties" not in file.attrs:
            yield _node(file, "", {file.id: ""}, report)
            return
    netcdf = format_to_read(path, "netcdf")
    assert netcdf is not None
    with netcdf.load().read(path, report) as tree:
        yield tree


def require_self_contained(group: Any, path: str = "", above: tuple[Any, ...] = ()) -> None:
    """For libraries that would follow every link."""
    for name in group:
        try:
            target = _follow(group, name)
        except _NotFollowed as reason:
            raise ValueError(f"{path + _text(name)!r} is refused: {reason}") from None
        if isinstance(target, h5py.Group):
            if target.id in (*above, group.id):
                raise ValueError(f"{path + _text(name)!r} is a link to a group that holds it")
            require_self_contained(target, f"{path}{_text(name)}/", (*above, group.id))


def _text(name: str | bytes) -> str:
    """h5py gives bytes for a name that is not UTF-8."""
    return name if isinstance(name, str) else name.decode(errors="surrogateescape")


def _raw(name: str | bytes) -> bytes:
    return name if isinstance(name, bytes) else name.encode(errors="surrogateescape")


def _follow(group: Any, path: str | bytes, depth: int = 0) -> Any:
    """One link at a time, since HDF5 itself would open other files on the way."""
    if depth > _MOST_SOFT_LINKS:
        raise _NotFollowed("its links go round in a circle")
    target = group.file if _raw(path).startswith(b"/") else group
    for name in (name for name in _raw(path).split(b"/") if name not in (b"", b".")):
        if not isinstance(target, h5py.Group) or not target.id.links.exists(name):
            raise _NotFollowed(f"it is a link to {_text(path)!r}, which does not exist")
        kind = target.id.links.get_info(name).type
        if kind == h5py.h5l.TYPE_HARD:
            target = target[name]
        elif kind == h5py.h5l.TYPE_SOFT:
            target = _follow(target, target.id.links.get_val(name), depth + 1)
        else:
            other = _text(target.id.links.get_val(name)[0])
            raise _NotFollowed(f"it is a link to another file, {other!r}")
    if isinstance(target, h5py.Dataset):
        if target.external:
            raise _NotFollowed(f"its values are in another file, {target.external[0][0]!r}")
        for source in target.virtual_sources() if target.is_virtual else ():
            if source.file_name != ".":
                raise _NotFollowed(f"its values are in another file, {source.file_name!r}")
            _follow(target.file, source.dset_name, depth + 1)
    return target


def _node(group: Any, path: str, seen: dict[Any, str], report: Report) -> Node:
    """A dataset is stored under each of its names, but a group under only one."""
    node = Node(_attrs_of(group, path, report))
    for link in group:
        name = _text(link)
        try:
            target = _follow(group, link)
        except _NotFollowed as reason:
            report.leave_out(path + name, reason)
            continue
        if isinstance(target, h5py.Dataset):
            if (member := _member(target, path + name, report)) is not None:
                node.members[name] = member
        elif not isinstance(target, h5py.Group):
            report.leave_out(path + name, "it is a named type, and has no values")
        elif target.id in seen or group.id.links.get_info(_raw(link)).type != h5py.h5l.TYPE_HARD:
            other = seen.get(target.id, _text(target.name).lstrip("/"))
            report.leave_out(path + name, f"it is another name for the group {other or '/'!r}")
        else:
            seen[target.id] = path + name
            node.groups[name] = _node(target, f"{path}{name}/", seen, report)
    return node


def _member(dataset: Any, path: str, report: Report) -> Member | None:
    try:
        dtype = dataset.dtype
    except (TypeError, ValueError) as error:
        report.leave_out(path, f"NumPy lacks its type ({error})")
        return None
    if dataset.shape is None:
        report.leave_out(path, "it has neither a shape nor values")
        return None
    attrs = _attrs_of(dataset, path, report)
    notes: dict[str, Any] = {}
    if dataset.is_scale:
        del attrs["CLASS"]
        title = attrs.pop("NAME", b"")
        if title.startswith(_BARE_DIMENSION):
            return None
        notes["scale"] = _text(title) != posixpath.basename(path) and _text(title)
    if dataset.compression == "gzip":
        notes["encoding"] = {"zlib": True, "complevel": dataset.compression_opts}
        notes["encoding"]["shuffle"] = dataset.shuffle
    if labels := h5py.check_enum_dtype(dtype):
        notes["enum"] = labels

    # An element may be an array itself.
    rank, inner = dataset.ndim, dtype.shape
    return Member(
        (*dataset.shape, *inner),
        dtype.base,
        lambda region: dataset[region[:rank]][(..., *region[rank:])] if inner else dataset[region],
        attrs,
        _dims_of(dataset, posixpath.basename(path), len(inner)),
        dataset.chunks and (*dataset.chunks, *inner),
        {key: note for key, note in notes.items() if note},
    )


def _dims_of(dataset: Any, name: str, unnamed: int) -> tuple[str, ...] | None:
    """An axis is named by its scale or its label."""
    if dataset.is_scale and dataset.ndim == 1 and not unnamed:
        return (name,)
    dims = [
        _text(posixpath.basename(axis[0].name)) if len(axis) else axis.label
        for axis in dataset.dims
    ]
    padded = enumerate([*dims, *[""] * unnamed])
    return tuple(dim or f"{name}_dim_{axis}" for axis, dim in padded) if any(dims) else None


def _attrs_of(holder: Any, path: str, report: Report) -> dict[str, Any]:
    attrs = {}
    for name in (name for name in holder.attrs if name not in _BOOKKEEPING):
        try:
            value = holder.attrs[name]
        except (OSError, TypeError) as error:
            report.leave_out_attr(path, _text(name), error)
            continue
        attrs[_text(name)] = None if isinstance(value, h5py.Empty) else value
    return attrs


def write(tree: Node, path: Path, report: Report) -> None:
    # Before version 1.8, an attribute had at most 64 KiB.
    with open_file(path, "x", libver=("v108", "v110")) as file:
        _write_group(encoded(tree, report), file, "", report)


def _write_group(node: Node, group: Any, path: str, report: Report) -> None:
    _write_attrs(node.attrs, group, path, report)
    members = {}
    for name, child in node.children().items():
        with exporting(path + name):
            if not name or name == "." or "/" in name:
                raise ValueError("HDF5 does not allow its name")
            if isinstance(child, Member):
                members[name] = _typed(child)
            elif (table := records.joined(_typed_group(child))) is not None:
                members[name] = table
            else:
                _write_group(child, group.create_group(_link(name)), f"{path}{name}/", report)
                continue
            _write_dataset(members[name], group, name, path, report)

    scales = {name: member for name, member in members.items() if member.dims == (name,)}
    for name, scale in scales.items():
        group[_link(name)].make_scale(scale.notes.get("scale", name))
    for name in members.keys() - scales.keys():
        for axis, dim in enumerate(members[name].dims or ()):
            if dim in scales and scales[dim].shape == (members[name].shape[axis],):
                group[_link(name)].dims[axis].attach_scale(group[_link(dim)])
            elif dim != f"{name}_dim_{axis}":
                group[_link(name)].dims[axis].label = dim


def _link(name: str) -> str | bytes:
    """h5py marks a name as UTF-8 if it is given as text."""
    return name if name == _raw(name).decode(errors="replace") else _raw(name)


def _typed(member: Member) -> Member:
    """With the dtype by which h5py knows its type."""
    if member.dtype == object:
        return replace(member, dtype=h5py.string_dtype())
    if member.dtype.kind in "mM":
        return replace(member, dtype=h5py.opaque_dtype(member.dtype))
    if member.dtype.kind in "iu" and "enum" in member.notes:
        return replace(member, dtype=h5py.enum_dtype(member.notes["enum"], member.dtype))
    return member


def _typed_group(node: Node) -> Node:
    members = {name: _typed(member) for name, member in node.members.items()}
    return Node(
        node.attrs, members, {n: _typed_group(g) for n, g in node.groups.items()}, node.notes
    )


def _write_dataset(member: Member, group: Any, name: str, path: str, report: Report) -> None:
    encoding, options = encoding_of(member), {}
    if encoding.get("zlib") and member.chunk and 0 not in member.shape:
        options = {
            "chunks": tuple(member.chunk),
            "compression": "gzip",
            "compression_opts": encoding.get("complevel"),
            "shuffle": encoding.get("shuffle"),
        }
    dataset = group.create_dataset(_link(name), member.shape, member.dtype, **options)
    _write_attrs(member.attrs, dataset, path + name, report)
    member.mapped(lambda values: values.view(member.dtype), member.dtype).copy_to(dataset)


def _write_attrs(attrs: Mapping[str, Any], holder: Any, path: str, report: Report) -> None:
    for name, value in attrs.items():
        try:
            holder.attrs[name] = _attr(value)
        except (TypeError, ValueError):
            holder.attrs[name] = json.dumps(_attrs.to_json({name: value})[name])
            report.add_attr(path, name, "is written as JSON text, since HDF5 has no type for it")


def _attr(value: Any) -> Any:
    if value is None:
        return h5py.Empty("f4")
    if isinstance(value, list | tuple) and len({isinstance(item, str) for item in value}) > 1:
        raise TypeError  # NumPy would turn the numbers into text.
    if isinstance(value, str | bytes) and not isinstance(value, np.str_):
        return value
    array = np.asarray(value)
    if array.dtype.kind in "mM":
        return array.astype(h5py.opaque_dtype(array.dtype))
    return array.astype(h5py.string_dtype()) if array.dtype.kind in "UT" else array
