"""The array of the array API standard: a tensor that has a value."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eindb import _arrays
from eindb._dtypes import dtype_name
from eindb._expression import Part, session_of, spell, spell_call, spell_index
from eindb._facts import Facts, facts_of_index
from eindb._session import Session
from eindb._tensor import Tensor
from eindb._workspace import Workspace


def _in_place(symbol: str) -> Callable[[Array, Any], Array]:
    def update(array: Array, operand: Any) -> Array:
        array._bind([array], [f" {symbol}= ", *spell(operand)])
        return array

    return update


class Array(Tensor):
    """A tensor whose value is fixed when it is made, whatever is written later. The server keeps it
    while this object lives. Assigning into it changes no other tensor, and whatever is computed
    from it is an `Array` too.
    """

    _has_value = True

    def __init__(
        self, parts: Sequence[Part], session: Session | None = None, facts: Facts | None = None
    ) -> None:
        self._session = session_of(parts, session) or Session.default()
        self._bind(parts, (), facts)

    def __copy__(self) -> Array:
        duplicate = object.__new__(Array)
        vars(duplicate).update(vars(self))
        return duplicate

    def __reduce__(self) -> tuple[Any, ...]:
        """The values themselves, since a pickle may outlive the process."""
        return Array, (spell(self._values()), self._session)

    __iadd__, __isub__, __imul__ = _in_place("+"), _in_place("-"), _in_place("*")
    __itruediv__, __imod__ = _in_place("/"), _in_place("%")
    __ipow__, __imatmul__ = _in_place("**"), _in_place("@")
    __iand__, __ior__, __ixor__ = _in_place("&"), _in_place("|"), _in_place("^")
    __ilshift__, __irshift__ = _in_place("<<"), _in_place(">>")

    def __floordiv__(self, other: Any) -> Array:
        return floor_divide(self, other)

    def __rfloordiv__(self, other: Any) -> Array:
        return floor_divide(other, self)

    def __ifloordiv__(self, other: Any) -> Array:
        if "float" not in self._facts.dtype:
            return _in_place("//")(self, other)
        self[...] = floor_divide(self, other)
        return self

    def __getitem__(self, key: Any) -> Tensor:
        # xarray indexes each axis by itself, and most of those steps take everything.
        subscripts = key if isinstance(key, tuple) else (key,)
        slices = sum(isinstance(each, slice) and each == slice(None) for each in subscripts)
        ellipses = sum(each is Ellipsis for each in subscripts)
        if slices + ellipses == len(subscripts) and slices <= self.ndim and ellipses <= 1:
            return copy.copy(self)
        if facts := facts_of_index(self._facts, key):
            return Array([self, *spell_index(key)], facts=facts)
        return super().__getitem__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._bind([self], [*spell_index(key), " = ", *spell(value)])

    # Facts: none is a request.

    @property
    def schema(self) -> tuple[str, tuple[int, ...]]:
        return self._facts.dtype, self._facts.shape

    @property
    def shape(self) -> tuple[int, ...]:
        return self._facts.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def layout(self) -> str:
        return self._facts.layout

    @property
    def real(self) -> Tensor:  # type: ignore[override]
        """xarray asks for it, and for `imag`, whenever it checks that something is an array."""
        return super().real if "complex" in self._facts.dtype else copy.copy(self)

    @property
    def imag(self) -> Tensor:  # type: ignore[override]
        if "complex" in self._facts.dtype or self._facts.layout == "sparse":
            return super().imag
        return Array(["zeros_like(", self, ")"], facts=self._facts)

    def astype(self, dtype: Any, *more: Any, **options: Any) -> Tensor:
        """To average durations, xarray takes their counts for dates, as NumPy allows."""
        if "timedelta" in self._facts.dtype and "datetime" in dtype_name(dtype):
            return self.astype("int64").astype(dtype, *more, **options)
        return super().astype(dtype, *more, **options)

    def __len__(self) -> int:
        return self.shape[0] if self.shape else super().__len__()

    def _repr_inline_(self, max_width: int) -> str:
        """What xarray shows in a dataset's list of variables."""
        return "eindb.Array"

    # Values.

    def numpy(self) -> _arrays.Array:
        self._prepare_to_fetch(itself=True)
        return super().numpy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> _arrays.Array:
        self._prepare_to_fetch(itself=True)
        return super().__array__(dtype, copy)

    def view(self, dtype: Any) -> Any:
        """The fetched values' bytes in another dtype, which is how zarr reads each chunk."""
        return np.asarray(self).view(dtype)

    def item(self, *index: Any) -> Any:
        self._prepare_to_fetch(itself=False)  # The server remembers an item by itself.
        return super().item(*index)

    def _prepare_to_fetch(self, *, itself: bool) -> None:
        Workspace.of(self._server).prepare_to_fetch(self._slot, itself=itself)

    def _bind(
        self, parts: Sequence[Part], change: Sequence[Part], facts: Facts | None = None
    ) -> None:
        session_of(change, self._server)
        self._slot, facts = Workspace.of(self._server).bind(self._server, parts, change, facts)
        self._parts = (self._slot,)
        if facts is not None:  # Only steps on the way, such as a tuple of results, have none.
            self._facts: Facts = facts


def floor_divide(x1: Tensor | float, x2: Tensor | float, /) -> Array:
    """The quotient, rounded down. By the standard `inf // 2` is inf, where NumPy has NaN."""
    return Array(spell_call("_floor_divide_", [x1, x2], {}))


def as_array(tensor: Tensor, session: Session | None = None) -> Array:
    """A new array with the value that the tensor has now."""
    return copy.copy(tensor) if isinstance(tensor, Array) else Array([tensor], session)
