"""The server's names for dtypes, beside those of NumPy and PyTorch."""

from __future__ import annotations

from typing import Any

import numpy as np

from eindb import errors
from eindb._libraries import is_from

# What a string is taken to need where its length is not known.
STRING_BYTES = 256


def dtype_name(dtype: object) -> str:
    """The server's name for a dtype of NumPy, PyTorch or Python. A string is left as it is."""
    if isinstance(dtype, str):
        return dtype
    if is_from("torch", "dtype", dtype):
        return str(dtype).removeprefix("torch.")
    meant = np.dtype(dtype)  # type: ignore[call-overload]
    return "string" if meant.kind in "STU" else str(meant.name)


def is_dtype(value: object) -> bool:
    return isinstance(value, np.dtype | type) or is_from("torch", "dtype", value)


def numpy_dtype(name: str) -> np.dtype[Any]:
    """NumPy has no bfloat16, and float32 holds each of its values. Strings have no set width."""
    return np.dtype({"bfloat16": "float32", "string": "str"}.get(name, name))


def item_size(name: str) -> int:
    return {"bfloat16": 2, "string": STRING_BYTES}.get(name) or np.dtype(name).itemsize


def as_numpy_reads(dtype: object) -> object:
    """NumPy's "i8" counts bytes, and the server's bits. A string that means nothing to NumPy, such
    as "f32", is left to the server.
    """
    if not isinstance(dtype, str):
        return dtype
    try:
        meant = np.dtype(dtype)
    except TypeError:
        return dtype
    is_sized_text = meant.kind in "SU" and meant.itemsize > 0
    if is_sized_text or meant.name in ("object", "float128", "complex256"):
        raise errors.TensorTypeError(
            f"to NumPy the dtype {dtype!r} is {meant.name}, which no tensor holds; write "
            'a full name, such as "float16", "uint8" or "string"'
        )
    return dtype_name(meant)
