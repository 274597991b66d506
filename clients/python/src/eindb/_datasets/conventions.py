"""How a dataset is kept in a group of tensors.

Each variable and coordinate is a tensor with its `dims` and `attrs`. Values are stored decoded, so
that programs can compute on them: unpacked, with NaN where they are missing, and times as
datetime64. The dataset's own attrs are those of the group. As in xarray's Zarr stores,

- the attribute `coordinates` lists a variable's coordinates that are not named after an axis;
- times in a calendar that datetime64 lacks are integers, with attributes `units` and `calendar`.

What else is needed to restore the dataset is among the notes in the attrs (see `eindb._attrs`).

    of a variable:  encoding    how its file held it: packing, fill values and units of time
                    coordinate  that it is one
                    literal     that its attribute `coordinates` is the user's own
                    cftime      that its integers are times; whether they have a year zero
                    zone        the time zone in which its times, which are UTC, are shown
                    bytes       that its strings were bytes; their dtype and character encoding
    of the group:   encoding    its unlimited dimensions
                    order       the names of the variables
                    levels      for each stacked dimension, the coordinates that index it
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eindb import _attrs
from eindb._arrays import Array
from eindb._blocks import BLOCK_BYTES
from eindb._dtypes import numpy_dtype
from eindb._groups import GROUP, Group, Info
from eindb._libraries import is_from

UNNAMED = "data"

# The parts of an encoding that bound the values, those that describe them, and the compression.
PACKING = ("dtype", "scale_factor", "add_offset", "_Unsigned", "_FillValue", "missing_value")
_KEPT_ENCODING = (
    *PACKING,
    *("units", "calendar", "char_dim_name", "_Encoding", "coordinates", "bounds", "climatology"),
    *("grid_mapping", "cell_measures", "formula_terms", "geometry", "node_coordinates"),
    *("node_count", "part_node_count", "interior_ring", "zlib", "complevel", "shuffle"),
)

# Exact for every time that cftime has, and the same for every append.
_CFTIME_UNITS = "microseconds since 1970-01-01"
_NO_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Member:
    """A variable as it is stored."""

    variable: xr.Variable
    """With values that a tensor can hold."""
    attrs: dict[str, Any]


def as_dataset(given: object) -> xr.Dataset:
    if isinstance(given, xr.DataArray):
        if given.name in given.coords and given.equals(given[given.name]):
            return given.coords.to_dataset()
        return given.to_dataset(name=UNNAMED if given.name is None else given.name)
    if not isinstance(given, xr.Dataset):
        raise TypeError(f"expected xarray's Dataset or DataArray, not a {type(given).__name__}")
    return given


def members_of(dataset: xr.Dataset) -> dict[str, Member]:
    for name in [*dataset.variables, *dataset.dims]:
        if not isinstance(name, str):
            raise TypeError(f"variables and dimensions are named by strings, not by {name!r}")
    stacked = _levels(dataset)
    auxiliary = {str(n): c.dims for n, c in dataset.coords.items() if n not in dataset.dims}
    members = {}
    for name in (str(name) for name in dataset.variables if name not in stacked):
        if not name or "/" in name or name == GROUP:
            raise ValueError(f"a variable cannot be named {name!r} in a group; rename it")
        variable = dataset.variables[name].to_base_variable()
        # The attribute is split at spaces.
        listed = [
            n for n, dims in auxiliary.items() if {*dims} <= {*variable.dims} and " " not in n
        ]
        try:
            members[name] = _member(
                variable, name in auxiliary, listed * (name in dataset.data_vars)
            )
        except TypeError as error:
            raise TypeError(f"in the variable {name!r}, {error}") from None
    return members


def _member(variable: xr.Variable, is_auxiliary: bool, coordinates: list[str]) -> Member:
    attrs = dict(variable.attrs)
    encoding = {key: value for key, value in variable.encoding.items() if key in _KEPT_ENCODING}
    if isinstance(encoding.get("dtype"), type):
        encoding["dtype"] = np.dtype(encoding["dtype"])
    notes: dict[str, Any] = {
        "encoding": _attrs.to_json(encoding),
        "coordinate": is_auxiliary,
        "literal": "coordinates" in attrs,
    }
    if coordinates:
        attrs.setdefault("coordinates", " ".join(coordinates))

    example = _example(variable)
    if is_from("cftime", "datetime", example):
        if clash := attrs.keys() & {"units", "calendar"}:
            raise TypeError(f"the attribute {clash.pop()!r} of times belongs in their encoding")
        attrs |= {"units": _CFTIME_UNITS, "calendar": example.calendar}
        notes["cftime"] = {"has_year_zero": example.has_year_zero}
        variable = xr.Variable(variable.dims, _count_times(variable.values, example))
    elif isinstance(variable.dtype, pd.DatetimeTZDtype):
        # dateutil's zones have no name that pandas reads.
        notes["zone"] = "UTC" if "(" in str(variable.dtype.tz) else str(variable.dtype.tz)
        variable = xr.Variable(variable.dims, pd.DatetimeIndex(variable.data).tz_convert(None))
    elif isinstance(example, bytes):
        notes["bytes"] = {"dtype": str(variable.dtype), "encoding": "utf-8"}
        if variable.nbytes <= BLOCK_BYTES and not _is_utf8(raw := variable.values.astype(bytes)):
            notes["bytes"]["encoding"] = "latin-1"
            variable = xr.Variable(variable.dims, np.char.decode(raw, "latin-1"))
    return Member(variable, _attrs.to_json(attrs, notes))


def _example(variable: xr.Variable) -> Any:
    """An element, where the dtype does not tell what they are."""
    if variable.dtype.kind == "S":
        return b""
    if variable.dtype != object or variable.size == 0:
        return None
    first = variable[(slice(1),) * variable.ndim].values.flat[0]
    if isinstance(first, str | bytes):
        return first
    # A part of a file's times may be read as datetime64, where the whole is not.
    return next(filter(pd.notna, variable.values.flat), None)


def _is_utf8(raw: Array) -> bool:
    try:
        np.char.decode(raw, "utf-8")
    except UnicodeDecodeError:
        return False
    return True


def _count_times(times: Array, example: Any) -> Array:
    import cftime

    counts, known = np.full(times.shape, _NO_TIME), pd.notna(times)
    counts[known] = cftime.date2num(
        times[known], _CFTIME_UNITS, example.calendar, example.has_year_zero
    )
    return counts


def _levels(dataset: xr.Dataset) -> dict[str, list[str]]:
    return {
        str(name): list(map(str, index.names))
        for name, index in dataset.indexes.items()
        if name in dataset.dims and isinstance(index, pd.MultiIndex)
    }


def group_attrs_of(dataset: xr.Dataset, old: Mapping[str, Any]) -> dict[str, Any]:
    """The dataset's attrs in JSON, on top of those that are to stay."""
    notes, order = _attrs.notes_of(old), list(dataset.data_vars)
    unlimited = sorted(dataset.encoding.get("unlimited_dims") or ())
    new = {
        "encoding": {"unlimited_dims": unlimited} if unlimited else notes.get("encoding"),
        "levels": notes.get("levels", {}) | _levels(dataset),
    }
    attrs = _attrs.from_json(old) | dataset.attrs
    # Most datasets that have nothing else to say then need no tensor for their group.
    if attrs or any(new.values()) or notes or order != sorted(order, key=str):
        new["order"] = list(dict.fromkeys([*notes.get("order", ()), *dataset.variables]))
    return _attrs.to_json(attrs, new)


