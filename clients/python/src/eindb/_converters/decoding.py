"""Unpacks integers, masks fill values and reads times, by the CF conventions, as xarray does."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.conventions import decode_cf_variable, decode_cf_variables
from xarray.core import indexing

from eindb import _attrs, errors
from eindb._blocks import block_shape, regions
from eindb._converters.report import Report
from eindb._converters.tree import Member, Node
from eindb._datasets import conventions

_FILLS = ("_FillValue", "missing_value")
_FACTORS = ("scale_factor", "add_offset")
# About what one of cftime's dates takes.
_CFTIME_BYTES = 128


class _Lazy(BackendArray):
    def __init__(self, member: Member) -> None:
        self.shape, self.dtype, self._member = member.shape, member.dtype, member

    def __deepcopy__(self, memo: object) -> _Lazy:
        return self

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> Any:
        spans = tuple(slice(k.start, k.stop) if isinstance(k, slice) else k for k in key)
        steps: Any = (*(slice(None, None, k.step) for k in key if isinstance(k, slice)), ...)
        return self._member[spans][steps]


def decoded(node: Node, path: str, report: Report) -> tuple[xr.Dataset | None, Node]:
    """The members whose axes have names, as a dataset if they make one; and all the rest."""
    labelled = {name: m for name, m in node.members.items() if m.dims is not None}
    if labelled:
        labelled = {n: m for n, m in node.members.items() if n in labelled or m.ndim == 0}
    dataset = _dataset(labelled, node, path, report) if _share_axes(labelled) else None
    rest = {
        name: _unpacked(member, path + name, report)
        for name, member in node.members.items()
        if dataset is None or name not in labelled
    }
    return dataset, replace(node, members=rest, attrs=node.attrs if dataset is None else {})


def _share_axes(members: dict[str, Member]) -> bool:
    """The levels of a pyramid, for one, give the same names to axes of different sizes."""
    axes = {axis for m in members.values() for axis in zip(m.dims or (), m.shape, strict=True)}
    dims = {dim for dim, _ in axes}
    scalars = {name for name, member in members.items() if member.ndim == 0}
    return bool(members) and len(dims) == len(axes) and dims.isdisjoint(scalars)


def _variable(member: Member, dims: tuple[str, ...]) -> xr.Variable:
    encoding = dict(member.notes.get("encoding", {}))
    if member.chunk:
        encoding["preferred_chunks"] = dict(zip(dims, member.chunk, strict=True))
    data = indexing.LazilyIndexedArray(_Lazy(member))
    return xr.Variable(dims, data, with_plain_factors(member.attrs), encoding)


def with_plain_factors(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """xarray unpacks to the type of the scale, which files also give as an integer or a vector."""
    plain = dict(attrs)
    for key in attrs.keys() & _FACTORS:
        if (value := np.ravel(attrs[key])).size == 1 and value.dtype.kind in "iuf":
            plain[key] = value[0] if value.dtype.kind == "f" else float(value[0])
    return plain


def _keep_factors(variable: xr.Variable, member: Member) -> None:
    """As the file had them."""
    for key in member.attrs.keys() & _FACTORS:
        (variable.attrs if key in variable.attrs else variable.encoding)[key] = member.attrs[key]


def _dataset(members: dict[str, Member], node: Node, path: str, report: Report) -> xr.Dataset:
    raw = {name: _variable(member, member.dims or ()) for name, member in members.items()}
    for variable in raw.values():
        _read_as_text(variable.attrs)
    for variable in raw.values():
        if (
            _is_time(variable)
            and (bounds := raw.get(str(variable.attrs.get("bounds")))) is not None
        ):
            for key in variable.attrs.keys() & {"units", "calendar"}:
                bounds.attrs.setdefault(key, variable.attrs[key])
    masks = {name: _can_unpack(member, path + name, report) for name, member in members.items()}
    variables, attrs, coordinates = decode_cf_variables(
        raw,
        node.attrs,
        concat_characters={name: member.dtype.kind == "S" for name, member in members.items()},
        mask_and_scale=masks,
        decode_times={n: masks[n] and _time_coder(v, path + n, report) for n, v in raw.items()},
        decode_timedelta=xr.coders.CFTimedeltaCoder(decode_via_units=False),
        decode_coords=all(isinstance(v.attrs.get("coordinates", ""), str) for v in raw.values()),
    )
    for name, member in members.items():
        _keep_factors(variables[name], member)
    coordinates |= {dim for variable in variables.values() for dim in variable.dims}
    # An index would read all of its coordinate into memory.
    labels = xr.Coordinates({n: v for n, v in variables.items() if n in coordinates}, indexes={})
    data = {name: variable for name, variable in variables.items() if name not in labels}
    return xr.Dataset(data, labels, attrs)


def _read_as_text(attrs: dict[Any, Any]) -> None:
    """HDF5's strings of a fixed length arrive as bytes, in which xarray sees no convention."""
    is_time = "since" in str(attrs.get("units"))
    for key in ("coordinates", "units", "calendar", "bounds") if is_time else ("coordinates",):
        if isinstance(value := attrs.get(key), bytes):
            attrs[key] = value.decode(errors="surrogateescape")


