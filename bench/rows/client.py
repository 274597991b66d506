"""The Python client, beside Zarr and Dask on uncompressed files on local disk."""

from functools import partial

import dask.array
import eindb
import numpy as np
import zarr

from bench.harness import Bench, agree

CHUNK_SIDE = 2048


def run(bench: Bench) -> None:
    db = eindb.connect(bench.serve().url)
    side = bench.scaled(8192, rank=2)
    files = {}
    for name in "abc":
        values = bench.random.random((side, side), dtype=np.float32)
        db[name] = values
        files[name] = zarr.create_array(
            bench.folder / f"{name}.zarr", data=values, chunks=(CHUNK_SIDE,) * 2, compressors=None
        )

    stored = db["a"]
    agree(stored.numpy(), files["a"][...], tolerance=0)
    work = f"`.numpy()` of {stored.nbytes / 2**20:.0f} MiB"
    bench.compare(work, stored.numpy, {"Zarr": lambda: files["a"][...]}, 0.7)

    def one_by_one() -> list[object]:
        return [db.query("a[:1000]"), db.query("b[:1000]")]

    both = partial(db.query, "[a[:1000], b[:1000]]")
    agree(both(), one_by_one(), tolerance=0)
    bench.compare("a reply of two tensors", both, {"the two fetched alone": one_by_one}, 1 / 1.5)

    a, b, c = map(dask.array.from_zarr, files.values())
    ours, theirs = (db["a"] * db["b"] + db["c"]).sum(), (a * b + c).sum()
    agree(ours.item(), theirs.compute())
    bench.compare("`(a*b+c).sum()` from Python", ours.item, {"Dask on Zarr": theirs.compute}, 15)
