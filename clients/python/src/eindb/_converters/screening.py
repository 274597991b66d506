"""Makes a file's tree one that the database can hold, and reports what that leaves out."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eindb import _attrs
from eindb._arrays import Array
from eindb._blocks import Region
from eindb._converters import names, records
from eindb._converters.report import Report, Unfit, blamed
from eindb._converters.tree import MOST_STRING_BYTES, Member, Node
from eindb._facts import MOST_DIMENSIONS
from eindb._groups import GROUP

# The server takes 4 MiB, of which this leaves some for the notes.
_MOST_ATTRS_BYTES = 4_000_000


def screened(node: Node, prefix: str, report: Report, path: str = "") -> Node:
    """With the names that the tensors will have, after `prefix`."""
    result = Node(_storable_attrs(node.attrs, path, report), notes=dict(node.notes))
    if "order" in node.notes:
        result.notes["order"] = [names.escaped(name) for name in node.notes["order"]]
    for name, child in node.children().items():
        if isinstance(child, Member) and child.dtype.names:
            child = records.split(child)
        own, place = names.escaped(name), path + name
        longest = prefix + own + (f"/{GROUP}" if isinstance(child, Node) else "")
        if len(longest.encode()) > names.MOST_NAME_BYTES:
            report.leave_out(place, f"a tensor's name has at most {names.MOST_NAME_BYTES} bytes")
            continue
        if own != name:
            report.add(place, f"is stored as {prefix + own!r}, and exported under its own name")
        if isinstance(child, Node):
            result.groups[own] = screened(child, f"{prefix}{own}/", report, f"{place}/")
            continue
        try:
            member = _storable(_guarded(child, place))
        except Unfit as reason:
            report.leave_out(place, reason)
            continue
        # An axis keeps the name of its coordinate.
        dims = member.dims and tuple(
            names.escaped(dim) if dim in node.members else dim for dim in member.dims
        )
        attrs = _storable_attrs(member.attrs, place, report)
        result.members[own] = replace(member, attrs=attrs, dims=dims)
    return result


def _guarded(member: Member, path: str) -> Member:
    def read(region: Region) -> Array:
        with blamed(f"{path!r} cannot be read, so the file may be damaged"):
            return member[region]

    return replace(member, read=read)


def _storable(member: Member) -> Member:
    dtype = member.dtype
    if member.ndim > MOST_DIMENSIONS:
        raise Unfit(f"a tensor has at most {MOST_DIMENSIONS} axes")
    if dtype.kind in "OTU":
        return _texts(member)
    if dtype.kind == "S":
        if dtype.itemsize > MOST_STRING_BYTES:
            _texts(member)
        return member
    if dtype.kind in "mM":
        return member.cast(f"{dtype.kind}8[{np.datetime_data(dtype)[0]}]")
    if dtype.kind not in "biufc" or dtype.char in "gG":
        raise Unfit(f"no tensor holds values of the type {dtype}")
    return member.cast(dtype.name)  # In this machine's byte order.


def _texts(member: Member) -> Member:
    """Reads it once, to find out whether every string fits and how much memory they take."""
    longest = 1
    for _, values in member.blocks():
        for text in map(_text, values.flat):
            if (size := len(text.encode())) > MOST_STRING_BYTES:
                raise Unfit(f"it has a string of {size:,} bytes, and the limit is 4,096")
            if text.endswith("\0"):
                raise Unfit("a tensor's string cannot end in a null character")
            longest = max(longest, len(text))
    dtype = np.dtype(f"U{longest}")
    return member.mapped(lambda values: [_text(item) for item in values.flat], dtype)


def _text(item: object) -> str:
    if isinstance(item, str):
        return item
    if not isinstance(item, bytes):
        kind = "arrays of varying length" if isinstance(item, np.ndarray) else type(item).__name__
        raise Unfit(f"no tensor holds its elements, which are {kind}")
    try:
        return item.decode()
    except UnicodeDecodeError:
        raise Unfit("it has bytes that are not UTF-8 text") from None


def _storable_attrs(attrs: Mapping[str, Any], path: str, report: Report) -> dict[str, Any]:
    kept, sizes = {}, {}
    for name, value in attrs.items():
        try:
            plain = _plain(value)
            sizes[name] = len(json.dumps(_attrs.to_json({name: plain})))
            kept[name] = plain
        except TypeError as error:
            report.leave_out_attr(path, name, str(error).rpartition(": ")[2])
    while sum(sizes.values()) > _MOST_ATTRS_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        report.leave_out_attr(path, largest, "attrs take at most 4 MiB")
        del kept[largest], sizes[largest]
    return kept


def _plain(value: Any) -> Any:
    """Records become dicts, and keys become strings."""
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    return value
