"""The kinds of entry in the table of operations.

The class `Tensor` inherits its methods from the table, so the table cannot name that class. Whoever
inherits from it says how a lazy result is made.
"""

from __future__ import annotations

import inspect
import re
import secrets
from collections import namedtuple
from collections.abc import Callable
from functools import cache, cached_property
from types import MethodType
from typing import Any, Generic, TypeAlias, TypeVar, overload

import numpy as np

from eindb._dtypes import as_numpy_reads
from eindb._expression import Part, program_of, session_of, spell_call
from eindb._session import Session

Result = TypeVar("Result")
MakeLazy: TypeAlias = Callable[[list[Part]], Any]

# The server lacks these, so `x.sum(where=m)` goes the way of `np.sum(x, where=m)`.
_NUMPYS_OPTIONS = {"initial", "out", "where"}

# For each part of a result, its length if it is a list; and the names of the parts. It does not
# name `list` or `tuple`, since a stored tensor may have either name.
_OUTLINE = """
def outline_(x):
    is_one = lambda y: y is None or isinstance(y, np.ndarray) or np.isscalar(y)
    if is_one(x):
        return None, ()
    return [None if is_one(y) else len(y) for y in x], x._fields if x[:0] == () else ()
"""


class Table(Generic[Result]):
    """A class whose attributes are operations. A subclass's `_lazy` makes their `Result`."""

    _lazy: MakeLazy


def _evaluate(parts: list[Part]) -> Any:
    return (session_of(parts) or Session.default()).evaluate(program_of(parts))


def _items(lazy: MakeLazy, whole: Part, count: int) -> list[Any]:
    return [lazy([whole, f"[{i}]"]) for i in range(count)]


@cache
def _named_tuple(fields: tuple[str, ...]) -> Any:
    return namedtuple("Result", fields)


def _fixed_seed(seed: Any) -> Any:
    """Otherwise each request would draw new values for the same tensor."""
    return secrets.randbits(63) if seed is None else seed


class _Source(str):
    """A default, shown as it is written."""

    def __repr__(self) -> str:
        return str(self)


