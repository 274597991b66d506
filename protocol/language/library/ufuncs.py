"""What all elementwise functions and reductions share.

The interpreter calls these with the operation and its own name, such as `np.add` and "add".
"""

import math

import numpy as np

_REDUCTION_OF_UFUNC = {
    "add": "sum",
    "mul": "prod",
    "minimum": "min",
    "maximum": "max",
    "fmin": "nanmin",
    "fmax": "nanmax",
    "bitwise_and": "bitwise_and",
    "bitwise_or": "bitwise_or",
    "bitwise_xor": "bitwise_xor",
}

# The functions whose operands may come in any order, each with its identity or None.
_IDENTITIES = {
    "add": 0,
    "mul": 1,
    "minimum": None,
    "maximum": None,
    "fmin": None,
    "fmax": None,
    "logical_and": True,
    "logical_or": False,
    "logical_xor": False,
    "bitwise_and": -1,
    "bitwise_or": 0,
    "bitwise_xor": 0,
    "gcd": 0,
    "hypot": 0,
    "logaddexp": -np.inf,
    "logaddexp2": -np.inf,
}

# The engine accumulates those and these.
_ORDERED_IN_ENGINE = ("sub", "div", "floor_divide", "mod", "pow", "lcm")


def _cast_within_kind(x, dtype):
    if not np.can_cast(x.dtype, dtype, "same_kind"):
        raise TypeError(f"{x.dtype} cannot be cast to {dtype} within its kind")
    return x.astype(dtype)


def _only_output(out):
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


def _into(out, result):
    """The result as it would be in `out`. A statement then writes it there."""
    out = _only_output(out)
    if out is None:
        return result
    if np.shape(out) != result.shape:
        raise ShapeError(f"out= has the shape {np.shape(out)}, but the result {result.shape}")
    return _cast_within_kind(result, _tensor(out).dtype)


def _mask(where):
    mask = _tensor(where)
    if mask.dtype.kind != "b":
        raise TypeError(f"where= takes bools, not {mask.dtype}")
    return mask


def _ufunc_with_options(function, name, *operands, where=True, out=None, dtype=None, **options):
    if dtype is not None and _as_dtype(dtype).kind != "b":
        dtype = _as_dtype(dtype)
        operands = [_operand_as(x, dtype) for x in operands]
    if where is not True:
        # What is left out must not divide by zero, nor spoil a gradient.
        where = _mask(where)
        operands = [np.where(where, x, True) if isinstance(x, np.ndarray) else x for x in operands]
    result = function(*operands, **options)
    if dtype is not None:
        result = _cast_within_kind(result, _as_dtype(dtype))
    out = _only_output(out)
    if out is not None:
        result = _into(out, np.broadcast_to(result, np.shape(out)))
    return result if where is True else np.where(where, result, False if out is None else out)


def _operand_as(x, dtype):
    if isinstance(x, (int, float, complex)) and _promoted(dtype, x) == dtype:
        return np.array(x, dtype)
    return _cast_within_kind(_tensor(x), dtype)


def _reduction_with_options(
    function, name, a, *rest, where=True, initial=None, out=None, **options
):
    a = _tensor(a)
    axis = rest[0] if rest else options.get("axis", options.get("axes"))
    kind = name.removeprefix("nan")
    if initial is not None and kind not in ("sum", "prod", "min", "max"):
        raise TypeError("it takes no 'initial'")
    if where is not True:
        where = np.broadcast_to(_mask(where), a.shape)

    if kind in ("min", "max") and initial is not None:
        result = _extreme_from(initial, name, a, where, axis, options.get("keepdims", False))
    elif where is True:
        result = function(a, *rest, **options)
    elif kind in ("sum", "any", "prod", "all"):
        result = function(np.where(where, a, kind in ("prod", "all")), *rest, **options)
    elif kind in ("mean", "var", "std"):
        result = _statistic_where(where, name, a, axis, rest, options)
    elif kind in ("min", "max"):
        raise ValueError("where= needs initial= too, since there is no identity")
    else:
        raise TypeError("it takes no 'where'")

    if kind in ("sum", "prod") and initial is not None:
        initial = np.array(initial, result.dtype)
        result = result + initial if kind == "sum" else result * initial
    return _into(out, result)


def _extreme_from(initial, name, a, where, axis, keepdims):
    initial = np.array(initial, a.dtype)
    if math.prod(a.shape[i] for i in _axes(axis, a.ndim)) == 0:
        return np.broadcast_to(initial, a.sum(axis, keepdims=keepdims).shape)
    if name.startswith("nan"):
        where = where & (a == a)
    values = a if where is True else np.where(where, a, initial)
    if name.endswith("min"):
        return np.minimum(values.min(axis, keepdims=keepdims), initial)
    return np.maximum(values.max(axis, keepdims=keepdims), initial)


def _statistic_where(where, name, a, axis, rest, options):
    """What is left out becomes NaN, which is ignored; a NaN of the tensor's own is not."""
    ignoring = {"mean": np.nanmean, "var": np.nanvar, "std": np.nanstd}[name.removeprefix("nan")]
    result = ignoring(np.where(where, a, np.nan), *rest, **options)
    if name.startswith("nan"):
        return result
    has_nan = (where & np.isnan(a)).any(axis, keepdims=options.get("keepdims", False))
    return np.where(has_nan, np.nan, result)


def _folded_operand(function, name, array, dtype):
    """In the dtype that NumPy folds in."""
    array = _tensor(array)
    if dtype is None and name in ("add", "mul"):
        dtype = array.sum().dtype
    elif dtype is None:
        dtype = function(np.ones((), array.dtype), np.ones((), array.dtype)).dtype
    return array.astype(dtype)


