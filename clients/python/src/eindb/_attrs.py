"""Python's and NumPy's values as a tensor's attrs, which are JSON.

Each value is stored in the plainest JSON that shows it, so that every client can read it. What JSON
forgets goes into one more member, the notes, from which the value is restored:

    {"units": "K", "valid_range": [0, 9], "limit": "NaN",
     "_eindb": {"types": {"valid_range": {"array": "int16", "shape": [2]}, "limit": "float"}}}
"""

from __future__ import annotations

import datetime
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

NOTES = "_eindb"

_NON_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}

_READERS: dict[str, Callable[[Any], Any]] = {
    "None": lambda text: None,
    "bytes": lambda text: text.encode("latin-1"),
    "complex": lambda pair: complex(*map(float, pair)),
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "dtype": np.dtype,
    "escaped": lambda text: text.encode().decode("unicode_escape"),
    "float": float,
    "int": int,
}


def to_json(attrs: Mapping[Any, Any], notes: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """`notes` are further members of the notes, in JSON. Empty ones are left out."""
    plain, types = {}, {}
    for name, value in attrs.items():
        if not isinstance(name, str) or name == NOTES:
            raise TypeError(f"an attribute cannot be named {name!r}")
        try:
            plain[name], kind = _describe(value)
        except TypeError as error:
            raise TypeError(f"the attribute {name!r} cannot be stored: {error}") from None
        if kind is not None:
            types[name] = kind
    kept = {name: note for name, note in {**(notes or {}), "types": types}.items() if note}
    return plain | ({NOTES: kept} if kept else {})


def notes_of(document: Mapping[str, Any]) -> dict[str, Any]:
    notes = document.get(NOTES)
    return notes if isinstance(notes, dict) else {}


def from_json(document: Mapping[str, Any]) -> dict[str, Any]:
    """The attrs that `to_json` was given."""
    attrs = {name: plain for name, plain in document.items() if name != NOTES}
    for name, kind in notes_of(document).get("types", {}).items():
        # Another client may have changed or removed the value, and left the note.
        with suppress(AttributeError, LookupError, OverflowError, TypeError, ValueError):
            if _describe(value := _restore(attrs[name], kind)) == (attrs[name], kind):
                attrs[name] = value
    return attrs


def _describe(value: Any) -> tuple[Any, Any]:
    """The value in JSON, and its type unless that JSON tells it."""
    if isinstance(value, np.ndarray | np.generic):
        return _describe_numpy(value)
    if isinstance(value, list | tuple):
        described = [_describe(item) for item in value]
        kinds = [kind for _, kind in described]
        container = "list" if isinstance(value, list) else "tuple"
        is_plain = container == "list" and not any(kinds)
        return [plain for plain, _ in described], None if is_plain else {container: kinds}
    if isinstance(value, Mapping):
        members = to_json(value)
        notes = members.pop(NOTES, None)
        return members, notes and {"dict": notes}
    return _describe_scalar(value)


def _describe_scalar(value: Any) -> tuple[Any, str | None]:
    match value:
        case None:
            return "None", "None"  # In a patch of attrs, null removes a member.
        case str() if any("\ud800" <= letter <= "\udfff" for letter in value):
            return value.encode("unicode_escape").decode(), "escaped"
        case int() if not -(2**63) <= value < 2**64:
            return str(value), "int"
        case float() if not math.isfinite(value):
            return _NON_FINITE[repr(value)], "float"
        case str() | int() | float():
            return value, None
        case bytes():
            return value.decode("latin-1"), "bytes"
        case complex():
            return [_describe_scalar(part)[0] for part in (value.real, value.imag)], "complex"
        case datetime.datetime():
            return value.isoformat(), "datetime"
        case datetime.date():
            return value.isoformat(), "date"
        case np.dtype():
            return str(value), "dtype"
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


def _describe_numpy(value: Any) -> tuple[Any, Any]:
    dtype = value.dtype
    if dtype.kind == "V" or dtype.char in "gG":
        raise TypeError(f"JSON cannot hold values of the dtype {dtype}")
    shown = {"M": str, "m": np.int64}.get(dtype.kind, dtype)
    plain, kind = _describe(np.asarray(value).astype(shown).tolist())
    if isinstance(value, np.generic):
        return plain, {"scalar": str(dtype)}
    outline = {"array": "T" if dtype.kind == "T" else str(dtype), "shape": list(value.shape)}
    return plain, outline | ({"items": kind} if kind and dtype.kind in "OU" else {})


def _restore(plain: Any, kind: Any) -> Any:
    match kind:
        case None:
            return plain
        case {"list": kinds}:
            return list(map(_restore, plain, kinds))
        case {"tuple": kinds}:
            return tuple(map(_restore, plain, kinds))
        case {"dict": notes}:
            return from_json({**plain, NOTES: notes})
        case {"scalar": dtype}:
            return _restore_array(plain, np.dtype(dtype), [])[()]
        case {"array": dtype, "shape": shape}:
            return _restore_array(_restore(plain, kind.get("items")), np.dtype(dtype), shape)
    return _READERS[kind](plain)


def _restore_array(items: Any, dtype: np.dtype[Any], shape: list[int]) -> Any:
    """NumPy itself reads dates, "NaN" and "Infinity" from text."""
    if dtype.kind == "S":
        return np.char.encode(np.array(items, str), "latin-1").astype(dtype).reshape(shape)
    if dtype.kind == "c":
        return np.array(items, float).reshape(-1).view(complex).astype(dtype).reshape(shape)
    return np.array(items, dtype).reshape(shape)
