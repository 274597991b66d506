"""NumPy's functions on tensors: lazy where the server has them, and otherwise on fetched values."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Collection, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from eindb import _operations, errors
from eindb._deferring import Conversion, as_dask, conversion_for, converted, overrides
from eindb._dtypes import numpy_dtype
from eindb._expression import Expression
from eindb._operation import MakeLazy, Operation
from eindb._reductions import reduce_part

_PREFIXES = {"numpy": "np.", "numpy.fft": "np.fft.", "numpy.linalg": "np.linalg."}
_WRITERS = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}

# The first release had these on the server, and they give lazy tensors. It fetched for the others,
# so programs rely on ndarrays from those. The list never changes.
_ALWAYS_LAZY = frozenset("""
    absolute add all allclose amax amin angle any arccos arccosh arcsin arcsinh arctan arctan2
    arctanh argmax argmin argsort argwhere around array_equal astype bitwise_and bitwise_or
    bitwise_xor broadcast_to ceil clip concatenate cond conjugate copy cos cosh count_nonzero cumsum
    diagonal diff divide dot einsum empty_like equal exp expand_dims expm1 flatnonzero flip floor
    floor_divide full_like greater greater_equal histogram hstack hypot imag inv invert isclose
    isfinite isinf isnan left_shift less less_equal linspace log log10 log1p log2 logaddexp
    logical_and logical_not logical_or logical_xor matmul matrix_transpose max maximum mean median
    min minimum moveaxis multiply nan_to_num nanmax nanmean nanmin nanstd nansum nanvar negative
    nonzero norm not_equal ones_like outer percentile pinv positive power prod quantile ravel real
    reciprocal remainder repeat reshape right_shift rint round sign sin sinh solve sort split sqrt
    square squeeze stack std subtract sum swapaxes take take_along_axis tan tanh tensordot tile
    trace transpose trunc var vstack where zeros_like
