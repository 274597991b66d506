"""Lazy expressions, and the programs that they become.

An expression is the text of one call, with holes for other expressions and for arrays. A program
binds each distinct expression to a local once, so what is shared is sent and computed once.
"""

from __future__ import annotations

import copy
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np

from eindb._arrays import Values
from eindb._dtypes import dtype_name, is_dtype
from eindb._elements import as_time
from eindb._program import Program, Slot
from eindb._session import Session

Part: TypeAlias = "str | Expression | Values | Slot"


class Expression:
    """Immutable. It copies the arrays among its parts, so later changes to them do not reach it."""

    _has_value: ClassVar[bool] = False
    """Whether it is an `Array`, which can be assigned into."""

    def __init__(self, parts: Iterable[Part], session: Session | None = None) -> None:
        self._parts = tuple(map(frozen, parts))
        if not all(isinstance(part, str | Expression | Values) for part in self._parts):
            raise TypeError("make a tensor with eindb.array(values), or store one with db.put")
        self._session = session_of(self._parts, session)

    def __deepcopy__(self, memo: object) -> Expression:
        """The parts never change, and a copy of the session would miss an open transaction."""
        return copy.copy(self)

    @property
    def _identity(self) -> object:
        """Expressions with equal identities are one value, also to `grad`."""
        return id(self)


def frozen(part: Part) -> Part:
    """The part as it is now, whatever is later assigned into it."""
    if isinstance(part, Values):
        return part.copy()
    return copy.copy(part) if isinstance(part, Expression) and part._has_value else part


def session_of(parts: Iterable[Part], session: Session | None = None) -> Session | None:
    """The session of the database that the parts read, if they read any."""
    for part in parts:
        if isinstance(part, Expression) and part._session is not None:
            session = session or part._session
            if part._session.url != session.url:
                raise ValueError(
                    f"tensors of {session.url} and {part._session.url} cannot meet in one "
                    'expression; copy one over, as in db["x"] = other["x"], or use to_dask()'
                )
    return session


def quote(text: str) -> str:
    """A string literal. Every escape that JSON uses means the same in a program."""
    return json.dumps(text, ensure_ascii=False)


def _spell_real(number: float) -> str:
    if math.isnan(number):
        return "np.nan"
    text = "np.inf" if math.isinf(number) else repr(abs(number))
    return f"(-{text})" if math.copysign(1, number) < 0 else text


def _spell_number(number: complex) -> str:
    if isinstance(number, bool):
        return repr(number)
    if isinstance(number, int):
        return f"({number:d})" if number < 0 else f"{number:d}"
    if isinstance(number, float):
        return _spell_real(float(number))
    return f"({_spell_real(number.real)} + {_spell_real(number.imag)} * 1j)"


def _joined(items: Iterable[Iterable[Part]]) -> Iterator[Part]:
    for position, item in enumerate(items):
        if position > 0:
            yield ", "
        yield from item


def spell(value: Any) -> list[Part]:
    """A Python value in the query language. Arrays are borrowed."""
    if isinstance(value, Expression):
        return [value]
    if value is None or value is Ellipsis:
        return ["None" if value is None else "..."]
    if isinstance(value, str | bytes):
        return [quote(value if isinstance(value, str) else value.decode())]
    if (time := as_time(value)) is not None:
        count = (
            str(time) if time.dtype.kind == "M" or np.isnat(time) else int(time.astype(np.int64))
        )
        return spell_call("array", [count], {"dtype": time.dtype})
    if isinstance(value, np.number | np.bool_) and not isinstance(value.item(), np.generic):
        # Unlike Python's numbers, NumPy's take part in promotion with their dtype.
        return spell_call("array", [value.item()], {"dtype": value.dtype})
    if isinstance(value, int | float) or (isinstance(value, complex) and math.isfinite(value.imag)):
        return [_spell_number(value)]
    if isinstance(value, list | range | Iterator):
        return ["[", *_joined(map(spell, value)), "]"]
    if isinstance(value, tuple):
        return ["(", *_joined(map(spell, value)), ",)" if value else ")"]
    if isinstance(value, slice):
        bounds = (value.start, value.stop, value.step)
        return ["slice(", *_joined(map(_spell_subscript, bounds)), ")"]
    if isinstance(value, Mapping):
        members = ([*spell(key), ": ", *spell(item)] for key, item in value.items())
        return ["{", *_joined(members), "}"]
    if is_dtype(value):
        return [quote(dtype_name(value))]
    values = value if isinstance(value, Values) else Values.of(value)
    return ["astype(", values, ', "bfloat16")'] if values.dtype == "bfloat16" else [values]


