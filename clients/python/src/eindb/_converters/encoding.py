"""Gives tensors the packing, fill values and units of time that they came with."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from xarray.conventions import decode_cf_variable, encode_cf_variable

from eindb import _attrs, errors
from eindb._arrays import Array
from eindb._converters.decoding import with_plain_factors
from eindb._converters.report import Report, refusal
from eindb._converters.tree import Member, Node
from eindb._datasets import conventions

# The parts of an encoding that change the values, and those that are no attributes.
_CODING = (*conventions.PACKING[1:], "units", "calendar")
_LAYOUT = ("dtype", "char_dim_name", "zlib", "complevel", "shuffle")

_PIECE_ELEMENTS = 1 << 20

_TIME_UNITS = {"D": "days", "h": "hours", "m": "minutes", "s": "seconds"} | {
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
}


def encoding_of(member: Member) -> dict[str, Any]:
    return _attrs.from_json(member.notes.get("encoding", {}))


def encoded(node: Node, report: Report, path: str = "") -> Node:
    """The tree as a file holds it. Times stay as they are where no axis has a name."""
    is_labelled = any(member.dims is not None for member in node.members.values())
    members = {}
    for name, member in node.members.items():
        member = _encoded(member, path + name, report)
        is_counted = is_labelled and member.dtype.kind in "mM"
        members[name] = counted(member, path + name) if is_counted else member

    for member in list(members.values()):
        # Bounds take these from their coordinate.
        if "since" in str(member.attrs.get("units")) and "bounds" in member.attrs:
            name, keys = str(member.attrs["bounds"]), ("units", "calendar")
            bounds = members.get(name)
            if bounds and all(bounds.attrs.get(key) == member.attrs.get(key) for key in keys):
                attrs = {key: value for key, value in bounds.attrs.items() if key not in keys}
                members[name] = replace(bounds, attrs=attrs)

    listed = {n for m in members.values() for n in str(m.attrs.get("coordinates", "")).split()}
    loose = [n for n, m in members.items() if m.notes.get("coordinate") and n not in listed]
    attrs = ({"coordinates": " ".join(loose)} if loose else {}) | node.attrs
    groups = {name: encoded(g, report, f"{path}{name}/") for name, g in node.groups.items()}
    return Node(attrs, members, groups, node.notes)


def _encoded(member: Member, path: str, report: Report) -> Member:
    encoding = encoding_of(member)
    described = {
        k: v for k, v in encoding.items() if k not in (*_CODING, *_LAYOUT) and v is not None
    }
    attrs = dict(member.attrs)
    if "dtype" in encoding and not member.notes.get("literal"):
        attrs.pop("coordinates", None)  # It came from a file, whose own list is in the encoding.
    member = replace(member, attrs=attrs | described)
    if member.dtype == object:
        return _characters(member, encoding)
    coding = {key: encoding[key] for key in _CODING if encoding.get(key) is not None}
    if member.dtype.kind not in "mM" and "cftime" not in member.notes:
        coding = {key: value for key, value in coding.items() if key in conventions.PACKING}
    elif "units" not in coding:
        return member
    if not coding:
        return member
    if (packed := _packed(member, coding, encoding.get("dtype"))) is None:
        report.add(path, "is written unpacked, since the encoding that it came in would change it")
    return packed or member


def _characters(member: Member, encoding: Mapping[str, Any]) -> Member:
    """Strings that were bytes of a fixed width are so again."""
    was = member.notes.get("bytes", {})
    dtype = np.dtype(was.get("dtype", encoding.get("dtype", object)))
    if dtype.kind != "S":
        return member
    return as_bytes(member, was.get("encoding", encoding.get("_Encoding", "utf-8")), dtype.itemsize)


def as_bytes(member: Member, charset: str = "utf-8", least: int = 1) -> Member:
    def encode(texts: Array) -> list[bytes]:
        return [text.encode(charset) for text in texts.flat]

    lengths = (max(map(len, encode(texts))) for _, texts in member.blocks())
    return member.mapped(encode, f"S{max([least, *lengths])}")


def _packed(member: Member, coding: dict[str, Any], dtype: Any) -> Member | None:
    """None if reading it back would not give the same values, as after they have been changed."""
    is_time = "units" in coding
    dtype = np.dtype(dtype or (np.int64 if is_time else member.dtype))
    attrs = member.attrs | coding
    if "cftime" in member.notes:
        if "calendar" not in coding and attrs["calendar"] == "standard":
            del attrs["calendar"]  # The file left it to the default.
        coding = {"calendar": member.attrs["calendar"]} | coding
    elif member.dtype.kind == "M":
        coding = {"calendar": "standard"} | coding
    elif member.dtype.kind == "m":
        attrs["dtype"] = str(member.dtype)  # By this xarray knows a duration.
    # xarray writes only one fill value.
    fills = np.ravel(coding.get("_FillValue", coding.get("missing_value", [None])))
    encoding = {
        key: value for key, value in with_plain_factors(coding).items() if key != "missing_value"
    }
    encoding |= {"dtype": dtype, "_FillValue": fills[0]}
    info = {
        "attrs": _attrs.to_json(member.attrs, member.notes),
        "dtype": member.dtype.name,
        "shape": member.shape,
    }

    def variable(values: Array) -> xr.Variable:
        return xr.Variable("element", conventions.decoded(values, info), None, encoding)

    def pack(values: Array) -> Array:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Whatever they warn of has been checked.
            return np.asarray(encode_cf_variable(variable(values)).values, dtype)

    def survives(values: Array) -> bool:
        raw = xr.Variable("element", pack(values), with_plain_factors(attrs))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            back: Any = decode_cf_variable("", raw, decode_times=is_time)
            return bool(back.equals(variable(values)))

    only_masks = dtype == member.dtype and coding.keys() <= {"_FillValue", "missing_value"}
    try:
        fits = only_masks or all(
            survives(piece) for _, values in member.blocks() for piece in _pieces(values)
        )
    except errors.Error:
        raise
    except (ArithmeticError, TypeError, ValueError):
        fits = False
    if not fits:
        return None
    return member.mapped(
        lambda values: np.concatenate([pack(piece) for piece in _pieces(values)]),
        dtype,
        attrs=attrs,
    )


def _pieces(values: Array) -> list[Array]:
    """xarray makes many copies of what it encodes."""
    return np.array_split(values.ravel(), 1 + values.size // _PIECE_ELEMENTS)


def counted(times: Member, path: str) -> Member:
    """As integers with units. xarray reads the smallest one as NaT, as NumPy does."""
    kind, (unit, _) = times.dtype.kind, np.datetime_data(times.dtype)
    unit = "D" if unit == "W" or (kind == "M" and unit in ("Y", "M")) else unit
    if unit not in _TIME_UNITS:
        raise refusal(path, f"the CF conventions have no unit for {times.dtype}")
    if kind == "M":
        attrs = {
            "units": f"{_TIME_UNITS[unit]} since 1970-01-01",
            "calendar": "proleptic_gregorian",
        }
    else:
        shown = unit if unit.endswith("s") else "s"  # xarray has none that is longer.
        attrs = {"units": _TIME_UNITS[unit], "dtype": f"timedelta64[{shown}]"}
    counts = times.cast(f"{kind}8[{unit}]")
    return counts.mapped(lambda values: values.view(np.int64), np.int64, attrs=times.attrs | attrs)
