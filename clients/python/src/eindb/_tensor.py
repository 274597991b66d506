"""The lazy tensor."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from eindb import _arrays, _numpy, errors
from eindb._deferring import OPERATORS, conversion_for, overrides
from eindb._device import Device, session_at
from eindb._dtypes import item_size, numpy_dtype
from eindb._expression import Expression, Part, program_of, spell, spell_index
from eindb._operations import Methods
from eindb._session import Session
from eindb._settings import settings
from eindb._warnings import warn_if_large

_DLPACK_CPU = (1, 0)
_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


@dataclass(frozen=True)
class Picture:
    """A PNG image, which a notebook shows."""

    png: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self.png)


def _unary(symbol: str) -> Callable[[Tensor], Tensor]:
    return lambda tensor: Tensor._lazy([symbol, tensor])


def _binary(symbol: str) -> Callable[[Tensor, Any], Tensor]:
    def apply(left: Tensor, right: Any) -> Any:
        if convert := conversion_for([right]):
            return OPERATORS[symbol](convert(left), right)
        if overrides(type(right), "__array_ufunc__"):
            return NotImplemented
        return Tensor._lazy([left, f" {symbol} ", *spell(right)])

    return apply


def _reflected(symbol: str) -> Callable[[Tensor, Any], Tensor]:
    def apply(right: Tensor, left: Any) -> Any:
        if convert := conversion_for([left]):
            return OPERATORS[symbol](left, convert(right))
        return Tensor._lazy([*spell(left), f" {symbol} ", right])

    return apply


class Tensor(Expression, Methods["Tensor"]):
    """A computation that the server will do when its values, or facts about them, are asked for.

    It reads stored tensors as they are at that moment, all from one snapshot. One that reads none
    is computed by the database that was connected last.
    """

    __neg__, __pos__, __invert__ = _unary("-"), _unary("+"), _unary("~")
    __add__, __radd__ = _binary("+"), _reflected("+")
    __sub__, __rsub__ = _binary("-"), _reflected("-")
    __mul__, __rmul__ = _binary("*"), _reflected("*")
    __truediv__, __rtruediv__ = _binary("/"), _reflected("/")
    __floordiv__, __rfloordiv__ = _binary("//"), _reflected("//")
    __mod__, __rmod__ = _binary("%"), _reflected("%")
    __pow__, __rpow__ = _binary("**"), _reflected("**")
    __matmul__, __rmatmul__ = _binary("@"), _reflected("@")
    __and__, __rand__ = _binary("&"), _reflected("&")
    __or__, __ror__ = _binary("|"), _reflected("|")
    __xor__, __rxor__ = _binary("^"), _reflected("^")
    __lshift__, __rlshift__ = _binary("<<"), _reflected("<<")
    __rshift__, __rrshift__ = _binary(">>"), _reflected(">>")
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")
    __eq__, __ne__ = _binary("=="), _binary("!=")  # type: ignore[assignment]

    @staticmethod
    def _lazy(parts: list[Part]) -> Tensor:
        """Whatever is computed from an `Array` is one too."""
        kinds = (type(part) for part in parts if isinstance(part, Tensor) and part._has_value)
        return next(kinds, Tensor)(parts)

    def __abs__(self) -> Tensor:
        return self.abs()

    def __round__(self, digits: int | None = None) -> Tensor:
        return self.round(0 if digits is None else digits)

    def __divmod__(self, other: Any) -> tuple[Tensor, Tensor]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Tensor, Tensor]:
        return other // self, other % self

    def __getitem__(self, key: Any) -> Tensor:
        return self._lazy([self, *spell_index(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        raise TypeError(
            'only a stored tensor can be written to, and with one index: db["x"][0, 1] = 5, not '
            'db["x"][0][1] = 5; to change a copy, store it under a name or fetch it with .numpy()'
        )

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return _numpy.call_ufunc(self._lazy, ufunc, method, inputs, keywords)

    def __array_function__(
        self, function: Any, types: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        return _numpy.call_function(self._lazy, function, types, arguments, keywords)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        from eindb import array_api

        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(f"the array API's versions are {_API_VERSIONS}, not {api_version!r}")
        return array_api

    @property
    def device(self) -> Device:
        """The server that computes it."""
        return Device(self._server)

    def to_device(self, device: Device, /, *, stream: None = None) -> Tensor:
        """The tensor itself, or its values as an array of another server."""
        if session_at(device) is None or stream is not None:
            raise ValueError("to_device takes a device, and no stream")
        if device == self.device:
            return self
        moved: Tensor = self.__array_namespace__().asarray(self, device=device)
        return moved

    @property
    def __pandas_priority__(self) -> int:
        """A DataFrame takes a tensor for a list, and so must leave a matrix to our operators."""
        return 5000 if self.ndim > 1 else 0

    # Facts: each is one small request.

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._ask(self, ".shape"))

    @property
    def ndim(self) -> int:
        return int(self._ask(self, ".ndim"))

    @property
    def size(self) -> int:
        """The number of cells, filled or not."""
        return math.prod(self.shape)

    @property
    def dtype(self) -> Any:
        """A NumPy dtype, or the string "bfloat16", which NumPy lacks."""
        name = self.schema[0]
        return name if name == "bfloat16" else numpy_dtype(name)

    @property
    def schema(self) -> tuple[str, tuple[int, ...]]:
        """The dtype's name, and the shape."""
        dtype, shape = self._ask(self, ".schema")
        return dtype, tuple(shape)

    @property
    def layout(self) -> str:
        """Either "dense" or "sparse"."""
        return str(self._ask(self, ".layout"))

    @property
    def itemsize(self) -> int:
        """0 for strings, whose dtype has no width."""
        name = self.schema[0]
        return 0 if name == "string" else item_size(name)

    @property
    def nbytes(self) -> int:
        """The bytes in all cells, filled or not; 0 for strings."""
        name, shape = self.schema
        return 0 if name == "string" else math.prod(shape) * item_size(name)

    @property
    def nnz(self) -> int:
        """The number of cells that are not zero."""
        return int(self._ask(self, ".nnz"))

    def __len__(self) -> int:
        return int(self._ask("len(", self, ")"))

    def explain(self) -> list[str]:
        """The steps of the server's plan. Nothing is computed."""
        with self._server.stream(program_of([self]), explain=True) as response:
            return list(json.loads(response.read_all())["plan"])

    def __repr__(self) -> str:
        if not settings.summaries:
            return "Lazy tensor"
        try:
            return str(self.summary())
        except errors.Error as error:
            return f"Lazy tensor that raises {type(error).__name__}: {error}"

    # Values.

    def numpy(self) -> _arrays.Array:
        """All values; a sparse tensor's with its zeros, and bfloat16 as float32."""
        return self._server.fetch(program_of([self]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> _arrays.Array:
        if copy is False:
            raise ValueError("the values are on the server, so an array of them is a copy")
        with self._server.stream(program_of([self]), format="npy") as response:
            return np.asarray(_arrays.read_npy(response, warn_if_large), dtype)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy is False:
            raise BufferError("the values are on the server, so an array of them is a copy")
        options: dict[str, Any] = {
            "stream": stream,
            "max_version": max_version,
            "dl_device": dl_device,
        }
        # NumPy 1 lacks some of them.
        return self.numpy().__dlpack__(**{k: v for k, v in options.items() if v is not None})

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def item(self, *index: Any) -> Any:
        """The only element, or the one at an index, as Python's number, string or time."""
        element = super().item(*index)
        return element.item() if isinstance(element, np.generic) else element

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        name, shape = self.schema
        if shape or "int" not in name:
            raise TypeError(f"an index is an integer tensor of rank 0, not {name}{list(shape)}")
        return int(self)

    def __trunc__(self) -> int:
        return int(self)

    def __floor__(self) -> int:
        return int(math.floor(self.item()))

    def __ceil__(self) -> int:
        return int(math.ceil(self.item()))

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else repr(self)

    def to_scipy(self) -> Any:
        """The entries that are not zero: a `csr_array` for a matrix of up to 10^8 rows, and
        otherwise a `coo_array`.
        """
        return _arrays.to_scipy(self._entries())

    def to_torch(self) -> Any:
        """A PyTorch tensor of the same dtype and layout."""
        return _arrays.to_torch(self._values())

    def to_dask(self, chunks: Any = "auto", *, followers: Sequence[str] = ()) -> Any:
        """A Dask array, each of whose tasks has the server compute one slice of this tensor.

        All of them read the database as it is now, whatever is written later. With the URLs of
        some `followers`, those share the tasks among them.
        """
        from eindb import _dask

        if isinstance(followers, str) or not all(isinstance(url, str) for url in followers):
            raise TypeError('followers is a list of URLs, such as ["http://replica:8702"]')
        return _dask.to_dask(self._server, program_of([self]), chunks, followers)

    def plot(
        self,
        *,
        vmin: float | None = None,
        vmax: float | None = None,
        width: int = 800,
        height: int = 800,
    ) -> Picture:
        """The server's picture of a matrix or an image, shrunk to at most that many pixels."""
        options = {"vmin": vmin, "vmax": vmax, "width": width, "height": height}
        with self._server.stream(program_of([self]), format="png", **options) as response:
            return Picture(response.read_all())

    @property
    def _server(self) -> Session:
        return self._session or Session.default()

    def _ask(self, *parts: Part) -> Any:
        return self._server.evaluate(program_of(parts))

    def _values(self) -> _arrays.Values:
        layout, (dtype, _) = self._ask("[", self, ".layout, ", self, ".schema]")
        values = self._entries() if layout == "sparse" else _arrays.Values.of(self.numpy())
        return replace(values, dtype=dtype)

    def _entries(self) -> _arrays.Values:
        program = program_of(["as_sparse(", self, ")"])
        # It is several times quicker than npz, which has checksums, but it has no complex128.
        with (
            suppress(errors.TensorTypeError),
            self._server.stream(program, format="safetensors") as response,
        ):
            return _arrays.read_sparse_safetensors(response)
        with self._server.stream(program, format="npz") as response:
            return _arrays.read_sparse_npz(response)