""".split())  # fmt: skip  # noqa: SIM905

# Where the server refuses so, NumPy has either an answer or an error of its own.
_REFUSALS = (
    errors.BadRequestError,
    errors.DivisionByZeroError,
    errors.NonFiniteError,
    errors.TooLargeError,
)

# NumPy rounds their results only at the end.
_COMPUTED_IN_DOUBLE = {np.fft.fft, np.fft.rfft}

# These read no values of any argument.
_OF_DTYPE = {np.can_cast, np.common_type, np.iscomplexobj, np.isrealobj, np.result_type}
_OF_SHAPE = {
    np.diag_indices_from,
    np.einsum_path,
    np.may_share_memory,
    np.shares_memory,
    np.tril_indices_from,
    np.triu_indices_from,
}
# These read no values of their first.
_LIKE = {np.empty_like, np.full_like, np.ones_like, np.zeros_like}


@dataclass(frozen=True)
class _Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    def by_name(self) -> _Call:
        """With the required arguments in place, the others by name, and none that says nothing.

        The server's parameters have NumPy's names, but not always its order.
        """
        if (signature := _signature(self.function)) is None:
            return self
        arguments: list[Any] = []
        keywords: dict[str, Any] = {}
        for name, value in signature.bind(*self.arguments, **self.keywords).arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                arguments += value
            elif parameter.kind is parameter.VAR_KEYWORD:
                keywords |= value
            elif (
                parameter.kind is parameter.POSITIONAL_ONLY or parameter.default is parameter.empty
            ):
                arguments.append(value)
            elif type(value) is not type(parameter.default) or value != parameter.default:
                keywords[name] = value
        return _Call(self.function, tuple(arguments), keywords)

    def run(self, convert: Conversion) -> Any:
        """Has NumPy dispatch it again, with the tensors converted."""
        arguments, keywords = converted((self.arguments, self.keywords), convert)
        return self.function(*arguments, **keywords)

    @property
    def has_array(self) -> bool:
        """Whether an `Array` takes part, so that the result is one too."""
        return any(tensor._has_value for tensor in _tensors_in((self.arguments, self.keywords)))


def _tensors_in(value: Any) -> list[Any]:
    tensors: list[Any] = []
    converted(value, tensors.append)
    return tensors


@cache
def _signature(function: Callable[..., Any]) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except ValueError:  # Before NumPy 2.4, those that are written in C have none.
        return None


def find_operation(prefix: str, name: str) -> Operation | None:
    if prefix + name in _operations.NUMPY:
        return _operations.NUMPY[prefix + name]
    found = vars(_operations.Methods).get(name) or vars(_operations.Functions).get(name)
    return found if isinstance(found, Operation) else None


def _refuse_as_target(target: Any) -> None:
    """NumPy would write into a fetched copy, and the write would be lost."""
    if _tensors_in(target):
        raise TypeError("NumPy cannot write into a tensor; assign to it, as in x[...] = np.exp(x)")


def call_ufunc(
    lazy: MakeLazy, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    _refuse_as_target(inputs[0] if method == "at" else keywords.get("out"))
    call = _Call(getattr(ufunc, method), inputs, keywords)
    operands = (*inputs, *keywords.get("out", ()))
    if convert := conversion_for(operands):
        return call.run(convert)
    if any(overrides(type(operand), "__array_ufunc__") for operand in operands):
        # xarray takes whatever has `dims` for its own, so a stored tensor goes on as a lazy one.
        has_dims = any(isinstance(x, Expression) and hasattr(type(x), "dims") for x in inputs)
        return call.run(lambda each: each[...]) if has_dims else NotImplemented

    operation = find_operation("np.", ufunc.__name__)
    is_numpys = getattr(np, ufunc.__name__, None) is ufunc
    if operation and is_numpys and method == "__call__" and keywords.keys() <= operation.keywords:
        if call.has_array or (ufunc.__name__ in _ALWAYS_LAZY and not keywords):
            return operation.call(lazy, operation.name, inputs, keywords)
        return _compute_and_fetch(call)
    return call.run(np.asarray)


def call_function(
    lazy: MakeLazy,
    function: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    call = _Call(function, arguments, keywords).by_name()
    _refuse_as_target(call.keywords.get("out"))
    if function in _WRITERS:
        _refuse_as_target((*call.arguments[:1], keywords.get("dst")))
    if (answer := _answer_without_values(call)) is not None:
        return answer
    if others := [kind for kind in types if overrides(kind, "__array_function__")]:
        is_dasks = all(kind.__module__.startswith("dask.array") for kind in others)
        return call.run(as_dask) if is_dasks else NotImplemented
    if function is np.where and len(arguments) == 1:
        call = replace(call, function=np.nonzero)
    if call.function.__name__ not in _ALWAYS_LAZY and not call.has_array:
        return _compute_and_fetch(call) if _operation_for(function) else call.run(np.asarray)
    if function in _COMPUTED_IN_DOUBLE and "out" not in call.keywords:
        x = call.arguments[0]
        if (dtype := np.result_type(x)) in (np.float32, np.complex64):
            wide = x.astype(np.promote_types(dtype, np.float64))
            return function(wide, **call.keywords).astype(np.complex64)
    if (result := _call_on_server(lazy, call)) is not None:
        return result
    if function in _LIKE:
        model = converted(call.arguments[0], _of_same_shape)
        call = replace(call, arguments=(model, *call.arguments[1:]))
    return call.run(np.asarray)


def _compute_and_fetch(call: _Call) -> Any:
    """It runs on `Array`s, so that all parts of a result come from the same values."""

    def as_array(tensor: Any) -> Any:
        array = tensor.__array_namespace__().asarray(tensor)
        return array.astype("float32") if array.schema[0] == "bfloat16" else array

    def fetch(array: Any) -> Any:
        return np.asarray(array) if array.ndim else np.asarray(array)[()]

    with suppress(*_REFUSALS):
        return converted(call.run(as_array), fetch)
    return call.run(np.asarray)


def _of_same_dtype(tensor: Any) -> Any:
    return np.empty(0, numpy_dtype(tensor.schema[0]))


def _of_same_shape(tensor: Any) -> Any:
    """Of the same dtype too, in the memory of one element."""
    name, shape = tensor.schema
    return np.broadcast_to(np.zeros((), numpy_dtype(name)), shape)


def _answer_without_values(call: _Call) -> Any | None:
    function = call.function
    if function in (np.shape, np.ndim):
        return getattr(call.arguments[0], function.__name__)
    if function is np.size:
        # No array can stand in for a sparse tensor of 10^30 cells.
        extents = np.array(call.arguments[0].shape, object)
        axis = call.keywords.get("axis")
        return math.prod(extents if axis is None else extents.take(np.array(axis, int, ndmin=1)))
    if function in _OF_DTYPE or (function is np.min_scalar_type and call.arguments[0].ndim > 0):
        return call.run(_of_same_dtype)
    return call.run(_of_same_shape) if function in _OF_SHAPE else None


def _is_foreign(value: Any) -> bool:
    """Whether NumPy takes it, but no tensor can hold it, as with an array of objects.

    Strings count too, since NumPy would turn the numbers beside them into strings.
    """
    if isinstance(value, Expression):
        return False
    if isinstance(value, list | tuple):
        return any(item is None or isinstance(item, str) or _is_foreign(item) for item in value)
    dtype = getattr(value, "dtype", None)
    if isinstance(dtype, np.dtype):
        return dtype.kind in "OSTU" and not isinstance(value, str)
    return inspect.isroutine(value) or isinstance(value, Decimal | Fraction | Set | np.poly1d)


def _operation_for(function: Callable[..., Any]) -> Operation | None:
    prefix = _PREFIXES.get(function.__module__)
    return None if prefix is None else find_operation(prefix, function.__name__)


def _call_on_server(lazy: MakeLazy, call: _Call) -> Any | None:
    """None if the server lacks the function, one of the options, or the kind of an argument."""
    if (operation := _operation_for(call.function)) is None:
        return None
    operands = (*call.arguments, *call.keywords.values())
    if any(map(_is_foreign, operands)) and any(
        tensor.schema[0] != "string" for tensor in _tensors_in(operands)
    ):
        return None
    if lacking := call.keywords.keys() - operation.keywords:
        if lacking <= {"where", "initial"} and isinstance(call.arguments[0], Expression):
            return reduce_part(lazy, call.function, *call.arguments, **call.keywords)
        return None

    has_choice = any(isinstance(x, str) for key, x in call.keywords.items() if key != "dtype")
    try:
        # The prefix asks for NumPy's meaning of `split` and `norm`.
        name = _PREFIXES[call.function.__module__] + call.function.__name__
        result = operation.call(lazy, name, call.arguments, call.keywords)
        if has_choice and isinstance(result, Expression):
            # Only the server knows which it has, of choices such as `order="K"`.
            np.ndim(result)  # type: ignore[arg-type]
    except errors.BadRequestError as error:
        if has_choice and error.code in ("bad_request", "type_error"):
            return None
        raise
    return result
