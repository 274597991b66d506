"""The two ways to store a value: by a program if the server can compute it, or as an upload."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from eindb import errors
from eindb._arrays import Values
from eindb._expression import Part, program_of, quote, spell_call
from eindb._functions import Dense, Sparse
from eindb._http import Body
from eindb._session import Session
from eindb._tensor import Tensor

Chunks: TypeAlias = str | int | Sequence[int] | None


def settings_of(chain: str | None, chunks: Chunks, compression: str | None) -> dict[str, object]:
    """How a tensor is to be stored, as both routes and programs take it."""
    if chunks is not None and not isinstance(chunks, str):
        extents = chunks if isinstance(chunks, Iterable) else [chunks]
        chunks = ",".join(str(operator.index(extent)) for extent in extents)
    given = {"chain": chain, "chunks": chunks, "compression": compression}
    return {name: value for name, value in given.items() if value is not None}


def rank_of(chunks: Chunks) -> int | None:
    """How many extents there are. None for a setting that suits every rank."""
    text = str(settings_of(None, chunks, None).get("chunks", "auto"))
    return None if text.isalpha() else text.count(",") + 1


def settings_for(
    settings: Mapping[str, Any], ranks: Collection[int], is_sparse: bool = False
) -> dict[str, Any]:
    """Of the settings for many tensors, those that suit some. Extents suit only their own rank."""
    suits = not is_sparse and rank_of(settings.get("chunks")) in (None, *ranks)
    return {key: value for key, value in settings.items() if key != "chunks" or suits}


def is_on(session: Session, value: object) -> bool:
    """Whether it is a tensor that the session's server can compute."""
    return isinstance(value, Tensor) and (value._session or session).url == session.url


def saving(
    name: str, value: Tensor, dtype: Any, layout: str | None, settings: Mapping[str, object]
) -> list[Part]:
    """The statements that store a tensor which the server can compute."""
    if layout not in (None, "dense", "sparse"):
        raise errors.BadRequestError(f"a layout is dense or sparse, not {layout!r}")
    if layout is not None:
        value = Tensor(spell_call(f"as_{layout}", [value], {}))
    if dtype is None:
        return spell_call("save", [name, value], settings)

    # `astype` would truncate, whereas a write into a stored dtype refuses to lose anything.
    dense, sparse = Dense.zeros_like(value, dtype), Sparse.zeros_like(value, dtype)
    zeros = Tensor([sparse, " if ", value, '.layout == "sparse" else ', dense])
    save = spell_call("save", [name, zeros], settings)
    return [*save, f"\ndb[{quote(name)}][...] = ", value]


@contextmanager
def body_of(value: Any) -> Iterator[tuple[Body, str]]:
    """A body that holds the value, and the value's dtype."""
    if isinstance(value, Tensor):
        dtype, binary = value.schema[0], "npz" if value.layout == "sparse" else "npy"
        with value._server.stream(program_of([value]), format=binary) as response:
            yield Body(response.chunks, is_repeatable=False), dtype
    else:
        values = Values.of(value)
        yield values.body(), values.dtype