def _unpacked(member: Member, path: str, report: Report) -> Member:
    """Without named axes a file is not taken to follow the conventions for times."""
    raw = _variable(member, tuple(f"axis_{axis}" for axis in range(member.ndim)))
    variable = decode_cf_variable(
        path,
        raw,
        concat_characters=False,
        mask_and_scale=_can_unpack(member, path, report),
        decode_times=False,
    )
    _keep_factors(variable, member)
    if variable.encoding.keys().isdisjoint(conventions.PACKING[1:]):
        variable.encoding.pop("dtype", None)
    (stored,) = conventions.members_of(xr.Dataset({"member": variable})).values()
    return replace(
        member,
        dtype=stored.variable.dtype,
        read=lambda region: stored.variable[region].values,
        attrs=_attrs.from_json(stored.attrs),
        notes=member.notes | _attrs.notes_of(stored.attrs),
    )


def _can_unpack(member: Member, path: str, report: Report) -> bool:
    if member.dtype.kind not in "iufc":
        return False
    for key in (*_FILLS, *_FACTORS):
        value = np.asarray(member.attrs.get(key, 0))
        if value.dtype.kind not in "iufc" or (value.size != 1 and key not in _FILLS):
            report.add(path, f"is not unpacked or masked, since its {key} is not a number")
            return False
    fills = [fill for key in _FILLS for fill in np.ravel(member.attrs.get(key, ()))]
    is_count = "since" not in str(member.attrs.get("units")) and "scale_factor" not in member.attrs
    if fills and is_count and member.dtype.name in ("int64", "uint64"):
        for _, values in member.blocks():
            if (((values > 2**53) | (values < -(2**53))) & ~np.isin(values, fills)).any():
                report.add(path, "keeps its fill values, since float64 would round its integers")
                return False
    return True


def _is_time(variable: xr.Variable) -> bool:
    return isinstance(units := variable.attrs.get("units"), str) and "since" in units


def _time_coder(raw: xr.Variable, path: str, report: Report) -> xr.coders.CFDatetimeCoder | bool:
    """False if it has no times. Left to itself, xarray picks their type anew for each block."""
    if not _is_time(raw):
        return False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They come again when it is decoded for good.
            times = decode_cf_variable(path, raw.copy(deep=False))
            numbers = decode_cf_variable(path, raw.copy(deep=False), decode_times=False)
            blocks = list(regions(raw.shape, block_shape(raw.shape, _CFTIME_BYTES)))
            if times.dtype != object and all(times[at].values.dtype != object for at in blocks):
                return True
            # xarray would turn these into the reference date.
            if not numbers.isnull().any():
                return xr.coders.CFDatetimeCoder(use_cftime=True)
        reason = "some are missing, which their calendar cannot say"
    except (OverflowError, ValueError) as error:
        if isinstance(error.__cause__ or error, errors.Error):
            raise
        reason = f"xarray cannot read the units {raw.attrs['units']!r} or their values"
    report.add(path, f"keeps its times as numbers: {reason}")
    return False
