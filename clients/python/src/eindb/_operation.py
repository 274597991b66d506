"""The kinds of entry in the table of operations."""

from __future__ import annotations

import inspect
import secrets
from collections.abc import Callable
from functools import cached_property
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from eindb._program import Part, Program, session_of, spell_call
from eindb._session import Session

if TYPE_CHECKING:
    from eindb._tensor import Tensor

Result = TypeVar("Result")


def lazy(parts: list[Part]) -> Tensor:
    from eindb._tensor import Tensor  # Its methods are made of operations.

    return Tensor(parts)


def evaluate(parts: list[Part]) -> Any:
    return (session_of(parts) or Session.default()).evaluate(Program.of(parts))


def _items(whole: Tensor, count: int) -> list[Tensor]:
    return [lazy([whole, f"[{i}]"]) for i in range(count)]


class _Source(str):
    """A default, shown as it is written."""

    def __repr__(self) -> str:
        return str(self)


class Operation(Generic[Result]):
    """A function of the query language, and on a tensor a method. The server checks arguments."""

    def __init__(self, name: str, signature: str, description: str) -> None:
        self.__name__ = self.__qualname__ = name
        self.__doc__ = description
        self._signature = signature

    def __repr__(self) -> str:
        return f"<eindb operation {self.__name__}({self._signature})>"

    @overload
    def __get__(self, tensor: None, owner: type) -> Operation[Result]: ...
    @overload
    def __get__(self, tensor: object, owner: type) -> Callable[..., Result]: ...
    def __get__(self, tensor: object, owner: type) -> Any:
        return self if tensor is None else MethodType(self, tensor)

    def __call__(self, *arguments: Any, **keywords: Any) -> Result:
        return self._call_as(self.__name__, arguments, keywords)

    def _call_as(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Result:
        if "seed=" in self._signature:
            arguments, keywords = self._with_seed(arguments, keywords)
        return self._finish(spell_call(name, arguments, keywords))

    def _finish(self, call: list[Part]) -> Result:
        raise NotImplementedError

    def _with_seed(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Otherwise each request would draw new values for the same tensor."""
        seed = secrets.randbits(63)
        parameters = self.__signature__.parameters
        position = list(parameters).index("seed")
        if parameters["seed"].kind is inspect.Parameter.KEYWORD_ONLY or position >= len(arguments):
            return arguments, keywords | ({"seed": seed} if keywords.get("seed") is None else {})
        if arguments[position] is None:
            arguments = (*arguments[:position], seed, *arguments[position + 1 :])
        return arguments, keywords

    @cached_property
    def __signature__(self) -> inspect.Signature:
        parameters = []
        kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
        for text in self._signature.split(", ") if self._signature else []:
            name, _, default = text.partition("=")
            if name.startswith("*"):
                kind = inspect.Parameter.KEYWORD_ONLY
                if name != "*":
                    parameters.append(inspect.Parameter(name[1:], inspect.Parameter.VAR_POSITIONAL))
            else:
                shown = _Source(default) if default else inspect.Parameter.empty
                parameters.append(inspect.Parameter(name, kind, default=shown))
        return inspect.Signature(parameters)


class Lazy(Operation["Tensor"]):
    """Gives a tensor, without a request."""

    def _finish(self, call: list[Part]) -> Tensor:
        return lazy(call)


class Several(Operation[Any]):
    """Gives a tuple of lazy tensors, after asking the server how many there are."""

    def _finish(self, call: list[Part]) -> Any:
        whole = lazy(call)
        return tuple(_items(whole, evaluate(["len(", whole, ")"])))


class Pieces(Several):
    """Gives a list in place of the tuple, as NumPy's `split` does."""

    def _finish(self, call: list[Part]) -> Any:
        return list(super()._finish(call))


class Gradient(Operation[Any]):
    """Gives a tensor, or a list of them for a list of variables."""

    def _call_as(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        whole = lazy(spell_call(name, arguments, keywords))
        lists = [
            each for each in (*arguments, *keywords.values()) if isinstance(each, list | tuple)
        ]
        return _items(whole, len(lists[0])) if lists else whole


class Eager(Operation[Any]):
    """Gives a Python value, computed at once."""

    def _finish(self, call: list[Part]) -> Any:
        return evaluate(call)


class Property:
    """A lazy attribute of a tensor, such as `T`."""

    def __init__(self, name: str, signature: str, description: str) -> None:
        self.function = Lazy(name, signature, description)
        self.__doc__ = description

    @overload
    def __get__(self, tensor: None, owner: type) -> Lazy: ...
    @overload
    def __get__(self, tensor: object, owner: type) -> Tensor: ...
    def __get__(self, tensor: object, owner: type) -> Any:
        return self.function if tensor is None else self.function(tensor)
