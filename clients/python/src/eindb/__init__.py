"""Lazy, NumPy-like tensors that are stored and computed by an eindb server.

    db = eindb.connect("http://localhost:8702")
    db["x"] = np.random.rand(1000, 700)
    (db["x"] @ db["x"].T).sum(0).numpy()

Every operation of the query language is a function of this module, and most are methods too.
"""

from typing import Any

from eindb import array_api, errors
from eindb._database import Database, connect
from eindb._functions import Dense, Functions, Sparse
from eindb._operation import Function
from eindb._private_server import open as open
from eindb._session import Snapshot
from eindb._settings import settings
from eindb._sharing import StoredProgram, Token
from eindb._stored import StoredTensor, Version
from eindb._tensor import Picture, Tensor
from eindb._waiting import RunningRequest
from eindb.errors import Error

__version__ = "0.1.0"

einsum = Functions.einsum
grad = Functions.grad
split = Functions.split
tile = Functions.tile

# Without `open`, so that `from eindb import *` leaves Python's own in place.
__all__ = [
    "Database",
    "Dense",
    "Error",
    "Picture",
    "RunningRequest",
    "Snapshot",
    "Sparse",
    "StoredProgram",
    "StoredTensor",
    "Tensor",
    "Token",
    "Version",
    "array_api",
    "connect",
    "einsum",
    "errors",
    "grad",
    "settings",
    "split",
    "tile",
]


def __getattr__(name: str) -> Function[Any]:
    if isinstance(function := getattr(Functions, name, None), Function):
        return function
    raise AttributeError(f"module 'eindb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(
        {*__all__, "open", *(name for name in dir(Functions) if not name.startswith("_"))}
    )
