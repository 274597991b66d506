"""Files and folders that appear whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(target: Path, markers: Collection[str] = ()) -> Iterator[Path]:
    """Where to create a file or a folder, which takes the target's place if the block succeeds.

    A folder is replaced only if it is empty, or has a file that is named in `markers`.
    """
    target.parent.stat()  # Or the error would name the draft.
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise FileExistsError(f"{target} is a pipe or a device, so it is not replaced")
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
        if target.exists() and target.is_dir() == draft.is_dir():
            shutil.copymode(target, draft)
        # One rename cannot put a folder in the place of anything else, or the reverse.
        if target.exists() and (draft.is_dir() or target.is_dir()):
            target.rename(old)
        try:
            draft.replace(target)
        except BaseException:
            if old.exists():
                old.rename(target)
            raise
