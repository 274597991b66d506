"""A program's text with its arrays, as the body of a request."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from eindb._arrays import Values
from eindb._http import Body, Chunk


@dataclass(frozen=True)
class Program:
    text: str
    parameters: Mapping[str, Values]

    def preceded_by(self, text: str) -> Program:
        return Program(text + self.text, self.parameters)

    def followed_by(self, text: str) -> Program:
        return Program(self.text + text, self.parameters)

    def body(self) -> Body:
        if not self.parameters:
            return Body.of_text(self.text)
        boundary = secrets.token_hex(16)
        heading = f"--{boundary}\r\nContent-Disposition: form-data; name="

        def chunks() -> Iterator[Chunk]:
            yield f'{heading}"query"\r\n\r\n{self.text}'.encode()
            for name, values in self.parameters.items():
                yield f'\r\n{heading}"{name}"; filename="{name}"\r\n\r\n'.encode()
                yield from values.body().chunks()
            yield f"\r\n--{boundary}--\r\n".encode()

        return Body(chunks, content_type=f"multipart/form-data; boundary={boundary}")
