"""Arrays of NumPy, SciPy and PyTorch, to and from the server's binary formats.

SciPy and PyTorch are imported only to make their objects, never to recognise them.
"""

from __future__ import annotations

import io
import json
import math
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from eindb._dtypes import dtype_name, numpy_dtype
from eindb._elements import storable
from eindb._http import CHUNK_BYTES, Body, Chunk, Response
from eindb._libraries import is_from
from eindb._masks import unmasked_array

Array = NDArray[Any]

_SAFETENSORS_DTYPES = {"BOOL": "bool", "BF16": "bfloat16", "C64": "complex64"} | {
    f"{kind[0].upper()}{bits}": f"{kind}{bits}"
    for kind in ["int", "uint", "float"]
    for bits in [8, 16, 32, 64]
}

# CSR spends memory on every row, filled or not.
MOST_CSR_ROWS = 10**8


@dataclass(frozen=True)
class Values:
    """A tensor in this process's memory, ready to send."""

    data: Array
    shape: tuple[int, ...]
    dtype: str
    coords: Array | None = None
    """[ndim, nnz] if sparse; `data` then holds the entries."""

    @staticmethod
    def of(source: Any) -> Values:
        """Borrows the source's memory where it can."""
        if is_from("torch", "Tensor", source):
            return _from_torch(source)
        if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source):
            entries = source.tocoo()
            return _from_numpy(entries.data, entries.shape, np.stack(entries.coords))
        array = unmasked_array(source)
        return _from_numpy(array, array.shape)

    def copy(self) -> Values:
        coords = None if self.coords is None else self.coords.copy()
        return replace(self, data=self.data.copy(), coords=coords)

    def body(self) -> Body:
        """As .npy, or if sparse as .npz. Either way bfloat16 travels as float32."""
        if self.coords is None:
            return npy_body(self.data.dtype, self.data.shape, lambda: [self.data])
        shape = np.array(self.shape, np.int64)
        members = {"shape": shape, "coords": self.coords, "data": self.data}
        return Body(lambda: _npz_chunks(members))


def _from_numpy(data: Array, shape: tuple[int, ...], coords: Array | None = None) -> Values:
    if data.dtype.name == "bfloat16":
        return Values(data.astype(np.float32), tuple(shape), "bfloat16", coords)
    data = storable(data)
    return Values(data, tuple(shape), dtype_name(data.dtype), coords)


