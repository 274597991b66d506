"""The Python array API standard, version 2025.12, on arrays that a server keeps and computes.

    import eindb.array_api as xp
    x = xp.asarray(db["x"])
    xp.linalg.svd(x - xp.mean(x, axis=0), full_matrices=False).S

Every other operation of the query language, such as `nanmean` or `einsum`, is here too.
"""

# The lists of names would otherwise take a line for each.
# ruff: noqa: I001
# fmt: off
from math import e, inf, nan, pi
from types import SimpleNamespace
from typing import Any

import numpy as np

from eindb._array import Array, floor_divide
from eindb._device import Device
from eindb._numpy import find_operation
from eindb._operation import Function
from eindb.array_api import fft, linalg
from eindb.array_api._creation import (
    arange, asarray, astype, empty, empty_like, eye, from_dlpack, full, full_like, linspace,
    meshgrid, ones, ones_like, tril, triu, zeros, zeros_like,
)
from eindb.array_api._data_types import (
    __array_namespace_info__, can_cast, finfo, iinfo, isdtype, result_type,
)
from eindb.array_api._elementwise import (
    abs, acos, acosh, add, asin, asinh, atan, atan2, atanh, bitwise_and, bitwise_invert,
    bitwise_left_shift, bitwise_or, bitwise_right_shift, bitwise_xor, ceil, clip, conj, copysign,
    cos, cosh, divide, equal, exp, expm1, floor, greater, greater_equal, hypot, imag,
    isfinite, isinf, isnan, less, less_equal, log, log10, log1p, log2, logaddexp, logical_and,
    logical_not, logical_or, logical_xor, maximum, minimum, multiply, negative, nextafter,
    not_equal, positive, pow, real, reciprocal, remainder, round, sign, signbit, sin, sinh, sqrt,
    square, subtract, tan, tanh, trunc,
)
from eindb.array_api._manipulation import (
    broadcast_arrays, broadcast_shapes, broadcast_to, concat, expand_dims, flip, moveaxis,
    permute_dims, repeat, reshape, roll, squeeze, stack, take, take_along_axis, tile, unstack,
)
from eindb.array_api._order import (
    argmax, argmin, argsort, isin, nonzero, searchsorted, sort, unique_all, unique_counts,
    unique_inverse, unique_values, where,
)
from eindb.array_api._statistics import (
    all, any, count_nonzero, cumulative_prod, cumulative_sum, diff, max, mean, min, prod, std, sum,
    var,
)
from eindb.array_api.linalg import matmul, matrix_transpose, tensordot, vecdot

__all__ = [
    "Array", "Device", "__array_namespace_info__", "abs", "acos", "acosh", "add", "all", "any",
    "arange", "argmax", "argmin", "argsort", "asarray", "asin", "asinh", "astype", "atan", "atan2",
    "atanh", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_or",
    "bitwise_right_shift", "bitwise_xor", "bool", "broadcast_arrays", "broadcast_shapes",
    "broadcast_to", "can_cast", "ceil", "clip", "complex128", "complex64", "concat", "conj",
    "copysign", "cos", "cosh", "count_nonzero", "cumulative_prod", "cumulative_sum", "diff",
    "divide", "e", "empty", "empty_like", "equal", "exp", "expand_dims", "expm1", "eye", "fft",
    "finfo", "flip", "float32", "float64", "floor", "floor_divide", "from_dlpack", "full",
    "full_like", "greater", "greater_equal", "hypot", "iinfo", "imag", "inf", "int16", "int32",
    "int64", "int8", "isdtype", "isfinite", "isin", "isinf", "isnan", "less", "less_equal",
    "linalg", "linspace", "log", "log10", "log1p", "log2", "logaddexp", "logical_and",
    "logical_not", "logical_or", "logical_xor", "matmul", "matrix_transpose", "max", "maximum",
    "mean", "meshgrid", "min", "minimum", "moveaxis", "multiply", "nan", "negative", "newaxis",
    "nextafter", "nonzero", "not_equal", "ones", "ones_like", "permute_dims", "pi", "positive",
    "pow", "prod", "real", "reciprocal", "remainder", "repeat", "reshape", "result_type", "roll",
    "round", "searchsorted", "sign", "signbit", "sin", "sinh", "sort", "sqrt", "square", "squeeze",
    "stack", "std", "subtract", "sum", "take", "take_along_axis", "tan", "tanh", "tensordot",
    "tile", "tril", "triu", "trunc", "uint16", "uint32", "uint64", "uint8", "unique_all",
    "unique_counts", "unique_inverse", "unique_values", "unstack", "var", "vecdot", "where",
    "zeros", "zeros_like",
]
# fmt: on

__array_api_version__ = "2025.12"

newaxis = None

bool = np.bool_
int8, int16, int32, int64 = np.int8, np.int16, np.int32, np.int64
uint8, uint16, uint32, uint64 = np.uint8, np.uint16, np.uint32, np.uint64
float32, float64, complex64, complex128 = np.float32, np.float64, np.complex64, np.complex128


def __getattr__(name: str) -> Function[Any]:
    if (operation := find_operation("np.", name)) is None:
        raise AttributeError(f"module 'eindb.array_api' has no attribute {name!r}")
    return Function(operation, Array)


# xarray looks for it where NumPy has it.
lib = SimpleNamespace(
    stride_tricks=SimpleNamespace(sliding_window_view=__getattr__("sliding_window_view"))
)
