"""Parquet in and out, as pyarrow and pandas see it."""

import datetime
import os
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from eindb import _blocks, errors
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.full
pa, pq = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])

NAN = np.nan
NOON = datetime.datetime(2020, 6, 1, 12, tzinfo=datetime.timezone.utc)

# Each has the column, and the tensor that it becomes.
COLUMNS = {
    "int": (pa.array([1, -2, 2**62]), np.int64([1, -2, 2**62])),
    "half": (pa.array(np.float16([1, 2, 3])), np.float16([1, 2, 3])),
    "bool": (pa.array([True, False, True]), np.array([True, False, True])),
    "float with null": (pa.array([1, None, 3], pa.float32()), np.float32([1, NAN, 3])),
    "int with null": (pa.array([1, None, 3], pa.uint8()), np.float64([1, NAN, 3])),
    "bool with null": (pa.array([True, None, False]), np.float64([1, NAN, 0])),
    "all null": (pa.nulls(3), np.float64([NAN] * 3)),
    "decimal": (
        pa.array([Decimal("0.1"), None, Decimal("-12345.678")], pa.decimal128(38, 18)),
        np.float64([0.1, NAN, -12345.678]),
    ),
    "text": (pa.array(["é", None, "b"], pa.large_string()), np.array(["é", "", "b"])),
    "view": (pa.array(["é", None, "b"], pa.string_view()), np.array(["é", "", "b"])),
    "date": (
        pa.array([NOON.date(), None, datetime.date(1, 1, 1)]),
        np.array(["2020-06-01", "NaT", "0001-01-01"], "M8[D]"),
    ),
    "zoned": (
        pa.array([NOON, None, NOON], pa.timestamp("ms", "Asia/Tokyo")),
        np.array(["2020-06-01T12", "NaT", "2020-06-01T12"], "M8[ms]"),
    ),
    "duration": (pa.array([1, None, -3], pa.duration("ns")), np.array([1, "NaT", -3], "m8[ns]")),
    "time of day": (pa.array([0, None, 5], pa.time32("ms")), np.array([0, "NaT", 5], "m8[ms]")),
    "embedding": (
        pa.array([None, [1, 2], [3, None]], pa.list_(pa.float32())),
        np.float32([[NAN, NAN], [1, 2], [3, NAN]]),
    ),
    "fixed list": (
        pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.int8(), 2)),
        np.int8([[1, 2], [3, 4], [5, 6]]),
    ),
    "matrix": (pa.array([[[1], [2]]] * 3), np.int64([[[1], [2]]] * 3)),
    "empty lists": (pa.array([[]] * 3, pa.list_(pa.int8())), np.empty((3, 0), np.int8)),
    "null lists": (pa.array([None] * 3, pa.list_(pa.int8())), np.full((3, 1), NAN)),
    "tensor": (
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(12).reshape(3, 2, 2)),
        np.arange(12).reshape(3, 2, 2),
    ),
}


@pytest.fixture
def write(tmp_path):
    def make(table, **options):
        pq.write_table(pa.table(table), tmp_path / "in.PARQUET", **options)
        return tmp_path / "in.PARQUET"

    return make


@pytest.mark.parametrize("name", COLUMNS)
def test_columns(client, write, round_trip, name):
    column, expected = COLUMNS[name]
    path = write({"c": column}, row_group_size=1)
    assert pq.read_table(round_trip(path, "out.parquet")).equals(pq.read_table(path))
    assert client.names() == ["in/c"]
    assert_array_equal(client["in/c"].numpy(), expected, strict=True)


@pytest.mark.parametrize("values", [[2**60 + 1, None, 0], ["", None, "a"], [NAN, None, 1.0]])
def test_nulls_that_the_values_cannot_tell_are_kept_beside(client, write, round_trip, values):
    path = write({"c": pa.array(values)})
    result = pq.read_table(round_trip(path, "out.parquet"))
    assert repr(result.to_pydict()) == repr({"c": values})
    assert client["in/c.isnull"].tolist() == [False, True, False]