def spell_call(name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> list[Part]:
    named = ([f"{identifier(keyword)}=", *spell(value)] for keyword, value in keywords.items())
    return [f"{name}(", *_joined([*map(spell, arguments), *named]), ")"]


def identifier(name: str) -> str:
    if not name.isidentifier():
        raise ValueError(f"{name!r} is not an identifier")
    return name


def _spell_subscript(subscript: Any) -> list[Part]:
    if not isinstance(subscript, slice):
        is_integer = isinstance(subscript, np.generic) and subscript.dtype.kind in "iu"
        return spell(subscript.item() if is_integer else subscript)
    start, stop, step = (
        [] if bound is None else _spell_subscript(bound)
        for bound in (subscript.start, subscript.stop, subscript.step)
    )
    return [*start, ":", *stop, *([":", *step] if step else [])]


def spell_index(key: Any) -> list[Part]:
    """What follows a tensor to index it, brackets included."""
    if not isinstance(key, tuple):
        return ["[", *_spell_subscript(key), "]"]
    return ["[", *_joined(map(_spell_subscript, key)), ",]" if key else "...]"]


def index_text(key: Any) -> str:
    """Basic subscripts, as a URL's `slice` takes them."""
    return program_of(spell_index(key)).text


def _in_order_of_need(parts: Sequence[Part]) -> list[Expression]:
    """Each distinct expression under `parts`, after all that it uses, without recursion."""
    ordered: list[Expression] = []
    seen: set[object] = set()
    stack: list[tuple[Expression | None, Iterator[Part]]] = [(None, iter(parts))]
    while stack:
        for part in stack[-1][1]:
            if isinstance(part, Expression) and part._identity not in seen:
                seen.add(part._identity)
                stack.append((part, iter(part._parts)))
                break
        else:
            if (finished := stack.pop()[0]) is not None:
                ordered.append(finished)
    return ordered


def program_of(parts: Sequence[Part], prefix: str = "t_") -> Program:
    """The statement that `parts` spell, after a line for each expression that it needs."""
    expressions = _in_order_of_need(parts)
    all_parts = [*parts, *(part for expression in expressions for part in expression._parts)]
    fixed_text = "".join(part for part in all_parts if isinstance(part, str))
    while prefix in fixed_text:  # No local may hide a stored tensor.
        prefix += "_"

    names = {each._identity: f"{prefix}{number}" for number, each in enumerate(expressions)}
    parameters: dict[str, Values] = {}

    def text_of(part: Part) -> str:
        if isinstance(part, Slot):
            return part.text
        if isinstance(part, Values):
            name = f"{prefix}p{len(parameters)}"
            parameters[name] = part
            return name
        return part if isinstance(part, str) else names[part._identity]

    lines = [[each, " = ", *each._parts] for each in expressions] + [list(parts)]
    text = "\n".join("".join(map(text_of, line)) for line in lines)
    slots = tuple(part for part in all_parts if isinstance(part, Slot))
    return Program(text, parameters, slots, (*names.values(), *parameters))


def execute(session: Session, statement: Sequence[Part], message: str | None = None) -> Any:
    """Runs a statement that writes, and gives its reply."""
    session_of(statement, session)
    return session.evaluate(program_of(statement), writes=True, message=message)
