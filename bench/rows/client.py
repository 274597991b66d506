"""The Python client, beside array stores and Dask on uncompressed files on local disk."""

from functools import partial
from typing import Any

import dask.array
import eindb
import numpy as np
from numpy.typing import NDArray

from bench.array_stores import CACHE, in_each_store, write_zarr
from bench.harness import Bench, agree

CHUNK_ROWS = 256


def run(bench: Bench) -> None:
    db = eindb.connect(bench.serve().url)
    side = bench.scaled(8192, rank=2)
    arrays = {name: bench.random.random((side, side), dtype=np.float32) for name in "abc"}
    for name, values in arrays.items():
        db[name] = values
    whole_read(bench, db["a"], arrays["a"])

    def one_by_one() -> list[object]:
        return [db.query("a[:1000]"), db.query("b[:1000]")]

    both = partial(db.query, "[a[:1000], b[:1000]]")
    agree(both(), one_by_one(), tolerance=0)
    bench.compare("a reply of two tensors", both, {"the two fetched alone": one_by_one}, 1 / 1.5)

    work = "`(a*b+c).sum()` from Python"
    if bench.wants(work):
        write = partial(write_zarr, chunks=(CHUNK_ROWS, side), cache=CACHE // 3)
        a, b, c = (
            dask.array.from_zarr(write(bench.folder / name, values)())
            for name, values in arrays.items()
        )
        ours, theirs = (db["a"] * db["b"] + db["c"]).sum(), (a * b + c).sum()
        agree(ours.item(), theirs.compute())
        bench.compare(work, ours.item, {"Dask on Zarr": theirs.compute})


def whole_read(bench: Bench, stored: Any, values: NDArray[Any]) -> None:
    work = f"`.numpy()` of {values.nbytes >> 20} MiB"
    if not bench.wants(work):
        return

    def read(store: Any) -> NDArray[Any]:
        return np.asarray(store[:, :])

    stores = in_each_store(bench.folder, values, (CHUNK_ROWS, len(values)), CACHE)
    peers = {name: partial(read, opener()) for name, opener in stores.items()}
    for contender in [stored.numpy, *peers.values()]:
        agree(contender(), values, tolerance=0)
    bench.compare(work, stored.numpy, peers)
