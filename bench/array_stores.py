"""The peers that keep arrays in files: uncompressed, in square chunks, and in this process."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorstore
import tiledb
import zarr
from numpy.typing import NDArray

Opener = Callable[[], Any]
"""Opens the stored array, which NumPy's indexing and `np.asarray` then read."""


def in_tensorstore(folder: Path, values: NDArray[Any], chunk: int) -> Opener:
    """As Zarr. Its writes are synced."""
    grid = {"name": "regular", "configuration": {"chunk_shape": [chunk, chunk]}}
    spec = {
        "driver": "zarr3",
        "kvstore": {"driver": "file", "path": str(folder / f"tensorstore-{chunk}")},
        "metadata": {"chunk_grid": grid, "codecs": [{"name": "bytes"}]},
    }
    store = tensorstore.open(spec, create=True, dtype=values.dtype, shape=values.shape).result()
    store.write(values).result()
    return lambda: tensorstore.open(spec).result()


def in_zarr(folder: Path, values: NDArray[Any], chunk: int) -> Opener:
    path = folder / f"zarr-{chunk}"
    zarr.create_array(path, data=values, chunks=(chunk, chunk), compressors=None)
    return lambda: zarr.open_array(path, mode="r")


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
    """With small chunks and with large ones, so that each row meets the layout that suits it."""
    stores = {"TensorStore": in_tensorstore, "Zarr": in_zarr, "TileDB": in_tiledb}
    return {
        f"{name}, {chunk}² chunks": store(folder, values, chunk)
        for name, store in stores.items()
        for chunk in [256, 1024]
    }