def dims_of(name: str, info: Info) -> tuple[str, ...]:
    """Axes without names are called as they are in the Zarr view."""
    return tuple(info["dims"] or (f"{name}_dim_{axis}" for axis in range(info["ndim"])))


def _notes_on_values(info: Info) -> dict[str, Any]:
    """A tensor keeps its attrs when it is replaced, so a note may be about other values."""
    notes, dtype = _attrs.notes_of(info["attrs"]), info["dtype"]
    applies = {
        "bytes": dtype == "string",
        "cftime": dtype == "int64" and info["attrs"].keys() >= {"units", "calendar"},
        "zone": dtype.startswith("datetime64") and len(info["shape"]) == 1,
    }
    return {key: note for key, note in notes.items() if applies.get(key)}


def needs_decoding(info: Info) -> bool:
    return bool(_notes_on_values(info))


def decoded_dtype(info: Info) -> np.dtype[Any]:
    """Strings are objects, since their width is not known until they are read."""
    notes = _notes_on_values(info)
    if "bytes" in notes:
        return np.dtype(str(notes["bytes"]["dtype"]))
    is_object = "cftime" in notes or info["dtype"] == "string"
    return np.dtype(object) if is_object else numpy_dtype(info["dtype"])


def decoded(values: Array, info: Info) -> Array:
    """Any part of a tensor, as the variable had it."""
    attrs, notes = info["attrs"], _notes_on_values(info)
    if "bytes" in notes:
        raw = np.char.encode(values, notes["bytes"]["encoding"]).astype(bytes).reshape(values.shape)
        return raw.astype(np.promote_types(raw.dtype, decoded_dtype(info)))
    if "cftime" in notes:
        import cftime

        times, known = np.full(values.shape, np.nan, object), values != _NO_TIME
        times[known] = cftime.num2date(
            values[known], attrs["units"], attrs["calendar"], **notes["cftime"]
        )
        return times
    return values


def coordinate_names(group: Group) -> set[str]:
    names = set()
    for name, info in group.members.items():
        notes, listed = _attrs.notes_of(info["attrs"]), info["attrs"].get("coordinates")
        if notes.get("coordinate") or name in dims_of(name, info):
            names.add(name)
        if isinstance(listed, str) and not notes.get("literal"):
            names.update(listed.split())
    return names & group.members.keys()


def dataset_of(group: Group, data: Mapping[str, Any]) -> xr.Dataset:
    """`data` holds the decoded values of the members that are wanted, in any kind of array."""
    notes = _attrs.notes_of(group.attrs)
    order = [name for name in dict.fromkeys([*notes.get("order", ()), *data]) if name in data]
    variables = {name: _variable(name, group.members[name], data[name]) for name in order}
    coordinates = coordinate_names(group)
    dataset = xr.Dataset(
        {name: variable for name, variable in variables.items() if name not in coordinates},
        {name: variable for name, variable in variables.items() if name in coordinates},
        _attrs.from_json(group.attrs),
    )
    for dim, levels in notes.get("levels", {}).items():
        if dim not in variables and all(level in variables for level in levels):
            dataset = dataset.set_xindex(levels)
    if unlimited := {*notes.get("encoding", {}).get("unlimited_dims", ())} & {*dataset.dims}:
        dataset.encoding["unlimited_dims"] = unlimited
    return dataset


def _variable(name: str, info: Info, data: Any) -> xr.Variable:
    attrs, notes = _attrs.from_json(info["attrs"]), _attrs.notes_of(info["attrs"])
    if not notes.get("literal"):
        attrs.pop("coordinates", None)
    if "cftime" in _notes_on_values(info):
        del attrs["units"], attrs["calendar"]
    if zone := _notes_on_values(info).get("zone"):
        data = pd.DatetimeIndex(np.asarray(data), tz="UTC").tz_convert(zone)
    encoding = _attrs.from_json(notes.get("encoding", {}))
    return xr.Variable(dims_of(name, info), data, attrs, encoding)
