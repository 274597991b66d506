"""A program's text with its arrays, as the body of a request."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from eindb._arrays import Values
from eindb._http import Body, Chunk

# The local of a context that holds the slots.
ARRAYS = "_arrays_"


@dataclass(frozen=True, eq=False)
class Slot:
    """A value that a context of the server keeps while this object lives."""

    context: str
    key: str
    send: Callable[[], None] = lambda: None
    """Makes sure that the server has the value."""

    def __reduce__(self) -> tuple[Any, ...]:
        self.send()
        return Slot, (self.context, self.key)

    @property
    def text(self) -> str:
        return f'{ARRAYS}["{self.key}"]'


@dataclass(frozen=True)
class Program:
    text: str
    parameters: Mapping[str, Values]
    slots: tuple[Slot, ...] = ()
    temporaries: tuple[str, ...] = ()
    """The locals that stand for its expressions and parameters."""

    def preceded_by(self, text: str) -> Program:
        return replace(self, text=text + self.text)

    def followed_by(self, text: str) -> Program:
        return replace(self, text=self.text + text)

    def body(self) -> Body:
        if not self.parameters:
            return Body.of_text(self.text)
        return form_body({"query": self.text}, self.parameters)


def form_body(texts: Mapping[str, str], files: Mapping[str, Values]) -> Body:
    """A multipart form, whose parts are named by identifiers."""
    boundary = secrets.token_hex(16)
    heading = f"--{boundary}\r\nContent-Disposition: form-data; name="

    def chunks() -> Iterator[Chunk]:
        for name, text in texts.items():
            yield f'{heading}"{name}"\r\n\r\n{text}\r\n'.encode()
        for name, values in files.items():
            yield f'{heading}"{name}"; filename="{name}"\r\n\r\n'.encode()
            yield from values.body().chunks()
            yield b"\r\n"
        yield f"--{boundary}--\r\n".encode()

    return Body(chunks, content_type=f"multipart/form-data; boundary={boundary}")
