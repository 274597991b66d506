"""An array of records, such as HDF5's compound types, as a group with an array for each field."""

from __future__ import annotations

from typing import Any

import numpy as np

from eindb._arrays import Array
from eindb._blocks import Region, block_shape, regions
from eindb._converters.tree import Member, Node


def split(records: Member) -> Member | Node:
    names = records.dtype.names or ()
    if names == ("r", "i") and records.dtype["r"] == records.dtype["i"] in (np.float32, np.float64):
        dtype = np.result_type(records.dtype["r"], np.complex64)  # As HDF5 and NetCDF keep them.
        return records.mapped(lambda pairs: pairs.astype(_pair_of(dtype)).view(dtype), dtype)
    node = Node(records.attrs, notes={"records": {"rank": records.ndim}, "order": list(names)})
    node.members = {name: _field(records, name) for name in names}
    return node


def _pair_of(complex_dtype: np.dtype[Any]) -> np.dtype[Any]:
    part = np.finfo(complex_dtype).dtype
    return np.dtype([("r", part), ("i", part)])


def _field(records: Member, name: str) -> Member:
    dtype, inner = records.dtype[name].base, records.dtype[name].shape

    def read(region: Region) -> Any:
        outer, rest = region[: records.ndim], region[records.ndim :]
        values: Any = np.empty([part.stop - part.start for part in region], dtype)
        # Whole records take more memory than the field that was asked for.
        extents = values.shape[: records.ndim]
        for piece in regions(extents, block_shape(extents, records.item_size, records.chunk)):
            pairs = zip(outer, piece, strict=True)
            place = tuple(slice(o.start + p.start, o.start + p.stop) for o, p in pairs)
            whole: Any = records[place]
            values[(*piece, ...)] = whole[name][(..., *rest)]
        return values

    dims = records.dims and (*records.dims, *(f"{name}_dim_{n}" for n in range(len(inner))))
    chunk = records.chunk and (*records.chunk, *inner)
    return Member((*records.shape, *inner), dtype, read, dims=dims or None, chunk=chunk)


def joined(node: Node) -> Member | None:
    """The records that `split` made into this group, unless they no longer fit together."""
    if (rank := node.notes.get("records", {}).get("rank")) is None:
        return None
    fields = {}
    for name, child in node.children().items():
        if (member := joined(child) if isinstance(child, Node) else child) is None or child.attrs:
            return None
        fields[name] = member
    shapes = {member.shape[:rank] for member in fields.values()}
    if len(shapes) != 1 or len(shape := shapes.pop()) != rank:
        return None
    dtype = np.dtype([(name, member.dtype, member.shape[rank:]) for name, member in fields.items()])

    def read(region: Region) -> Array:
        values = np.empty([part.stop - part.start for part in region], dtype)
        for name, member in fields.items():
            values[name] = member[(*region, *[slice(None)] * (member.ndim - rank))]
        return values

    dims = next(iter(fields.values())).dims
    return Member(shape, dtype, read, node.attrs, dims and dims[:rank])
