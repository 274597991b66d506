"""The peers that keep arrays in files, in this process."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tensorstore
import tiledb
import zarr
from numpy.typing import NDArray

Opener = Callable[[], Any]
"""Opens the stored array, which NumPy's indexing and `np.asarray` then read."""


Codecs = Sequence[dict[str, Any]]
"""Compressors, as Zarr 3's metadata names them."""

ZSTD: Codecs = [{"name": "zstd", "configuration": {"level": 1, "checksum": False}}]


def blosc(compressor: str) -> Codecs:
    """At its quickest, with a shuffle for elements of four bytes."""
    settings = {"clevel": 1, "shuffle": "shuffle", "typesize": 4, "blocksize": 0}
    return [{"name": "blosc", "configuration": {"cname": compressor, **settings}}]


def write_tensorstore(
    path: Path, values: NDArray[Any], chunks: Sequence[int], codecs: Codecs = ()
) -> Opener:
    """As Zarr. Its writes are synced."""
    grid = {"name": "regular", "configuration": {"chunk_shape": list(chunks)}}
    spec = {
        "driver": "zarr3",
        "kvstore": {"driver": "file", "path": str(path)},
        "metadata": {"chunk_grid": grid, "codecs": [{"name": "bytes"}, *codecs]},
    }
    store = tensorstore.open(spec, create=True, dtype=values.dtype, shape=values.shape).result()
    store.write(values, can_reference_source_data_indefinitely=True).result()
    return lambda: tensorstore.open(spec).result()


def write_zarr(
    path: Path, values: NDArray[Any], chunks: Sequence[int], codecs: Codecs = ()
) -> Opener:
    """Zarr itself syncs nothing, so this does."""
    zarr.create_array(path, data=values, chunks=tuple(chunks), compressors=list(codecs))
    os.sync()
    return lambda: zarr.open_array(path, mode="r")


def in_tensorstore(folder: Path, values: NDArray[Any], chunk: int) -> Opener:
    return write_tensorstore(folder / f"tensorstore-{chunk}", values, (chunk, chunk))


def in_zarr(folder: Path, values: NDArray[Any], chunk: int) -> Opener:
    return write_zarr(folder / f"zarr-{chunk}", values, (chunk, chunk))


def in_tiledb(folder: Path, values: NDArray[Any], chunk: int) -> Opener:
    path = str(folder / f"tiledb-{chunk}")
    tiledb.Array.create(path, tiledb_schema(values.shape, values.dtype, chunk, sparse=False))
    with tiledb.open(path, "w") as array:
        array[:] = values
    return lambda: tiledb.open(path)


def tiledb_schema(shape: tuple[int, ...], dtype: Any, chunk: int, *, sparse: bool) -> Any:
    plain = tiledb.FilterList([tiledb.NoOpFilter()])
    axes = [
        tiledb.Dim(f"axis{axis}", (0, extent - 1), min(chunk, extent), plain, "int32")
        for axis, extent in enumerate(shape)
    ]
    attribute = tiledb.Attr("", dtype=dtype, filters=plain)
    return tiledb.ArraySchema(tiledb.Domain(axes), [attribute], sparse=sparse)


def in_each_store(folder: Path, values: NDArray[Any]) -> dict[str, Opener]:
    """Uncompressed, in small and in large squares, so that each row meets a layout to suit it."""
    stores = {"TensorStore": in_tensorstore, "Zarr": in_zarr, "TileDB": in_tiledb}
    return {
        f"{name}, {chunk}² chunks": store(folder, values, chunk)
        for name, store in stores.items()
        for chunk in [256, 1024]
    }
