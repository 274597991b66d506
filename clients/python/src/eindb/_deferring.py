"""Who computes when a tensor meets another library's array.

That library does, so that Dask stays lazy and labels stay on. xarray, like most, takes a tensor as
it is. Dask and pandas take only arrays that they know, so they are handed one.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from eindb._expression import Expression
from eindb._libraries import is_dask, is_pandas

Conversion = Callable[[Any], Any]

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "@": operator.matmul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def overrides(kind: type, protocol: str) -> bool:
    """Whether it is another library's type, with its own `__array_ufunc__` or the like."""
    plain = getattr(np.ndarray, protocol)
    return not issubclass(kind, Expression) and getattr(kind, protocol, plain) is not plain


def conversion_for(operands: Iterable[object]) -> Conversion | None:
    """What a tensor must become for the library of one of these operands to take it."""
    for operand in operands:
        if is_dask(operand):
            return as_dask
        if is_pandas(operand):
            return np.asarray
    return None


def as_dask(tensor: Any) -> Any:
    # Dask's tasks read a snapshot, which would not see an open transaction.
    return tensor.to_dask() if tensor._server.open_transaction is None else np.asarray(tensor)


def converted(value: Any, convert: Conversion) -> Any:
    """`value` with each tensor in it converted, also inside lists, tuples and dicts."""
    if isinstance(value, Expression):
        return convert(value)
    if type(value) in (list, tuple):
        return type(value)(converted(item, convert) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(converted(item, convert) for item in value)
    if type(value) is dict:
        return {key: converted(item, convert) for key, item in value.items()}
    return value
