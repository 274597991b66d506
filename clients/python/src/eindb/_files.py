"""Local files, streamed to and from the server, which reads and writes their formats."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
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

        def chunks() -> Iterator[bytes]:
            if length is not None:
                file.seek(0)
            return iter(lambda: file.read(CHUNK_BYTES), b"")

        body = Body(chunks, length, is_repeatable=length is not None)
        return dict(session.call(method, route, body, **parameters))


def reading_parameters(
    path: FilePath, options: Mapping[str, object], endings: Collection[str] = READABLE_ENDINGS
) -> dict[str, object]:
    """Python's values as the server's parameters, with the format that the file's ending tells."""
    parameters = {name: _parameter(name, value) for name, value in options.items()}
    ending = Path(os.fspath(path).lower().removesuffix(".gz")).suffix
    if parameters.get("format") is None and ending in endings:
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
    with drafted(target) as draft, draft.open("xb") as file, session.open(request) as response:
        file.writelines(response.chunks())


@contextmanager
def drafted(target: Path, markers: Collection[str] = ()) -> Iterator[Path]:
    """Where to create a file or a folder, which takes the target's place if the block succeeds.

    A folder is replaced only if it is empty, or has a file that is named in `markers`.
    """
    names = {entry.name for entry in target.iterdir()} if target.is_dir() else set()
    if names and names.isdisjoint(markers):
        raise IsADirectoryError(f"{target} is a folder of other files, so it is not replaced")
    with tempfile.TemporaryDirectory(".part", ".eindb-", target.parent) as scratch:
        draft, old = Path(scratch, "draft"), Path(scratch, "old")
        yield draft
        for written in [*draft.rglob("*"), draft]:
            if written.is_file():
                with written.open("r+b") as file:
                    os.fsync(file.fileno())
        # One rename cannot put a folder in the place of anything else, or the reverse.
        if target.exists() and (draft.is_dir() or target.is_dir()):
            target.rename(old)
        try:
            draft.replace(target)
        except BaseException:
            if old.exists():
                old.rename(target)
            raise
