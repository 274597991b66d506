"""The dtypes, which are NumPy's, and what can be asked of them without the server."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eindb._device import Device, session_at
from eindb._dtypes import dtype_name, numpy_dtype
from eindb._facts import MOST_DIMENSIONS
from eindb._session import Session
from eindb._tensor import Tensor
from eindb.array_api._calls import DType, Operand

_STANDARD_DTYPES = [
    *["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"],
    *["float32", "float64", "complex64", "complex128"],
]

# The letters are those of `np.dtype.kind`.
_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(given: DType | Tensor) -> DType:
    return given.dtype if isinstance(given, Tensor | np.ndarray) else given


def finfo(type: DType | Tensor, /) -> FloatInfo:
    """The limits of a floating dtype, as Python's numbers."""
    info = np.finfo(_dtype_of(type))
    limits = (info.eps, info.max, info.min, info.smallest_normal)
    eps, largest, lowest, smallest_normal = map(float, limits)
    return FloatInfo(info.bits, eps, largest, lowest, smallest_normal, info.dtype)


def iinfo(type: DType | Tensor, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    info = np.iinfo(_dtype_of(type))
    return IntegerInfo(info.bits, info.max, info.min, info.dtype)


def can_cast(from_: DType | Tensor, to: DType, /) -> bool:
    """Whether promotion may turn the one dtype into the other."""
    return np.can_cast(_dtype_of(from_), to)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether it is that dtype, or of that kind, such as "integral", or any of several."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return dtype_name(dtype) == dtype_name(kind)
    if kind not in _KINDS:
        raise ValueError(f"a kind is a dtype or one of {list(_KINDS)}, not {kind!r}")
    return numpy_dtype(dtype_name(dtype)).kind in _KINDS[kind]


def result_type(*arrays_and_dtypes: Operand | DType) -> DType:
    """The dtype of arithmetic on these. A Python number counts by its kind alone."""
    # NumPy 1 would look at a number's value, but finds that these fit every dtype of their kind.
    numbers = {bool: False, int: 0, float: 0.0, complex: 0j}
    return np.result_type(*(numbers.get(type(x), _dtype_of(x)) for x in arrays_and_dtypes))


class Info:
    """What `__array_namespace_info__` gives. All servers have the same dtypes."""

    def capabilities(self) -> dict[str, bool | int]:
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MOST_DIMENSIONS,
        }

    def default_device(self) -> Device:
        """The server that was connected last, or else that of EINDB_URL."""
        return Device(Session.default())

    def devices(self) -> tuple[Device, ...]:
        return (self.default_device(),)

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        session_at(device)
        return {
            "real floating": np.dtype("float64"),
            "complex floating": np.dtype("complex128"),
            "integral": np.dtype("int64"),
            "indexing": np.dtype("int64"),
        }

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        session_at(device)
        names = [name for name in _STANDARD_DTYPES if kind is None or isdtype(name, kind)]
        return {name: np.dtype(name) for name in names}


def __array_namespace_info__() -> Info:
    """What the namespace can do, and its devices and dtypes."""
    return Info()
