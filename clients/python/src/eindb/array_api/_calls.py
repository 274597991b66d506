"""Calls of the server's operations that give arrays."""

from __future__ import annotations

from functools import partial
from typing import Any, TypeAlias

from eindb._array import Array
from eindb._device import Device, session_at
from eindb._numpy import find_operation
from eindb._tensor import Tensor

Axes: TypeAlias = int | tuple[int, ...]
Operand: TypeAlias = Tensor | complex
DType: TypeAlias = Any


def call(name: str, /, *arguments: Any, **keywords: Any) -> Array:
    """`name` is NumPy's, such as "sum" or "linalg.trace"."""
    return create(None, name, *arguments, **keywords)


def create(device: Device | None, name: str, /, *arguments: Any, **keywords: Any) -> Array:
    """On `device`, or else where the tensors among the arguments are."""
    array: Array = _call(device, name, arguments, keywords)
    return array


def call_for_several(name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """A tuple of arrays, with NumPy's names for its members."""
    arrays = _call(None, name, arguments, keywords)
    return tuple(arrays) if isinstance(arrays, list) else arrays


def _call(
    device: Device | None, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    module, dot, bare = name.rpartition(".")
    operation = find_operation(f"np.{module}{dot}", bare)
    assert operation is not None, name
    make = partial(Array, session=session_at(device))
    return operation.call(make, f"np.{name}", arguments, keywords)
