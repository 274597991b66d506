"""The peers that keep arrays in files, in this process."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tensorstore
import tiledb
import zarr
from numpy.typing import NDArray
from zarr.experimental.cache_store import CacheStore
from zarr.storage import LocalStore, MemoryStore

Opener = Callable[[], Any]
"""Opens the stored array, which NumPy's indexing and `np.asarray` then read."""

CACHE = 3 * 2**30
"""The most that eindb caches under its default `--memory`."""

Codecs = Sequence[dict[str, Any]]
"""Compressors, as Zarr 3's metadata names them."""

ZSTD: Codecs = [{"name": "zstd", "configuration": {"level": 1, "checksum": False}}]


def blosc(compressor: str) -> Codecs:
    """At its quickest, with a shuffle for elements of four bytes."""
    settings = {"clevel": 1, "shuffle": "shuffle", "typesize": 4, "blocksize": 0}
    return [{"name": "blosc", "configuration": {"cname": compressor, **settings}}]


def write_tensorstore(
    path: Path, values: NDArray[Any], chunks: Sequence[int], codecs: Codecs = (), cache: int = 0
) -> Opener:
    """As Zarr. Its writes are synced. Each opening has a cache of `cache` bytes."""
    grid = {"name": "regular", "configuration": {"chunk_shape": list(chunks)}}
    spec = {
        "driver": "zarr3",
        "kvstore": {"driver": "file", "path": str(path)},
        "metadata": {"chunk_grid": grid, "codecs": [{"name": "bytes"}, *codecs]},
    }
    store = tensorstore.open(spec, create=True, dtype=values.dtype, shape=values.shape).result()
    store.write(values, can_reference_source_data_indefinitely=True).result()
    caching = {
        "context": {"cache_pool": {"total_bytes_limit": cache}},
        "recheck_cached_data": False,
    }
    return lambda: tensorstore.open(spec | caching).result()


def write_zarr(
    path: Path, values: NDArray[Any], chunks: Sequence[int], codecs: Codecs = (), cache: int = 0
) -> Opener:
    """Zarr itself syncs nothing, so this does. Each opening has a cache of `cache` bytes."""
    zarr.create_array(path, data=values, chunks=tuple(chunks), compressors=list(codecs))
    os.sync()

    def open_array() -> Any:
        files = LocalStore(path, read_only=True)
        store = CacheStore(files, cache_store=MemoryStore(), max_size=cache) if cache else files
        return zarr.open_array(store, mode="r")

    return open_array


def write_tiledb(path: Path, values: NDArray[Any], chunks: Sequence[int]) -> Opener:
    tiledb.Array.create(str(path), tiledb_schema(values.shape, values.dtype, chunks, sparse=False))
    with tiledb.open(str(path), "w") as array:
        array[:] = values
    return lambda: tiledb.open(str(path))


def tiledb_schema(shape: Sequence[int], dtype: Any, chunks: Sequence[int], *, sparse: bool) -> Any:
    plain = tiledb.FilterList([tiledb.NoOpFilter()])
    axes = [
        tiledb.Dim(f"axis{axis}", (0, extent - 1), min(chunk, extent), plain, "int32")
        for axis, (extent, chunk) in enumerate(zip(shape, chunks, strict=True))
    ]
    attribute = tiledb.Attr("", dtype=dtype, filters=plain)
    return tiledb.ArraySchema(tiledb.Domain(axes), [attribute], sparse=sparse)


def in_each_store(
    folder: Path, values: NDArray[Any], chunks: Sequence[int], cache: int = 0
) -> dict[str, Opener]:
    """Uncompressed. TileDB has no cache of its own, and relies on the system's."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    return {
        "TensorStore": write_tensorstore(folder / "tensorstore", values, chunks, cache=cache),
        "Zarr": write_zarr(folder / "zarr", values, chunks, cache=cache),
        "TileDB": write_tiledb(folder / "tiledb", values, chunks),
    }


def sum_in_slabs(opener: Opener, step: int) -> float:
    """`step` slices at a time, on every core, and never with the whole array in memory."""
    store = opener()

    def slab_sum(start: int) -> float:
        return float(np.asarray(store[start : min(start + step, store.shape[0])]).sum())

    with ThreadPoolExecutor(2 * len(os.sched_getaffinity(0))) as threads:
        return sum(threads.map(slab_sum, range(0, store.shape[0], step)))
