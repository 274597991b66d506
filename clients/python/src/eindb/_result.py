"""What NumPy's other functions give: an array that is downloaded only if it must be.

The first release fetched a tensor for a function such as `np.cov`, and so gave an ndarray. Programs
rely on all that an ndarray does, and yet `np.fft.fft(t)[0]` should not download a whole transform.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from eindb import _arrays
from eindb._array import Array
from eindb._expression import Part, spell
from eindb._tensor import Tensor

_ATTRIBUTES = frozenset(name for name in dir(np.ndarray) if not name.startswith("_"))
# An ndarray's methods of these names work in place, whereas a tensor's give a copy.
_IN_PLACE = {"partition", "resize", "sort"}
_LOCAL_ONLY = (_ATTRIBUTES - {*dir(Array)}) | _IN_PLACE
_VIEW_ATTRIBUTES = {"T", "imag", "mT", "real"}
_VIEW_METHODS = {"ravel", "reshape", "squeeze", "swapaxes", "transpose"}
_VIEW_FUNCTIONS = {
    *(getattr(np, name) for name in _VIEW_METHODS),
    *(np.expand_dims, np.flip, np.fliplr, np.flipud, np.imag, np.moveaxis, np.real, np.rot90),
}

_ARITHMETIC = [
    *("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"),
    *("and", "or", "xor", "lshift", "rshift"),
]
_OPERATORS = [
    *(side + name for name in _ARITHMETIC for side in ("", "r")),
    *["lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "invert", "abs", "contains"],
]

Take = Callable[[Any], _arrays.Array]


class Result(Array):
    """An array that the server keeps, until it is used as only an ndarray can be: written to, or
    asked for something such as `flags`. Then it is downloaded, and stands for that ndarray.

    Its slices are views, and what has rank 0 is one of NumPy's scalars.
    """

    _precedence = -1

    _view_of: tuple[Result, Take] | None = None
    _downloaded: _arrays.Array | None = None
    _moved = False
    """Whether the downloaded values may differ from the server's, for it and all its views."""

    @staticmethod
    def _of(parts: list[Part]) -> Any:
        result = Result(parts)
        facts = vars(result).get("_facts")
        return result.numpy()[()] if facts and not facts.shape else result

    @property
    def _root(self) -> Result:
        return self._view_of[0]._root if self._view_of else self

    def _download(self) -> _arrays.Array:
        if self._downloaded is None:
            if self._view_of is None:
                self._downloaded = super().__array__()
            else:
                base, take = self._view_of
                self._downloaded = take(base._download())
        return self._downloaded

    def _as_target(self) -> _arrays.Array:
        values = self._download()
        self._root._moved = True
        return values

    def _present(self) -> Any:
        return self._download() if self._root._moved else self

    @property
    def _parts(self) -> tuple[Part, ...]:
        return tuple(spell(self._download())) if self._root._moved else (self._slot,)

    @_parts.setter
    def _parts(self, parts: object) -> None:
        """Binding sets the slot too."""

    def _view(self, take: Take, on_server: Callable[[], Any]) -> Any:
        if self._root._moved:
            return take(self._download())
        if isinstance(view := on_server(), Result):
            view._view_of = self, take
        return view

    def __getattribute__(self, name: str) -> Any:
        if name not in _ATTRIBUTES:
            return super().__getattribute__(name)
        if name in _LOCAL_ONLY or self._root._moved:
            return getattr(self._as_target(), name)
        own = super().__getattribute__(name)
        if name in _VIEW_ATTRIBUTES:
            return self._view(lambda x: getattr(x, name), lambda: own)
        if name in _VIEW_METHODS:
            return lambda *arguments, **keywords: self._view(
                lambda x: getattr(x, name)(*arguments, **keywords),
                lambda: own(*arguments, **keywords),
            )
        return own

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _ATTRIBUTES:
            setattr(self._as_target(), name, value)
        else:
            super().__setattr__(name, value)

    def __getitem__(self, key: Any) -> Any:
        subscripts = key if isinstance(key, tuple) else (key,)
        integers = [each for each in subscripts if np.issubdtype(type(each), np.integer)]
        is_element = len(integers) == len(subscripts) == self.ndim
        # A loop over elements would otherwise make requests for each.
        if self._root._moved or (is_element and self._root._facts.is_small):
            return self._download()[key]
        others = [
            each for each in subscripts if each is None or isinstance(each, slice | type(...))
        ]
        if len(integers) + len(others) < len(subscripts):
            return super().__getitem__(key)
        return self._view(lambda x: x[key], lambda: Array.__getitem__(self, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        self._as_target()[key] = value

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        """The rows of a matrix are views, which the loop may write to."""
        return iter(self._download() if self.ndim == 1 else self._as_target())

    def __array_function__(
        self, function: Any, types: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        def on_server() -> Any:
            return Tensor.__array_function__(self, function, types, arguments, keywords)

        if function in _VIEW_FUNCTIONS and arguments and arguments[0] is self:
            return self._view(lambda x: function(x, *arguments[1:], **keywords), on_server)
        return on_server()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> _arrays.Array:
        if self._root._moved or copy is False:
            values = self._as_target()
            return np.array(values, dtype) if copy else np.asarray(values, dtype)
        return super().__array__(dtype)

    def __copy__(self) -> Result:
        duplicate = object.__new__(Result)
        values = self._download().copy() if self._root._moved else None
        vars(duplicate).update(
            vars(self), _view_of=None, _downloaded=values, _moved=self._root._moved
        )
        return duplicate

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)

    def __repr__(self) -> str:
        return repr(np.asarray(self)) if self._facts.is_small else super().__repr__()

    def __str__(self) -> str:
        return str(np.asarray(self)) if self._facts.is_small else repr(self)

    def __format__(self, specification: str) -> str:
        return super().__format__(specification) if specification else str(self)


def _wherever_it_is(name: str) -> Callable[..., Any]:
    def apply(result: Result, *operands: Any) -> Any:
        owner = np.ndarray if result._root._moved else Tensor
        return getattr(owner, name)(result._present(), *operands)

    return apply


def _in_place(name: str) -> Callable[[Result, Any], Result]:
    def update(result: Result, operand: Any) -> Result:
        getattr(result._as_target(), name)(operand)
        return result

    return update


for _name in _OPERATORS:
    setattr(Result, f"__{_name}__", _wherever_it_is(f"__{_name}__"))
for _name in _ARITHMETIC:
    setattr(Result, f"__i{_name}__", _in_place(f"__i{_name}__"))
