"""xarray's day-of-year anomaly of a cube that is eight times the server's memory.

Both sides run the same line of xarray, read from disk, and store the result durably. The peer is
xarray with Dask and flox on Zarr, with no limit on its memory, in each layout that could suit it.
"""

import os
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import eindb
import numpy as np
import pandas as pd
import xarray as xr

from bench.array_stores import Codecs, blosc
from bench.harness import Bench, BytesRow, agree

DAYS = 16 * 365 + 4
MEMORY = 256 * 2**20

# With all of time in a chunk, each group is reduced within it, which flox does best.
PEER_CHUNKS = {"series": {"time": -1, "lat": 16, "lon": 96}, "years": {"time": 365, "lat": 64}}
PEER_CODECS: dict[str, Codecs] = {"uncompressed": (), "Blosc LZ4": blosc("lz4")}


def anomaly(x: xr.DataArray) -> xr.DataArray:
    return x.groupby("time.dayofyear") - x.groupby("time.dayofyear").mean()


def temperatures(random: np.random.Generator, rows: int, columns: int) -> xr.DataArray:
    """A climate, seasons and noise, rounded to two decimals."""
    north = np.linspace(-1, 1, rows, dtype=np.float32)[:, None]
    cube = np.empty((DAYS, rows, columns), np.float32)
    for day in range(DAYS):
        climate = 300 - 45 * north**2 + 12 * north * np.sin(day / 58.13)
        cube[day] = (climate + 2 * random.standard_normal((rows, columns), np.float32)).round(2)
    time = pd.date_range("2001-01-01", periods=DAYS)
    coords = {"time": time, "lat": 90 * north[:, 0], "lon": np.arange(columns) * 360 / columns}
    return xr.DataArray(cube, coords, name="air")


def to_zarr(x: xr.DataArray, path: Path, codecs: Codecs) -> None:
    """Zarr itself syncs nothing, so this does."""
    encoding: Any = {"air": {"compressors": list(codecs)}}
    x.drop_encoding().to_dataset().to_zarr(path, encoding=encoding, consolidated=False)
    os.sync()


def by_dask(source: Path, target: Path, codecs: Codecs) -> None:
    x = xr.open_zarr(source, consolidated=False).air
    to_zarr(anomaly(x).chunk(x.chunksizes), target, codecs)


def run(bench: Bench) -> None:
    rows, columns = bench.scaled(240, 2), bench.scaled(384, 2)
    size = 4 * DAYS * rows * columns
    work = f"day-of-year anomaly of {size / 2**30:.2g} GiB by xarray, stored"
    if not bench.wants(work):
        return
    cube = temperatures(bench.random, rows, columns)
    server = bench.serve("--memory", MEMORY)
    db = eindb.connect(server.url)
    db.put_dataset("cube", cube)
    peers, targets = {}, []
    for layout, chunks in PEER_CHUNKS.items():
        for compression, codecs in PEER_CODECS.items():
            source = bench.folder / f"{layout}, {compression}"
            to_zarr(cube.chunk(chunks), source, codecs)
            targets.append(source / "anomaly")
            name = f"xarray, Dask and flox on Zarr ({layout}, {compression})"
            peers[name] = partial(by_dask, source, targets[-1], codecs)
    corner = {"lat": slice(-3, None), "lon": slice(-3, None)}
    expected = anomaly(cube.isel(corner).astype(np.float64))
    del cube

    def ours() -> None:
        db.put_dataset("anomaly", anomaly(db.open_dataset("cube").air))

    def discard() -> None:
        """An earlier result would share its blocks with ours, and cost the peers its removal."""
        for name in db.names("anomaly/"):
            db.drop(name)
        for target in targets:
            shutil.rmtree(target, ignore_errors=True)

    bench.compare(work, ours, peers, 3, rounds=3, before=discard)
    agree(db.open_dataset("anomaly").air.isel(corner), expected, 1e-4)
    for target in targets:
        agree(xr.open_zarr(target, consolidated=False).air.isel(corner), expected, 1e-4)
    peak = server.peak_rss()
    bench.report(
        BytesRow("the server's peak memory for it", peak, "twice `--memory`", 2 * MEMORY, 1)
    )
