"""Local files, streamed to and from the server, which reads and writes their formats."""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from eindb._dtypes import dtype_name, is_dtype
from eindb._formats import READABLE_ENDINGS
from eindb._http import CHUNK_BYTES, Body, Request
from eindb._session import Session

FilePath: TypeAlias = str | os.PathLike[str]


def upload(
    session: Session, method: str, route: str, path: FilePath, parameters: Mapping[str, object]
) -> dict[str, Any]:
    with open(path, "rb") as file:
        length = os.path.getsize(path) if os.path.isfile(path) else None  # A pipe has none.
        body = Body(lambda: iter(lambda: file.read(CHUNK_BYTES), b""), length)
        return dict(session.call(method, route, body, **parameters))


def reading_parameters(path: FilePath, options: Mapping[str, object]) -> dict[str, object]:
    """Python's values as the server's parameters, with the format that the file's ending tells."""
    parameters = {name: _parameter(name, value) for name, value in options.items()}
    ending = Path(os.fspath(path).lower().removesuffix(".gz")).suffix
    if parameters.get("format") is None and ending in READABLE_ENDINGS:
        parameters["format"] = ending[1:]
    return parameters


def _parameter(name: str, value: object) -> object:
    if value is None and name in ("quote", "comment"):
        return "none"  # As to NumPy and pandas; elsewhere None leaves a parameter out.
    if is_dtype(value):
        return dtype_name(value)
    if not isinstance(value, list | tuple | range):
        return value
    items = [str(item) for item in value]
    if any("," in item for item in items):
        raise ValueError(f"commas separate the items of {name}, so none can hold one: {items}")
    return ",".join(items)


def download(session: Session, request: Request, target: Path) -> None:
    """The file appears whole or not at all."""
    draft = target.with_name(f".eindb-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            with session.open(request) as response:
                file.writelines(response.chunks())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
