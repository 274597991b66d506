"""The server's names for dtypes, beside those of NumPy and PyTorch."""

from __future__ import annotations

from typing import Any

import numpy as np

from eindb import errors
from eindb._libraries import is_from


def dtype_name(dtype: object) -> str:
    """The server's name for a dtype of NumPy, PyTorch or Python. A string is left as it is."""
    if isinstance(dtype, str):
        return dtype
    if is_from("torch", "dtype", dtype):
        return str(dtype).removeprefix("torch.")
    return str(np.dtype(dtype).name)  # type: ignore[call-overload]


def is_dtype(value: object) -> bool:
    return isinstance(value, np.dtype | type) or is_from("torch", "dtype", value)


def numpy_dtype(name: str) -> np.dtype[Any]:
    """NumPy has no bfloat16, and float32 holds each of its values."""
    return np.dtype("float32" if name == "bfloat16" else name)


def item_size(name: str) -> int:
    return 2 if name == "bfloat16" else np.dtype(name).itemsize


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
    if meant.kind in "OSUMm" or meant.name in ("float128", "complex256"):
        raise errors.TensorTypeError(
            f"to NumPy the dtype {dtype!r} is {meant.type.__name__}, which no tensor holds; write "
            'a full name, such as "float16" or "uint8"'
        )
    return meant.name
