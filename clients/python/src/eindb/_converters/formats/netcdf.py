"""NetCDF 3 and 4, through netCDF4."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from eindb import _attrs
from eindb._converters.encoding import as_bytes, counted, encoded, encoding_of
from eindb._converters.formats import hdf5
from eindb._converters.formats.netcdf_header import size_promised
from eindb._converters.report import Report, blamed, exporting, refusal
from eindb._converters.table import head_of
from eindb._converters.tree import Member, Node

# Whole chunks are read and written, and each variable would keep tens of MiB until the end.
_CACHE_BYTES = 1024

# Of the types that NetCDF 3 lacks, those that hold the same values.
_WIDER = {"uint8": np.int16, "uint16": np.int32}


@contextmanager
def read(path: Path, report: Report) -> Iterator[Node]:
    if not head_of(path).startswith(b"CDF"):
        with hdf5.open_file(path) as file:
            hdf5.require_self_contained(file)
    elif (promised := size_promised(path)) > (size := path.stat().st_size):
        # The library would read zeros past the end.
        raise ValueError(f"it is cut short, with {size:,} of its {promised:,} bytes")
    with warnings.catch_warnings(record=True) as skipped:
        warnings.simplefilter("always")
        file = netCDF4.Dataset(path)
    with file:
        for warning in skipped:
            if found := re.search(r"variable '(.*)' has unsupported", str(warning.message)):
                report.leave_out(found[1], "netCDF4 cannot read its type")
        yield _node(file, "", report)


def _node(group: Any, path: str, report: Report) -> Node:
    members = {name: _member(v, path + name, report) for name, v in group.variables.items()}
    groups = {name: _node(g, f"{path}{name}/", report) for name, g in group.groups.items()}
    used = {dim for variable in group.variables.values() for dim in variable.dimensions}
    unlimited = sorted(name for name, dim in group.dimensions.items() if dim.isunlimited())
    notes = {
        "encoding": unlimited and {"unlimited_dims": unlimited},
        "dimensions": {
            name: len(dim) for name, dim in group.dimensions.items() if name not in used
        },
    }
    return Node(_attrs_of(group, path, report), members, groups, notes)


def _member(variable: Any, path: str, report: Report) -> Member:
    variable.set_auto_maskandscale(False)
    variable.set_auto_chartostring(False)
    chunking, notes = variable.chunking(), {}
    if is_chunked := isinstance(chunking, list):
        variable.set_var_chunk_cache(_CACHE_BYTES)
    if (filters := variable.filters() or {}).get("zlib"):
        notes["encoding"] = {key: filters[key] for key in ("zlib", "complevel", "shuffle")}
    if isinstance(kind := variable.datatype, netCDF4.EnumType):
        notes["enum"] = {label: int(number) for label, number in kind.enum_dict.items()}
    dtype = np.dtype(object if isinstance(kind, netCDF4.VLType) else variable.dtype)
    attrs = _attrs_of(variable, path, report)
    return Member(
        variable.shape,
        dtype,
        lambda region: variable[region or ...],
        attrs,
        variable.dimensions,
        chunking if is_chunked else None,
        notes,
    )


def _attrs_of(holder: Any, path: str, report: Report) -> dict[str, Any]:
    attrs = {}
    for name in holder.ncattrs():
        try:
            attrs[name] = holder.getncattr(name)
        except KeyError:
            report.leave_out_attr(path, name, "netCDF4 cannot read its type")
    return attrs


def write(tree: Node, path: Path, report: Report, version: int = 4) -> None:
    if version == 3 and tree.groups:
        raise refusal(next(iter(tree.groups)), "it is a group, and NetCDF 3 has none")
    flavour: Any = {3: "NETCDF3_64BIT_OFFSET", 4: "NETCDF4"}[version]
    with netCDF4.Dataset(path, "x", format=flavour, auto_complex=version == 4) as file:
        if version == 3:
            file.set_fill_off()
        # All are defined first, since in NetCDF 3 a longer header moves the values.
        defined = list(_define(encoded(tree, report), file, "", {}, report))
        for member, variable in defined:
            member.copy_to(variable)


def _define(
    node: Node, group: Any, path: str, inherited: Mapping[str, int], report: Report
) -> Iterator[tuple[Member, Any]]:
    is_classic = group.data_model != "NETCDF4"
    members = {n: _typed(m, n, path + n, is_classic) for n, m in node.members.items()}
    sizes: dict[str, int] = {}
    for name, member in members.items():
        for dim, size in zip(member.dims or (), member.shape, strict=True):
            if sizes.setdefault(dim, size) != size:
                reason = f"its axis {dim!r} has {size} elements, but {sizes[dim]} in other tensors"
                raise refusal(path + name, reason)
    sizes = node.notes.get("dimensions", {}) | sizes

    unlimited = node.notes.get("encoding", {}).get("unlimited_dims", [])
    if is_classic:  # It has one at most, which must come first.
        later = {dim for member in members.values() for dim in (member.dims or ())[1:]}
        unlimited = [dim for dim in unlimited if dim not in later][:1]
    for dim, size in sizes.items():
        if inherited.get(dim) != size or dim in members:
            with blamed(f"the axis {dim!r} cannot be exported"):
                group.createDimension(dim, None if dim in unlimited else size)

    _write_attrs(node.attrs, group, path, is_classic, report)
    for name, child in replace(node, members=members).children().items():
        with exporting(path + name):
            if "/" in name:
                raise ValueError("NetCDF does not allow its name")
            if isinstance(child, Node):
                below = group.createGroup(name)
                yield from _define(child, below, f"{path}{name}/", {**inherited, **sizes}, report)
            else:
                yield child, _variable(child, group, name, path, report)


def _variable(member: Member, group: Any, name: str, path: str, report: Report) -> Any:
    is_classic = group.data_model != "NETCDF4"
    encoding, attrs = encoding_of(member), dict(member.attrs)
    options: dict[str, Any] = {}
    kind: Any = str if member.dtype == object else member.dtype
    if not is_classic and member.ndim and member.chunk and 0 not in member.shape:
        options = {
            key: encoding[key] for key in ("zlib", "complevel", "shuffle") if key in encoding
        }
        options = {} if kind is str else options
        if options or any(_is_unlimited(group, dim) for dim in member.dims or ()):
            options |= {"chunksizes": member.chunk, "chunk_cache": _CACHE_BYTES}
    if not is_classic and member.dtype.kind in "iu" and "enum" in member.notes:
        kind = group.createEnumType(kind, f"{name}_type", member.notes["enum"])
    fill = attrs.pop("_FillValue", None)
    variable = group.createVariable(name, kind, member.dims, fill_value=fill, **options)
    variable.set_auto_maskandscale(False)
    variable.set_auto_chartostring(False)
    _write_attrs(attrs, variable, path + name, is_classic, report)
    return variable


def _is_unlimited(group: Any, dim: str) -> bool:
    while dim not in group.dimensions:
        group = group.parent
    return bool(group.dimensions[dim].isunlimited())


def _typed(member: Member, name: str, path: str, is_classic: bool) -> Member:
    """In a type that NetCDF has, and with a name for each axis."""
    dims = member.dims or tuple(f"{name}_dim_{axis}" for axis in range(member.ndim))
    member = replace(member, dims=dims)
    if member.dtype.kind in "mM":
        member = counted(member, path)
    if member.dtype == object and is_classic:
        member = as_bytes(replace(member, attrs=member.attrs | {"_Encoding": "utf-8"}))
    if member.dtype.kind == "S":
        return _characters(member)
    if member.dtype == bool:
        return member.cast(np.int8, attrs=member.attrs | {"dtype": "bool"})  # As xarray does.
    if member.dtype == np.float16:
        return member.cast(np.float32)
    if is_classic and member.dtype.kind == "c":
        raise refusal(path, "NetCDF 3 has no complex numbers")
    if is_classic and member.dtype.name in _WIDER:
        return member.cast(_WIDER[member.dtype.name])
    if is_classic and member.dtype.name in ("uint32", "int64", "uint64"):
        for dtype in (np.int32, np.float64):
            if all(_fits(values, dtype) for _, values in member.blocks()):
                return member.cast(dtype)
        raise refusal(path, "no type of NetCDF 3 holds its integers")
    return member


def _fits(integers: Any, dtype: Any) -> bool:
    with np.errstate(invalid="ignore"):
        converted = integers.astype(dtype)
        return bool(
            ((converted == integers) & (converted.astype(integers.dtype) == integers)).all()
        )


def _characters(texts: Member) -> Member:
    """With one more axis, along the letters of each string."""
    width, dim = texts.dtype.itemsize, encoding_of(texts).get("char_dim_name")
    if width == 1 and dim is None and "_Encoding" not in texts.attrs:
        return texts
    # Other variables may share the axis, with strings of its old width.
    if dim is None or texts.dtype != texts.notes.get("bytes", {}).get("dtype"):
        dim = f"string{width}"
    return replace(
        texts,
        shape=(*texts.shape, width),
        dtype=np.dtype("S1"),
        read=lambda region: texts[region[:-1]][..., None].view("S1")[..., region[-1]],
        dims=(*(texts.dims or ()), dim),
        chunk=[*(texts.chunk or ()), width],
    )


def _write_attrs(
    attrs: Mapping[str, Any], holder: Any, path: str, is_classic: bool, report: Report
) -> None:
    for name, value in attrs.items():
        if (typed := _attr(value, is_classic)) is None:
            typed = json.dumps(_attrs.to_json({name: value})[name])
            report.add_attr(path, name, "is written as JSON text, since NetCDF has no type for it")
        try:
            holder.setncattr(name, typed)
        except AttributeError as error:
            report.leave_out_attr(path, name, error)


def _attr(value: Any, is_classic: bool) -> Any:
    """None if it is not text, a number, or a vector of either."""
    if isinstance(value, str | bytes):
        return value
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(items, list | tuple):
        if items and all(isinstance(item, str | bytes) for item in items):
            return None if is_classic else list(items)
        if not all(isinstance(item, int | float | np.number) for item in items):
            return None
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        return None
    if array.dtype.name in ("bool", "float16"):
        return array.astype(np.int8 if array.dtype == bool else np.float32)
    if is_classic and (array.dtype.kind == "u" or array.dtype == np.int64):
        return next((array.astype(t) for t in (np.int32, np.float64) if _fits(array, t)), None)
    return array
