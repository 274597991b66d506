"""NumPy's functions on tensors: lazy where the server has them, and otherwise on fetched values."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from eindb._expression import Expression
from eindb._operation import MakeLazy, Operation
from eindb._operations import Functions, Methods

_PREFIXES = {"numpy": "np.", "numpy.linalg": "np.linalg."}
_WRITERS = (np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask)


def _find_operation(name: str) -> Operation | None:
    found = vars(Methods).get(name) or vars(Functions).get(name)
    return found if isinstance(found, Operation) else None


def _fetched(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_fetched, value))
    return np.asarray(value) if isinstance(value, Expression) else value


def _refuse_as_targets(*targets: Any) -> None:
    """NumPy would write into a fetched copy, and the write would be lost."""
    if any(isinstance(target, Expression) for target in targets):
        raise TypeError("NumPy cannot write into a tensor; assign to it, as in x[...] = np.exp(x)")


def _call_locally(
    function: Callable[..., Any], arguments: tuple[Any, ...], keywords: Mapping[str, Any]
) -> Any:
    out = keywords.get("out")
    _refuse_as_targets(*out if isinstance(out, tuple) else [out])
    return function(*_fetched(arguments), **{name: _fetched(x) for name, x in keywords.items()})


def call_ufunc(
    lazy: MakeLazy,
    ufunc: np.ufunc,
    method: str,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    if method == "at":
        _refuse_as_targets(arguments[0])
    operation = _find_operation(ufunc.__name__)
    is_numpys = getattr(np, ufunc.__name__, None) is ufunc
    if operation and is_numpys and method == "__call__" and not keywords:
        return operation.call(lazy, operation.name, arguments, {})
    return _call_locally(getattr(ufunc, method), arguments, keywords)


def call_function(
    lazy: MakeLazy,
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    name = function.__name__
    if function in (np.shape, np.ndim, np.size) and len(arguments) == 1 and not keywords:
        return getattr(arguments[0], name)
    if function is np.where and len(arguments) == 1:
        return call_function(lazy, np.nonzero, arguments, keywords)
    if function in _WRITERS and arguments:
        _refuse_as_targets(arguments[0])
    operation = _find_operation(name)
    prefix = _PREFIXES.get(function.__module__)
    if operation and prefix and "out" not in keywords:
        # The prefix asks for NumPy's meaning of `split` and `norm`.
        return operation.call(lazy, prefix + name, arguments, keywords)
    return _call_locally(function, arguments, keywords)
