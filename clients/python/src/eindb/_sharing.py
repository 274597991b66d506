"""Named tokens and stored programs, by which many people and services share a server."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

import numpy as np

from eindb import errors
from eindb._arrays import Values
from eindb._dtypes import dtype_name, is_dtype
from eindb._elements import as_time
from eindb._expression import identifier
from eindb._http import Body, Request
from eindb._past import parse_time
from eindb._program import form_body
from eindb._session import Session
from eindb._tensor import Tensor


@dataclass(frozen=True)
class Token:
    """What a named token may do. Its secret is shown only when it is made."""

    name: str
    read: list[str]
    write: list[str]
    call: list[str]
    created: datetime
    expires: datetime | None
    expired: bool


@dataclass(frozen=True)
class StoredProgram:
    name: str
    parameters: dict[str, str | None]
    """Those of `main`, in order, each with the source of its default, or None if it has none."""
    description: str | None


class Sharing:
    """The methods of `Database` for tokens and stored programs."""

    _session: Session

    def create_token(
        self,
        name: str,
        *,
        read: str | Iterable[str] = (),
        write: str | Iterable[str] = (),
        call: str | Iterable[str] = (),
        ttl: float | timedelta | None = None,
    ) -> str:
        """Makes a named token, and returns its secret, which the server does not keep.

        `read` and `write` are prefixes of names, where "" is every name, and `call` names stored
        programs. The token ends after `ttl` seconds, or else when it is revoked.
        """
        terms = {
            "name": name,
            "read": _list_of(read),
            "write": _list_of(write),
            "call": _list_of(call),
            "ttl": ttl.total_seconds() if isinstance(ttl, timedelta) else ttl,
        }
        body = Body.of_json(terms)
        return str(self._session.manage("POST", "/v1/tokens", body, writes=True)["token"])

    def tokens(self) -> list[Token]:
        """The named tokens, in order."""
        return [_token_of(entry) for entry in self._session.manage("GET", "/v1/tokens")["tokens"]]

    def revoke_token(self, name: str) -> None:
        """Ends a token at once, with its requests, transactions, contexts and snapshots."""
        self._session.manage("DELETE", f"/v1/tokens/{quote(name, safe='')}", writes=True)

    def put_program(self, name: str, source: str) -> StoredProgram:
        """Stores or replaces a program that defines `main`, for `call`."""
        source = textwrap.dedent(source)
        try:
            reply = self._session.manage("PUT", _path(name), Body.of_text(source), writes=True)
        except errors.Error as error:
            error._point_into(source)
            raise
        return _program_of(reply)

    def get_program(self, name: str) -> str:
        """The source of a stored program."""
        with self._session.transport.open(Request("GET", _path(name), {})) as response:
            return response.read_all().decode()

    def programs(self) -> list[StoredProgram]:
        """The stored programs that this token may call, in order."""
        listing = self._session.manage("GET", "/v1/programs")
        return [_program_of(entry) for entry in listing["programs"]]

    def drop_program(self, name: str) -> None:
        """Deletes a stored program. Tokens keep their right to call one of that name."""
        self._session.manage("DELETE", _path(name), writes=True)

    def call(
        self, name: str, arguments: Mapping[str, Any] | None = None, /, **keywords: Any
    ) -> Any:
        """Calls the `main` of a stored program, and returns its reply as `query` does.

        Arrays keep their dtypes, and all else travels as JSON, so that a list of numbers arrives
        as a tensor. A lazy tensor is fetched first.
        """
        texts: dict[str, str] = {}
        files: dict[str, Values] = {}
        for keyword, value in dict(arguments or {}, **keywords).items():
            if _is_plain(value):
                texts[identifier(keyword)] = json.dumps(value, default=_as_plain)
            else:
                files[identifier(keyword)] = _values_of(value)
        body = form_body(texts, files) if texts or files else Body.of_text("")
        return self._session.result(Request("POST", _path(name), {}, body, writes=True))


def _path(program: str) -> str:
    return f"/v1/programs/{quote(program, safe='')}"


def _list_of(names: str | Iterable[str]) -> list[str]:
    """A lone string is one item: as its letters, it would grant far more than was meant."""
    return [names] if isinstance(names, str) else list(names)


def _token_of(entry: Mapping[str, Any]) -> Token:
    expires = entry["expires"] and parse_time(entry["expires"])
    rights = entry["read"], entry["write"], entry["call"]
    return Token(entry["name"], *rights, parse_time(entry["created"]), expires, entry["expired"])


def _program_of(entry: Mapping[str, Any]) -> StoredProgram:
    parameters = {each["name"]: each["default"] for each in entry["parameters"]}
    return StoredProgram(entry["name"], parameters, entry["description"])


def _is_plain(value: Any) -> bool:
    if isinstance(value, np.number):
        return False
    kinds = (str, int, float, list, tuple, range, Mapping)
    return value is None or isinstance(value, kinds) or is_dtype(value)


def _as_plain(value: Any) -> Any:
    """What JSON can say of a value that it has no spelling for."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if isinstance(value, np.integer | np.floating | np.bool_):
        return value.item()
    if is_dtype(value):
        return dtype_name(value)
    raise TypeError(
        f"a list or a dict among the arguments cannot hold a {type(value).__name__}; "
        "pass that as an argument of its own"
    )


def _values_of(value: Any) -> Values:
    if isinstance(value, Tensor):
        return value._values()
    time = as_time(value)
    return Values.of(value if time is None else time)
