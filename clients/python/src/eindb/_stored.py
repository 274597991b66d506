"""Tensors that have a name."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from types import MappingProxyType
from typing import Any

import numpy as np

from eindb._expression import (
    Part,
    execute,
    quote,
    spell,
    spell_call,
    spell_index,
)
from eindb._http import Body
from eindb._names import tensor_path
from eindb._past import parse_time
from eindb._session import Session
from eindb._settings import settings
from eindb._tensor import Tensor


@dataclass(frozen=True)
class Version:
    """One entry of a tensor's history. Only a `block` chain has hashes."""

    version: int
    commit: int
    time: datetime
    shape: tuple[int, ...]
    message: str | None
    hash: str | None
    previous: str | None
    author: str | None = None
    """The named token that wrote it."""

    @staticmethod
    def _from_json(entry: Mapping[str, Any]) -> Version:
        known = {field.name: entry[field.name] for field in fields(Version) if field.name in entry}
        known["shape"] = tuple(known["shape"])
        known["time"] = parse_time(known["time"])
        return Version(**known)


def _plain(value: object) -> Any:
    """NumPy's numbers and arrays as JSON can hold them."""
    if not isinstance(value, np.generic | np.ndarray):
        raise TypeError(f"attrs are JSON, which cannot hold a {type(value).__name__}")
    return value.tolist()


def _in_place(symbol: str) -> Callable[[StoredTensor, Any], StoredTensor]:
    def update(tensor: StoredTensor, operand: Any) -> Any:
        if tensor._is_copy:
            return NotImplemented  # Python then binds the variable to a new, lazy tensor.
        tensor._write([f" {symbol}= ", *spell(operand)])
        return tensor

    return update


class StoredTensor(Tensor):
    """A name in a database: it stands for whatever is stored under it, unless `Database.load` has
    tied it to a past state. Assigning to it writes in place, keeping dtype and layout.

    What `copy` makes of it reads the same name, but never writes. `pickle` sends the tensor itself.
    """

    _is_copy = False

    def __init__(self, session: Session, name: str, **past: object) -> None:
        self.name = name
        self._past = {key: value for key, value in past.items() if value is not None}
        parts = spell_call("load", [name], self._past) if self._past else [f"db[{quote(name)}]"]
        super().__init__(parts, session)

    def __copy__(self) -> StoredTensor:
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self), _is_copy=True)
        return duplicate

    @property
    def _identity(self) -> object:
        return self._parts

    __iadd__, __isub__, __imul__ = _in_place("+"), _in_place("-"), _in_place("*")
    __itruediv__, __ifloordiv__, __imod__ = _in_place("/"), _in_place("//"), _in_place("%")
    __ipow__, __imatmul__ = _in_place("**"), _in_place("@")
    __iand__, __ior__, __ixor__ = _in_place("&"), _in_place("|"), _in_place("^")
    __ilshift__, __irshift__ = _in_place("<<"), _in_place(">>")

    def __setitem__(self, key: Any, value: Any) -> None:
        self._write([*spell_index(key), " = ", *spell(value)])

    def __repr__(self) -> str:
        return super().__repr__() if settings.summaries else f"Lazy {self.name!r}"

    @property
    def info(self) -> dict[str, Any]:
        """All that the server knows about the tensor, but for its values."""
        return dict(self._server.call("GET", tensor_path(self.name, "/info"), None, **self._past))

    @property
    def version(self) -> int:
        return int(self.info["version"])

    @property
    def commit(self) -> int | None:
        """The commit that made this version; None inside the transaction that is making it."""
        commit: int | None = self.info["commit"]
        return commit

    @property
    def chain(self) -> str:
        """Either "sync" or "block"."""
        return str(self.info["chain"])

    @property
    def attrs(self) -> Mapping[str, Any]:
        """Read-only; `annotate` changes them."""
        return MappingProxyType(self.info["attrs"])

    @property
    def dims(self) -> tuple[str, ...] | None:
        dims = self.info["dims"]
        return None if dims is None else tuple(dims)

    def annotate(
        self,
        attrs: Mapping[str, Any] | None = None,
        *,
        dims: Sequence[str] | None = None,
        chain: str | None = None,
    ) -> None:
        """Merges `attrs` into the tensor's own, names its axes, or makes its chain "block"."""
        self._require_writable()
        changes = {"attrs": attrs and dict(attrs), "dims": dims and list(dims), "chain": chain}
        given = {key: change for key, change in changes.items() if change is not None}
        body = Body.of_json(given, allow_nan=False, default=_plain)
        self._server.call("PATCH", tensor_path(self.name, "/info"), body)

    def _require_writable(self) -> None:
        if self._past:
            raise TypeError(f"the past cannot be changed; write to db[{self.name!r}]")
        if self._is_copy:
            raise TypeError(
                f"a copied tensor cannot be written to; write to db[{self.name!r}] to "
                "change the original, or fetch the values with .numpy()"
            )

    def _write(self, rest_of_statement: list[Part]) -> None:
        self._require_writable()
        execute(self._server, [*self._parts, *rest_of_statement])
