"""What lies under a mask never reaches the server as data."""

from collections import deque

import eindb
import numpy as np
import pandas as pd
import pytest
import scipy.io

GAPS = np.ma.masked_equal([[1.0, -999.0], [3.0, 4.0]], -999)
WHOLE = np.ma.masked_equal([[1.0, 2.0], [3.0, 4.0]], -999)


class Sliced:
    """Has masked slices, and nothing else."""

    def __init__(self, values):
        self.values = values

    def __len__(self):
        return len(self.values)

    def __getitem__(self, key):
        return self.values[key]


class Filling(Sliced):
    def __array__(self, dtype=None, copy=None):
        return self.values.filled()


class Converted:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def scipy_variable(values, folder):
    path = folder / f"{id(values)}.nc"
    with scipy.io.netcdf_file(path, "w", maskandscale=True) as file:
        file.createDimension("n", 2)
        variable = file.createVariable("v", "d", ("n", "n"))
        variable._FillValue = -999.0
        variable[:] = values
    with scipy.io.netcdf_file(path, mmap=False, maskandscale=True) as file:
        return file.variables["v"]


def netcdf4_variable(values, folder):
    import netCDF4

    file = netCDF4.Dataset(folder / f"{id(values)}.nc", "w", diskless=True)
    file.createDimension("n", 2)
    variable = file.createVariable("v", "f8", ("n", "n"))
    variable[:] = values
    return variable


def dask_array(values, _):
    import dask.array

    return dask.array.from_array(values, chunks=1)


SOURCES = [
    pytest.param(lambda values, _: Sliced(values), id="sliced"),
    pytest.param(lambda values, _: Filling(values), id="filling"),
    pytest.param(lambda values, _: Converted(values), id="converted"),
    pytest.param(lambda values, _: deque(values), id="deque of rows"),
    pytest.param(lambda values, _: [Filling(row) for row in values], id="list of variables"),
    pytest.param(lambda values, _: [tuple(row) for row in values], id="lists of elements"),
    scipy_variable,
    pytest.param(netcdf4_variable, marks=pytest.mark.full),
    pytest.param(dask_array, marks=pytest.mark.full),
]

# Each leaves the values in "t", which starts as zeros.
WAYS_IN = [
    lambda db, values: db.put("t", values),
    lambda db, values: db.put("t", values, dtype="float32", layout="sparse"),
    lambda db, values: db.update(t=values),
    lambda db, values: db["t"].__setitem__(..., values),
    lambda db, values: db["t"].__iadd__(values),
    lambda db, values: db.put("t", eindb.add(db["t"], values)),
    lambda db, values: db.put("t", eindb.array(values)),
    lambda db, values: db.query("t[...] = v", {"v": values}),
    lambda db, values: db.query("t[...] = v['in'][0]", {"v": {"in": [values]}}),
    lambda db, values: (db.append("t", values), db.put("t", db["t"][2:])),
]


@pytest.mark.parametrize("make", SOURCES)
def test_masked_elements_are_refused_on_every_way_in(client, make, tmp_path):
    gaps, whole = make(GAPS, tmp_path), make(WHOLE, tmp_path)
    for write in WAYS_IN:
        version = client.put("t", np.zeros((2, 2))).version
        with pytest.raises(TypeError, match="mask.*fill"):
            write(client, gaps)
        assert client["t"].version == version
        write(client, whole)
        assert client["t"].tolist() == WHOLE.tolist()


def test_a_list_of_masked_rows(client):
    with pytest.raises(TypeError, match="mask"):
        client["t"] = list(GAPS)
    assert client.put("t", list(WHOLE)).tolist() == WHOLE.tolist()


def test_the_advice_works(client):
    stored = client.put("t", np.ma.filled(Filling(GAPS)[...], np.nan))
    np.testing.assert_array_equal(stored, [[1, np.nan], [3, 4]])


def test_other_containers_are_read_as_numpy_reads_them(client):
    for source in (
        pd.Series([1, 2], index=["a", "b"]),
        pd.DataFrame({"a": [1.0, None]}),
        pd.Index([1, 2]),
        range(3),
        memoryview(np.eye(2)),
        [np.arange(2), (2, 3)],
        [],
    ):
        expected = np.asarray(source)
        np.testing.assert_array_equal(client.put("t", source).numpy(), expected, strict=True)