class Operation:
    """A function of the query language, and on a tensor a method. The server checks arguments."""

    def __init__(self, name: str, parameters: str, description: str) -> None:
        """`parameters` is in Python's syntax, with `|` between the names of one parameter."""
        self.name = name
        self.parameters = parameters
        self.description = description

    def __get__(self, tensor: object, table: type[Table[Any]]) -> Callable[..., Any]:
        function: Function[Any] = Function(self, table._lazy)
        return function if tensor is None else MethodType(function, tensor)

    def call(
        self, lazy: MakeLazy, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        """`name` is the operation's own, with or without one of NumPy's prefixes."""
        if not _NUMPYS_OPTIONS.isdisjoint(keywords.keys() - self.keywords) and hasattr(np, name):
            return getattr(np, name)(*arguments, **keywords)
        positional, named = list(arguments), dict(keywords)
        self._amend("seed", _fixed_seed, positional, named)
        # TinyChain's names for things keep its short dtypes, which count bits.
        if not self.name.startswith(("Dense.", "Sparse.")) and self.name != "cast":
            self._amend("dtype", as_numpy_reads, positional, named)
        return self._finish(lazy, spell_call(name, positional, named))

    def _finish(self, lazy: MakeLazy, call: list[Part]) -> Any:
        return lazy(call)

    def _amend(
        self, name: str, amend: Callable[[Any], Any], positional: list[Any], named: dict[str, Any]
    ) -> None:
        """Replaces the argument for a parameter, if there is one. A missing argument is None."""
        if (parameter := self.signature.parameters.get(name)) is None:
            return
        position = list(self.signature.parameters).index(name)
        if parameter.kind is not parameter.KEYWORD_ONLY and position < len(positional):
            positional[position] = amend(positional[position])
        elif (value := amend(named.get(name))) is not None:
            named[name] = value

    @property
    def _texts(self) -> list[str]:
        """One for each parameter. The commas in a tuple do not count."""
        return re.split(r", (?![^(]*\))", self.parameters) if self.parameters else []

    @cached_property
    def keywords(self) -> set[str]:
        """All names of all parameters."""
        return {name for text in self._texts for name in text.partition("=")[0].split("|")}

    @cached_property
    def signature(self) -> inspect.Signature:
        parameters = []
        kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
        for text in self._texts:
            names, _, default = text.partition("=")
            name = names.partition("|")[0]
            if name.startswith("**"):
                parameters.append(inspect.Parameter(name[2:], inspect.Parameter.VAR_KEYWORD))
            elif name.startswith("*"):
                kind = inspect.Parameter.KEYWORD_ONLY
                if name != "*":
                    parameters.append(inspect.Parameter(name[1:], inspect.Parameter.VAR_POSITIONAL))
            else:
                shown = _Source(default) if default else inspect.Parameter.empty
                parameters.append(inspect.Parameter(name, kind, default=shown))
        return inspect.Signature(parameters)


class Function(Generic[Result]):
    """An operation as users call it, with its name, docstring and signature."""

    def __init__(self, operation: Operation, lazy: MakeLazy) -> None:
        self.__name__ = self.__qualname__ = operation.name
        self.__doc__ = operation.description
        self.__signature__ = operation.signature
        self._operation = operation
        self._lazy = lazy

    def __repr__(self) -> str:
        return f"<eindb operation {self.__name__}{self.__signature__}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Function) and other.__name__ == self.__name__

    def __hash__(self) -> int:
        return hash(self.__name__)

    def __call__(self, *arguments: Any, **keywords: Any) -> Result:
        result: Result = self._operation.call(self._lazy, self.__name__, arguments, keywords)
        return result


class Lazy(Operation):
    """Gives a tensor, without a request."""

    def __get__(self, tensor: object, table: type[Table[Result]]) -> Callable[..., Result]:
        return super().__get__(tensor, table)


class Property(Operation):
    """A lazy attribute of a tensor, such as `T`."""

    @overload
    def __get__(self, tensor: None, table: type[Table[Result]]) -> Callable[..., Result]: ...
    @overload
    def __get__(self, tensor: object, table: type[Table[Result]]) -> Result: ...
    def __get__(self, tensor: object, table: type[Table[Any]]) -> Any:
        function = super().__get__(tensor, table)
        return function if tensor is None else function()


class Several(Operation):
    """Gives a tuple of lazy tensors, or just one, after asking the server what there will be."""

    def _finish(self, lazy: MakeLazy, call: list[Part]) -> Any:
        whole = lazy(call)
        if hasattr(whole, "_facts"):
            return whole  # It is known to be one tensor.
        lengths, fields = _evaluate([_OUTLINE, "outline_(", whole, ")"])
        if lengths is None:
            return whole
        parts = zip(_items(lazy, whole, len(lengths)), lengths, strict=True)
        items = [part if length is None else _items(lazy, part, length) for part, length in parts]
        return _named_tuple(tuple(fields))(*items) if fields else tuple(items)


class Pieces(Several):
    """Gives a list in place of the tuple, as NumPy's `split` does."""

    def _finish(self, lazy: MakeLazy, call: list[Part]) -> Any:
        return list(super()._finish(lazy, call))


class Gradient(Operation):
    """Gives a tensor, or a list of them for a list of variables."""

    def call(
        self, lazy: MakeLazy, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        if program_of(spell_call(name, arguments, keywords)).slots:
            raise TypeError("an Array forgets how it was computed, so grad needs lazy tensors")
        whole = super().call(lazy, name, arguments, keywords)
        lists = [
            each for each in (*arguments, *keywords.values()) if isinstance(each, list | tuple)
        ]
        return _items(lazy, whole, len(lists[0])) if lists else whole


class Spaced(Lazy):
    """Gives a tensor, and with `retstep` its spacing too."""

    def call(
        self, lazy: MakeLazy, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        whole = super().call(lazy, name, arguments, keywords)
        by_name = dict(zip(self.signature.parameters, arguments, strict=False)) | keywords
        return tuple(_items(lazy, whole, 2)) if by_name.get("retstep") else whole


class Eager(Operation):
    """Gives a Python value, computed at once."""

    def _finish(self, lazy: MakeLazy, call: list[Part]) -> Any:
        return _evaluate(call)
