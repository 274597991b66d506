"""Values and files for tests to upload."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tests.harness import Client, Reply


def noise(mebibytes: float, seed: int = 0) -> NDArray[np.uint8]:
    """It cannot be compressed, and shares nothing with that of another seed."""
    return np.random.default_rng(seed).integers(0, 256, int(mebibytes * 2**20), dtype=np.uint8)


def noise_matrix(mebibytes: int, seed: int = 0) -> NDArray[np.uint32]:
    """As `noise`, in rows of 4 KiB."""
    return np.random.default_rng(seed).integers(0, 2**32, (mebibytes * 256, 1024), np.uint32)


def saved(save: Callable[..., object], /, *arguments: Any, **keywords: Any) -> bytes:
    """What a function such as `np.save` writes to a file."""
    file = io.BytesIO()
    save(file, *arguments, **keywords)
    return file.getvalue()


def npz(**arrays: ArrayLike) -> bytes:
    return saved(np.savez, **arrays)


def put(db: Client, body: Any, **parameters: Any) -> Reply:
    """Uploads the tensor "t"."""
    return db.request("PUT", "/v1/tensors/t", body, **parameters)


def stored(db: Client, body: Any, **parameters: Any) -> NDArray[Any]:
    """The values that an upload gives."""
    put(db, body, **parameters).ok()
    return db.get("t")