def _from_torch(source: Any) -> Values:
    torch = sys.modules["torch"]
    tensor = source.detach().cpu()
    coords = None
    if tensor.layout != torch.strided:
        entries = tensor.to_sparse_coo().coalesce()
        if entries.dense_dim() > 0:
            entries = entries.to_dense().to_sparse()
        coords, tensor = entries.indices().numpy(), entries.values()
    data = (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
    return Values(data, tuple(source.shape), dtype_name(source.dtype), coords)


def npy_body(
    dtype: np.dtype[Any], shape: tuple[int, ...], runs: Callable[[], Iterable[Array]]
) -> Body:
    """An array whose elements come in row-major order, some at a time."""
    header = _npy_header(dtype, shape)

    def chunks() -> Iterator[Chunk]:
        yield header
        for run in runs():
            yield from row_major_chunks(run.astype(dtype, casting="safe", copy=False))

    return Body(chunks, len(header) + math.prod(shape) * dtype.itemsize)


def _npy_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    header = io.BytesIO()
    description = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    npy.write_array_header_1_0(header, description)
    return header.getvalue()


def _bytes_of(contiguous: Array) -> memoryview:
    return contiguous.reshape(-1).view(np.uint8).data


def row_major_chunks(array: Array) -> Iterator[Chunk]:
    """Copies only what is not contiguous, a piece at a time."""
    if array.nbytes <= CHUNK_BYTES:
        yield _bytes_of(np.ascontiguousarray(array))
    elif (rows := CHUNK_BYTES // (array.nbytes // len(array))) > 0:
        for start in range(0, len(array), rows):
            yield from row_major_chunks(array[start : start + rows])
    else:
        for row in array:
            yield from row_major_chunks(row)


class _Outbox(io.RawIOBase):
    """A file that only passes on what is written to it."""

    def __init__(self) -> None:
        self._chunks: list[Chunk] = []

    def write(self, chunk: Any) -> int:
        self._chunks.append(chunk)
        return len(chunk)

    def take(self) -> list[Chunk]:
        chunks, self._chunks = self._chunks, []
        return chunks


def _npz_chunks(members: Mapping[str, Array]) -> Iterator[Chunk]:
    outbox = _Outbox()
    with zipfile.ZipFile(outbox, "w") as archive:
        for name, array in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                for chunk in Values.of(array).body().chunks():
                    member.write(chunk)
                    yield from outbox.take()
    yield from outbox.take()


def read_npy(response: Response, on_size: Callable[[int], None] | None = None) -> Array:
    """Receives the values straight into the new array, after telling `on_size` their bytes."""
    source: Any = response
    major, _ = npy.read_magic(source)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, _, dtype = read_header(source)
    if on_size is not None:
        on_size(math.prod(shape) * dtype.itemsize)
    return receive(response, shape, dtype.str)


def receive(response: Response, shape: Sequence[int], dtype: str) -> Array:
    """Raw elements, straight into a new array. Those of bfloat16 become float32."""
    if dtype == "bfloat16":
        bits = receive(response, shape, "uint16").astype(np.uint32)
        return np.left_shift(bits, 16, out=bits).view(np.float32)
    array = np.empty(shape, dtype)
    response.fill(_bytes_of(array))
    return array


def read_sparse_safetensors(response: Response) -> Values:
    """Receives the entries straight into new arrays."""
    header = json.loads(response.read(int.from_bytes(response.read(8), "little")))
    fields = {}
    for name, member in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        dtype = _SAFETENSORS_DTYPES[member["dtype"]]
        fields[name.rpartition(".")[2]] = receive(response, member["shape"], dtype)
    return _from_numpy(fields["data"], fields["shape"].tolist(), fields["coords"])


def read_sparse_npz(response: Response) -> Values:
    file = io.BytesIO()
    file.writelines(response.chunks())
    file.seek(0)
    with np.load(file) as members:
        return _from_numpy(members["data"], members["shape"].tolist(), members["coords"])


def to_scipy(values: Values) -> Any:
    import scipy.sparse

    assert values.coords is not None
    data = values.data.astype(np.float32) if values.data.dtype == np.float16 else values.data
    entries = scipy.sparse.coo_array((data, tuple(values.coords)), shape=values.shape)
    suits_csr = len(values.shape) == 2 and values.shape[0] <= MOST_CSR_ROWS
    return entries.tocsr() if suits_csr else entries


def bfloat16_bits(data: Array) -> Array:
    """Of the float32 that hold them exactly. A conversion would change the bits of a NaN."""
    bits = np.empty(data.shape, np.int16)
    return np.right_shift(data.view(np.int32), 16, out=bits, casting="unsafe")


def to_torch(values: Values) -> Any:
    import torch

    if values.dtype == "bfloat16":
        data = torch.from_numpy(bfloat16_bits(values.data)).view(torch.bfloat16)
    else:
        data = torch.from_numpy(values.data).to(getattr(torch, values.dtype))
    if values.coords is None:
        return data
    coords = torch.from_numpy(values.coords.astype(np.int64, copy=False))
    return torch.sparse_coo_tensor(
        coords, data, values.shape, is_coalesced=True, check_invariants=False
    )


def from_json(document: dict[str, Any]) -> Any:
    """An `object_hook`: a tensor becomes an array, or at rank 0 a number."""
    if document.keys() != {"layout", "dtype", "shape", "data"}:
        return document
    shape, data = tuple(document["shape"]), document["data"]
    if document["layout"] == "dense":
        return unwrap(_json_elements(data, document["dtype"]).reshape(shape))
    coords = np.array([coord for coord, _ in data], np.int64).reshape(len(data), len(shape)).T
    entries = _json_elements([value for _, value in data], document["dtype"])
    return to_scipy(_from_numpy(entries, shape, coords))


def _json_elements(items: list[Any], name: str) -> Array:
    """NumPy itself reads dates, None for NaT, and "NaN", "Infinity" and "-Infinity"."""
    dtype = numpy_dtype(name)
    if name == "bfloat16":
        # The text is only the shortest that rounds to the value, so round it.
        bits = np.array(items, np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)
    if dtype.kind == "m":
        return np.array([np.iinfo(np.int64).min if x is None else x for x in items], dtype)
    if dtype.kind == "c":
        return np.array(items, np.finfo(dtype).dtype).reshape(-1).view(dtype)
    return np.array(items, dtype)


def unwrap(array: Array) -> Any:
    """Rank 0 gives Python's number or string, but NumPy's time: Python's has no nanoseconds."""
    if array.ndim > 0:
        return array
    return array[()] if array.dtype.kind in "mM" else array.item()
