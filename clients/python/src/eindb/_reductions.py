"""NumPy's `where=` and `initial=`, which the server's reductions lack, made of what it has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from eindb._expression import spell_call
from eindb._operation import MakeLazy

# For each reduction, an element that changes nothing, and how two results combine.
_FOLDS: dict[Callable[..., Any], tuple[bool | None, np.ufunc]] = {
    np.sum: (False, np.add),
    np.nansum: (False, np.add),
    np.prod: (True, np.multiply),
    np.any: (False, np.logical_or),
    np.all: (True, np.logical_and),
    np.max: (None, np.maximum),
    np.amax: (None, np.maximum),
    np.min: (None, np.minimum),
    np.amin: (None, np.minimum),
}


def reduce_part(
    lazy: MakeLazy,
    function: Callable[..., Any],
    x: Any,
    where: Any = True,
    initial: Any = None,
    **options: Any,
) -> Any | None:
    """A lazy tensor, or None where NumPy must do it."""
    mask = lazy(["broadcast_to(", lazy(spell_call("array", [where], {})), ", ", x, ".shape)"])

    def in_dtype_of(model: Any, value: Any) -> Any:
        return lazy(spell_call("astype", [value, lazy([model, ".dtype"])], {}))

    if function is np.mean and options.get("dtype") is None:
        # Doubles, since the sum of a narrower dtype may overflow where its mean does not.
        total = np.sum(np.where(mask, x, False) * np.float64(1), **options)
        return in_dtype_of(np.mean(x, **options), total / np.sum(mask, **options))
    if function not in _FOLDS:
        return None

    neutral, combine = _FOLDS[function]
    # The server has no extreme of nothing, even when there is an initial value.
    if neutral is None and (initial is None or x.size == 0):
        return None
    if where is not True:
        x = np.where(mask, x, in_dtype_of(x, initial) if neutral is None else neutral)
    result = function(x, **options)
    return result if initial is None else combine(result, in_dtype_of(result, initial))