def test_a_table_of_pandas(client, round_trip, tmp_path):
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["big", None, "small"], ["small", "unused", "big"], True),
            "at": pd.date_range("2021-03-27", periods=3, tz="Europe/Berlin"),
            "n": pd.array([1, None, 3], "Int64"),
            "embedding": list(np.eye(3, dtype=np.float32)),
        },
        pd.Index(["x", "y", "z"], name="id"),
    )
    frame.to_parquet(tmp_path / "in.parquet")
    result = pd.read_parquet(round_trip(tmp_path / "in.parquet", "out.pq"))
    pd.testing.assert_frame_equal(result, frame)
    assert client["in/size"].tolist() == ["big", "", "small"]
    assert client["in/at"].attrs["timezone"] == "Europe/Berlin"
    assert client.open_dataset("in").embedding.dims == ("row", "embedding_dim_1")


def test_structs_become_groups(client, write, round_trip):
    path = write({"z": [1, 2], "box": [{"w": 1.5, "at": {"y": 2, "x": 3}}] * 2, "a.b": [3, 4]})
    assert pq.read_table(round_trip(path, "out.parquet")).equals(pq.read_table(path))
    assert client["in/box/at/x"].tolist() == [3, 3]


def test_a_table_without_rows(write, round_trip):
    path = write(pa.schema({"a": pa.int8(), "b": pa.list_(pa.float32(), 4)}).empty_table())
    assert pq.read_table(round_trip(path, "out.parquet")).equals(pq.read_table(path))


@pytest.mark.parametrize("kind", [int, str])
def test_blocks_and_row_groups_do_not_line_up(write, round_trip, monkeypatch, kind):
    monkeypatch.setattr(_blocks, "BLOCK_BYTES", 20_000)
    table = {"c": [kind(n) for n in range(1000)], "e": list(np.arange(7000).reshape(1000, 7))}
    path = write(table, row_group_size=333)
    assert pq.read_table(round_trip(path, "out.parquet")).equals(pq.read_table(path))


def test_what_no_tensor_holds_is_named(client, write, reported, tmp_path):
    table = {
        "km/h": [1, 2],
        "tokens": [[1], [2, 3]],
        "tags": pa.array([[], None], pa.list_(pa.int8())),
        "image": [b"\x89PNG", b""],
        "essay": ["short", "x" * 4097],
        "money": [Decimal("0.12345678901234567890"), None],
        "map": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
    }
    assert {line.split("'")[1] for line in reported(write(table))} == set(table)
    assert [name for name in client.names() if "__group__" not in name] == ["in/km%2Fh"]
    client.export_file(tmp_path / "out.parquet", prefix="in")
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {"km/h": [1, 2]}


def test_a_changed_column_gets_a_type_that_holds_it(client, write, tmp_path):
    client.import_file(write({"n": pa.array([1, None], pa.int8()), "big": [2**60, None]}))
    client["n"][0], client["big"][1] = 0.5, 7
    client.export_file(tmp_path / "out.parquet")
    result = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert result == {"n": [0.5, None], "big": [2**60, 7]}


def test_tensors_that_never_were_in_a_file(client, tmp_path):
    client.put("p/e", np.eye(2, dtype=np.float32)).annotate({"k": [1], "u": "m"}, dims=["doc", "d"])
    client["p/odd"] = [1, 2, 3]
    with pytest.raises(errors.BadRequestError, match="'odd' cannot be exported.*2 rows"):
        client.export_file(tmp_path / "out.parquet", prefix="p/")
    del client["p/odd"]
    client.export_file(tmp_path / "out.parquet", prefix="p/")
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {"e": [[1, 0], [0, 1]]}
    client.import_file(tmp_path / "out.parquet")
    assert (client["e"].dims, client["e"].attrs["k"]) == (("doc", "d"), [1])


def test_a_damaged_file_writes_nothing(write, refused):
    path = write({"a": range(999), "z": range(999)}, write_page_checksum=True, compression="none")
    with open(path, "r+b") as file:
        file.seek(pq.read_metadata(path).row_group(0).column(1).dictionary_page_offset + 99)
        file.write(b"\xff")
    refused(path, "cannot be read as Parquet.*CRC")
    os.truncate(path, 999)
    refused(path, "cannot be read as Parquet")
