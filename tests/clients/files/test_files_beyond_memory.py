"""A file far larger than the client may hold goes in and out."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.harness import ROOT, clean_environment

pytestmark = pytest.mark.full

SHAPE = (1024, 512, 512)
FILE_BYTES = 4 * math.prod(SHAPE)
MOST_GROWTH = FILE_BYTES // 3
STEP = 32

# It prints its peak of resident memory once its libraries are loaded, and again at the end.
CLIENT = """
import sys, eindb, {library}
from eindb._converters import format_to_read
format_to_read(None, sys.argv[1].rpartition(".")[2]).load()
print(open("/proc/self/status").read())
eindb.settings.progress, eindb._progress.PATIENCE_SECONDS = True, 0
db = eindb.connect()
db.import_file(sys.argv[1], prefix="big")
db.export_file(sys.argv[2], prefix="big")
print(open("/proc/self/status").read())
"""


def slab(start):
    """Each value tells its place."""
    t, y, x = np.ogrid[start : start + STEP, : SHAPE[1], : SHAPE[2]]
    return np.float32(7 * t + 3 * y) + np.float32(x)


def fill(target):
    for start in range(0, SHAPE[0], STEP):
        target[start : start + STEP] = slab(start)


def assert_filled(source):
    assert source.shape == SHAPE
    for start in range(0, SHAPE[0], STEP):
        assert np.array_equal(source[start : start + STEP], slab(start))


@pytest.fixture
def convert(serve, tmp_path):
    def run(source, target, library="numpy"):
        server = serve("--memory", "256MiB")
        environment = {"EINDB_URL": server.url, "PYTHONPATH": str(ROOT / "clients/python/src")}
        result = subprocess.run(
            [sys.executable, "-c", CLIENT.format(library=library), source, target],
            capture_output=True,
            text=True,
            env=clean_environment() | environment,
        )
        assert result.returncode == 0, result.stderr[-3000:]
        before, after = (int(kib) << 10 for kib in re.findall(r"VmHWM:\s*(\d+)", result.stdout))
        print(f"the client grew by {after - before >> 20} MiB")
        assert after - before < MOST_GROWTH
        assert re.search(r"storing \[#+-+\].*writing \[#+-+\]", result.stderr, re.DOTALL)

    yield run
    subprocess.run(["rm", "-r", *tmp_path.glob("big*")], check=True)


def test_packed_netcdf(convert, tmp_path):
    import netCDF4

    with netCDF4.Dataset(tmp_path / "big.nc", "w") as file:
        for dim, size in zip("tyx", (None, *SHAPE[1:]), strict=True):
            file.createDimension(dim, size)
        variable = file.createVariable("v", "i2", tuple("tyx"), fill_value=-1)
        variable.scale_factor = np.float32(0.5)
        fill(variable)
    convert(tmp_path / "big.nc", tmp_path / "big-out.nc")
    with netCDF4.Dataset(tmp_path / "big-out.nc") as file:
        assert file["v"].dtype == np.int16
        assert_filled(file["v"])


def test_hdf5_in_chunks_that_are_not_rows(convert, tmp_path):
    import h5py

    with h5py.File(tmp_path / "big.h5", "w") as file:
        fill(file.create_dataset("v", SHAPE, ">f4", chunks=(256, 32, 32)))
    convert(tmp_path / "big.h5", tmp_path / "big-out.h5")
    with h5py.File(tmp_path / "big-out.h5") as file:
        assert_filled(file["v"])


def test_sharded_zarr(convert, tmp_path):
    import zarr

    layout = {"chunks": (STEP, 128, 128), "shards": (STEP, 512, 512)}
    fill(zarr.create_array(tmp_path / "big.zarr", name="v", shape=SHAPE, dtype="f4", **layout))
    convert(tmp_path / "big.zarr", tmp_path / "big-out.zarr")
    assert_filled(zarr.open_array(tmp_path / "big-out.zarr", path="v"))


def test_tiff(convert, tmp_path):
    import tifffile

    fill(tifffile.memmap(tmp_path / "big.tif", shape=SHAPE, dtype="f4"))
    convert(tmp_path / "big.tif", tmp_path / "big-out.tif")
    assert_filled(tifffile.memmap(tmp_path / "big-out.tif"))


def test_parquet_of_embeddings(convert, tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema({"v": pa.list_(pa.float32(), SHAPE[2])})
    with pq.ParquetWriter(tmp_path / "big.parquet", schema) as writer:
        for start in range(0, SHAPE[0], STEP):
            rows = pa.FixedSizeListArray.from_arrays(slab(start).ravel(), SHAPE[2])
            writer.write_table(pa.table([rows], schema=schema))
    convert(tmp_path / "big.parquet", tmp_path / "big-out.parquet")
    batches = pq.ParquetFile(tmp_path / "big-out.parquet").iter_batches(STEP * SHAPE[1])
    for start, batch in zip(range(0, SHAPE[0], STEP), batches, strict=True):
        assert np.array_equal(batch["v"].flatten(), slab(start).ravel())


def test_a_checkpoint(convert, tmp_path):
    import h5py
    import torch

    fill(values := np.empty(SHAPE, np.float32))
    torch.save({"v": torch.from_numpy(values)}, tmp_path / "big.pt")
    convert(tmp_path / "big.pt", tmp_path / "big-out.h5", "h5py, xarray")
    with h5py.File(tmp_path / "big-out.h5") as file:
        assert_filled(file["v"])
