"""Functions that make arrays."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from eindb._array import Array, as_array
from eindb._device import Device, session_at
from eindb._dtypes import as_numpy_reads, dtype_name, numpy_dtype
from eindb._expression import spell
from eindb._masks import unmasked_array
from eindb._tensor import Tensor
from eindb.array_api._calls import Axes, DType, call, call_for_several, create


def _holds_tensors(items: object) -> bool:
    return isinstance(items, list | tuple) and any(
        isinstance(item, Tensor) or _holds_tensors(item) for item in items
    )


def _name_of(dtype: DType) -> str:
    return dtype_name(as_numpy_reads(dtype))


def _unbroadcast(values: NDArray[Any]) -> NDArray[Any]:
    """Without repeats along any axis. To reindex, xarray makes a mask as large as the result."""
    for axis in range(values.ndim):
        first = values[(*[slice(None)] * axis, slice(1))]
        if values.strides[axis] == 0 or (values.dtype == bool and (values == first).all()):
            values = first
    return values


def _uploaded(values: Any, dtype: DType | None, device: Device | None) -> Array:
    if dtype is not None and isinstance(values, list | tuple | int | float | complex):
        # No one dtype of NumPy's own choosing holds both 2 ** 64 - 1 and 1.
        values = unmasked_array(values, numpy_dtype(_name_of(dtype)))
    elif isinstance(values, list | tuple | range | int | float | complex | str | bytes):
        values = unmasked_array(values)
    elif type(values) is np.ndarray and (core := _unbroadcast(values)).size < values.size:
        return create(device, "broadcast_to", core, values.shape)
    return Array(spell(values), session_at(device))


def asarray(
    obj: Any,
    /,
    *,
    dtype: DType | None = None,
    device: Device | None = None,
    copy: bool | None = None,
) -> Tensor:
    """Uploads local values, once. Of a tensor it gives the present value, and moves no data.

    With `copy=False` it gives the tensor itself, so a stored one can then be written to.
    """
    if isinstance(obj, Tensor) and (device is None or device == obj.device):
        if dtype is not None and _name_of(dtype) != obj.schema[0]:
            if copy is False:
                raise ValueError("values in another dtype are a copy")
            return call("astype", obj, dtype)
        return obj if copy is False or (copy is None and isinstance(obj, Array)) else as_array(obj)
    session_at(device)
    if copy is False:
        raise ValueError("values that are not yet on this server must be copied to it")
    if _holds_tensors(obj):
        return create(device, "array", obj, dtype=dtype)
    values = obj._values() if isinstance(obj, Tensor) else obj
    return asarray(_uploaded(values, dtype, device), dtype=dtype)


def astype(
    x: Tensor, dtype: DType, /, *, copy: bool = True, device: Device | None = None, **options: Any
) -> Any:
    """The values in another dtype. Objects, which xarray makes of strings, are fetched."""
    if dtype_name(dtype) == "object":
        return np.asarray(x).astype(object)
    if not isinstance(x, Tensor):
        x = asarray(x, device=device)
    if "casting" in options and not np.can_cast(x.dtype, dtype, options["casting"]):
        raise TypeError(f"casting={options['casting']!r} does not allow {x.dtype} to be {dtype}")
    return asarray(x, dtype=dtype, device=device, copy=copy or None)


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Tensor:
    """The values of any library's array that is in this process's memory, or of a tensor."""
    if isinstance(x, Tensor):
        return asarray(x, device=device, copy=copy)
    if copy is False:
        raise BufferError("values that are not yet on the server must be copied to it")
    return asarray(np.from_dlpack(x), device=device)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DType | None = None,
    device: Device | None = None,
) -> Array:
    """The values from `start` up to `stop`, a step apart; a lone argument is the stop."""
    bounds = (0, start) if stop is None else (start, stop)
    return create(device, "arange", *bounds, step, dtype=dtype)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: Device | None = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values."""
    return create(device, "linspace", start, stop, num, endpoint, dtype=dtype)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: Device | None = None,
) -> Array:
    """A matrix with ones on the k-th diagonal."""
    return create(device, "eye", n_rows, n_cols, k, dtype=float if dtype is None else dtype)


def full(
    shape: Axes, fill_value: complex, *, dtype: DType | None = None, device: Device | None = None
) -> Array:
    """One value everywhere, by default in that value's dtype."""
    return create(device, "full", shape, fill_value, dtype=dtype)


def zeros(shape: Axes, *, dtype: DType | None = None, device: Device | None = None) -> Array:
    """An array of zeros."""
    return create(device, "zeros", shape, dtype=float if dtype is None else dtype)


def ones(shape: Axes, *, dtype: DType | None = None, device: Device | None = None) -> Array:
    """An array of ones."""
    return create(device, "ones", shape, dtype=float if dtype is None else dtype)


def full_like(
    x: Tensor, /, fill_value: complex, *, dtype: DType | None = None, device: Device | None = None
) -> Array:
    """One value everywhere, by default in the dtype of `x`."""
    if isinstance(x, Array) and x.layout == "dense" and device is None:
        return call("full_like", x, fill_value, dtype=dtype)  # Its facts need not be asked twice.
    own_dtype, shape = x.schema if isinstance(x, Tensor) else (np.result_type(x), np.shape(x))
    if device is None and isinstance(x, Tensor):
        device = x.device
    return full(shape, fill_value, dtype=own_dtype if dtype is None else dtype, device=device)


def zeros_like(x: Tensor, /, *, dtype: DType | None = None, device: Device | None = None) -> Array:
    """Zeros in the shape of `x`."""
    return full_like(x, False, dtype=dtype, device=device)


def ones_like(x: Tensor, /, *, dtype: DType | None = None, device: Device | None = None) -> Array:
    """Ones in the shape of `x`."""
    return full_like(x, True, dtype=dtype, device=device)


empty, empty_like = zeros, zeros_like


def meshgrid(*arrays: Tensor, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """The coordinates of each point of a grid, from a vector for each axis."""
    return tuple(call_for_several("meshgrid", *arrays, indexing=indexing))


def tril(x: Tensor, /, *, k: int = 0) -> Array:
    """With zeros above the k-th diagonal."""
    return call("tril", x, k)


def triu(x: Tensor, /, *, k: int = 0) -> Array:
    """With zeros below the k-th diagonal."""
    return call("triu", x, k)