def _fold_in_pairs(function, rows):
    while len(rows) > 1:
        half = len(rows) // 2
        rows = np.concatenate([function(rows[:half], rows[half : 2 * half]), rows[2 * half :]])
    return rows[0]


def _ufunc_reduce(
    function, name, array, axis=0, dtype=None, out=None, keepdims=False, initial=None, where=True
):
    x = _folded_operand(function, name, array, dtype)
    axes = () if x.ndim == 0 and axis in (0, -1) else _axes(axis, x.ndim)
    plain = {"add": np.sum, "mul": np.prod, "minimum": np.min, "maximum": np.max}.get(name)
    if plain is not None:
        result = plain(x, axes, keepdims=keepdims, initial=initial, where=where)
        return _into(out, result.astype(x.dtype))
    if len(axes) > 1 and name not in _IDENTITIES:
        raise ValueError("its operands have an order, so it takes only one axis")

    kept = [n for i, n in enumerate(x.shape) if i not in axes]
    count = math.prod(x.shape[i] for i in axes)
    start = _IDENTITIES.get(name) if initial is None else initial
    if start is None and (count == 0 or where is not True):
        raise ValueError("it has no identity, so this needs initial=")
    if where is not True:
        if name not in _IDENTITIES:
            raise ValueError("its operands have an order, so it takes no where=")
        filler = start if _IDENTITIES[name] is None else _IDENTITIES[name]
        x = np.where(_mask(where), x, np.array(filler).astype(x.dtype))
    rows = np.moveaxis(x, axes, tuple(range(len(axes)))).reshape([count, *kept])
    if start is not None:
        first = np.broadcast_to(np.array(start).astype(x.dtype), [1, *kept])
        rows = np.concatenate([first, rows])
    if name in _IDENTITIES:
        result = _fold_in_pairs(function, rows)
    else:
        result = _ufunc_accumulate(function, name, rows)[-1]
    if keepdims:
        result = result.reshape([1 if i in axes else n for i, n in enumerate(x.shape)])
    return _into(out, result)


def _ufunc_accumulate(function, name, array, axis=0, dtype=None, out=None):
    x = _folded_operand(function, name, array, dtype)
    if x.ndim == 0:
        raise TypeError("it needs at least one axis")
    if name in _IDENTITIES or name in _ORDERED_IN_ENGINE:
        return _into(out, accumulate(x, name, axis))
    rows = list(np.moveaxis(x, axis, 0))
    for i in range(1, len(rows)):
        rows[i] = function(rows[i - 1], rows[i]).astype(x.dtype)
    return _into(out, np.stack(rows, axis) if rows else x)


def _ufunc_reduceat(function, name, array, indices, axis=0, dtype=None, out=None):
    x = _folded_operand(function, name, array, dtype)
    axis = _axis(axis, x.ndim)
    extent = x.shape[axis]
    starts = _tensor(indices)
    if starts.ndim != 1:
        raise ShapeError(f"the indices must be a vector, not of the shape {starts.shape}")
    if len(starts) == 0:
        return _into(out, x.take([], axis))
    if starts.dtype.kind not in "iu":
        raise TypeError(f"the indices must be integers, not {starts.dtype}")
    if ((starts < 0) | (starts >= extent)).any():
        raise IndexError(f"an index is out of range for an axis of {extent}")

    reduction = _REDUCTION_OF_UFUNC.get(
        name.replace("logical", "bitwise") if x.dtype == bool else name
    )
    if reduction is not None and (starts[1:] >= starts[:-1]).all():
        first = starts[0].item()
        slots = np.searchsorted(starts, np.arange(first, extent), side="right") - 1
        result = scatter_reduce(_between(x, axis, first, None), slots, reduction, len(starts), axis)
        # As in NumPy, an empty run gives the slice at which it starts.
        is_empty = _on_axis(np.pad(starts[1:] == starts[:-1], (0, 1)), axis, x.ndim)
        if is_empty.any():
            result = np.where(is_empty, x.take(starts, axis), result)
        return _into(out, result.astype(x.dtype))
    bounds = [*starts.tolist(), extent]
    parts = [
        _ufunc_reduce(function, name, _between(x, axis, low, high), axis, x.dtype)
        if high > low + 1
        else _at(x, axis, low)
        for low, high in zip(bounds[:-1], bounds[1:], strict=True)
    ]
    return _into(out, np.stack(parts, axis))


def _ufunc_outer(function, name, a, b, **options):
    a = _tensor(a)
    return function(a.reshape(a.shape + (1,) * np.ndim(b)), _tensor(b), **options)


def _ufunc_at(function, name, a, indices, b=None):
    a = _tensor(a)
    places = np.arange(a.size).reshape(a.shape)[indices]
    flat = a.flatten()
    values = None if b is None else np.broadcast_to(b, places.shape).flatten()
    reduction = "sum" if name == "sub" else _REDUCTION_OF_UFUNC.get(name)
    # An integer is rounded after each step, which one reduction would not do.
    if reduction is not None and b is not None:
        dtype = _promoted(a, b)
        if dtype.kind in "biu" or a.dtype.kind in "fc":
            steps = scatter_reduce(values.astype(dtype), places.flatten(), reduction, a.size)
            return function(flat, steps.astype(dtype)).astype(a.dtype).reshape(a.shape)
    for i, place in enumerate(places.flatten().tolist()):
        step = function(flat[place]) if b is None else function(flat[place], values[i])
        flat[place] = step.astype(a.dtype)
    return flat.reshape(a.shape)
