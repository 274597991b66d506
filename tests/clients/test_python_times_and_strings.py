"""Dates, durations and strings in the Python client."""

import datetime as dt
import operator

import eindb
import eindb.array_api as xp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

DAYS = np.array(["2020-02-28", "2020-03-01", "NaT", "1969-12-31"], "M8[D]")
SPANS = np.array([90, -1, "NaT", 0], "m8[m]")
WORDS = np.array(["TP53", "", "naïve 🧬", 'a,"b"\n'])
NANOSECONDS = np.array([["2020-01-01T00:00:00.000000001"], ["NaT"]], "M8[ns]")


def assert_same(found, expected):
    """A string's width is not kept."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.dtype.kind == expected.dtype.kind and found.shape == expected.shape
    assert_array_equal(found, expected, strict=expected.dtype.kind != "U")


@pytest.mark.parametrize("values", [DAYS, SPANS, WORDS, NANOSECONDS, DAYS[:0], WORDS[:0]])
def test_put_append_and_get(client, values):
    tensor = client.put("t", values)
    assert client.append("t", values[::-1]) == len(values)
    assert_same(tensor.numpy(), np.concatenate([values, values[::-1]]))
    assert tensor.dtype == (np.dtype(str) if values.dtype.kind == "U" else values.dtype)
    assert np.result_type(tensor).kind == values.dtype.kind
    assert tensor.schema[0] in repr(tensor)
    assert_same(client.query("[v, 0]", {"v": values})[0], values)
    assert_same(client.pop("t"), np.concatenate([values, values[::-1]]))


PLUS_ONE = dt.timezone(dt.timedelta(hours=1))
SPELLINGS = [
    (WORDS.tolist(), WORDS),
    (WORDS.astype(object), WORDS),
    (WORDS.astype("T"), WORDS),
    (np.char.encode(WORDS), WORDS),
    (pd.Series(WORDS), WORDS),
    (pd.Categorical(WORDS), WORDS),
    ("word", np.array("word")),
    (DAYS.tolist(), DAYS),
    (DAYS.astype(">M8[D]"), DAYS),
    (SPANS.tolist(), SPANS.astype("m8[us]")),
    (pd.DatetimeIndex(NANOSECONDS[:, 0]), NANOSECONDS[:, 0]),
    (pd.Timestamp(NANOSECONDS[0, 0]), NANOSECONDS[0, 0]),
    (dt.datetime(2020, 1, 1, tzinfo=PLUS_ONE), np.datetime64("2019-12-31T23", "us")),
    (pd.date_range("2020", periods=1, tz=PLUS_ONE, unit="s"), np.array(["2019-12-31T23"], "M8[s]")),
]


@pytest.mark.parametrize(("given", "expected"), SPELLINGS)
def test_each_librarys_spelling_is_stored(client, given, expected):
    assert_same(client.put("t", given), expected)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["a", None], "missing strings"),
        (["a", np.nan], "missing strings"),
        ([dt.date(2020, 1, 1), dt.timedelta(1)], "date and timedelta"),
        (np.array(["a\0"], object), "null character"),
        (["a" * 4097], "4,?096"),
    ],
)
def test_what_no_tensor_holds_is_refused(client, given, cause):
    with pytest.raises((TypeError, ValueError, eindb.Error), match=cause):
        client["t"] = given
    assert client.names() == []


@pytest.mark.parametrize(
    ("values", "operand", "as_numpy"),
    [
        (DAYS, np.datetime64("2020-02-29T12"), None),
        (DAYS, np.datetime64("NaT"), None),
        (DAYS, DAYS[::-1], None),
        (DAYS, dt.date(2020, 3, 1), np.datetime64("2020-03-01")),
        (DAYS, dt.datetime(2020, 3, 1, 6), np.datetime64("2020-03-01T06", "us")),
        (SPANS, np.timedelta64(1, "h"), None),
        (SPANS, dt.timedelta(seconds=-60), np.timedelta64(-60_000_000, "us")),
        (SPANS, pd.Timedelta(1, "ns"), np.timedelta64(1, "ns")),
        (WORDS, "TP53", None),
        (WORDS, WORDS[::-1], None),
    ],
)
def test_operators(client, values, operand, as_numpy):
    tensor, local = client.put("t", values), operand if as_numpy is None else as_numpy
    for operate in [operator.eq, operator.lt, operator.ge] + [operator.sub] * (values is not WORDS):
        assert isinstance(lazy := operate(tensor, operand), eindb.Tensor)
        assert_same(lazy, operate(values, local))
        assert_same(operate(operand, tensor), operate(local, values))


@pytest.mark.parametrize(
    "compute",
    [
        lambda d, w: d + np.timedelta64(36, "h"),
        lambda d, w: (d - d[0]) / np.timedelta64(1, "D"),
        lambda d, w: d.astype("M8[M]"),
        lambda d, w: d.astype(np.dtype("M8[s]")).astype(np.int64),
        lambda d, w: np.isnat(d),
        lambda d, w: np.sort(d),
        lambda d, w: np.diff(d),
        lambda d, w: np.concatenate([d, DAYS]),
        lambda d, w: np.where(w == "", d, d[0]),
        lambda d, w: np.unique(w),
        lambda d, w: np.isin(w, ["TP53", "BRCA1"]),
        lambda d, w: np.searchsorted(np.sort(w), np.array(["TP53"])),
        lambda d, w: np.where(d > np.datetime64("2000"), w, "old"),
        lambda d, w: w[np.argsort(w)].astype(str),
    ],
)
def test_numpys_functions_run_in_the_server(client, downloads, compute):
    lazy = compute(xp.asarray(client.put("d", DAYS)), xp.asarray(client.put("w", WORDS)))
    assert downloads == [] and isinstance(lazy, eindb.Tensor)
    assert_same(lazy, compute(DAYS, WORDS))
    assert_same(compute(client["d"], client["w"]), compute(DAYS, WORDS))


def test_elements_and_writes(client):
    days, words = client.put("d", DAYS), client.put("w", WORDS)
    days[2], words[1] = dt.date(2000, 1, 2), "a name that is longer than all the others"
    days += dt.timedelta(days=1)
    client.append("w", "one more")
    assert repr([days[2].item(), days.item(0)]) == repr([dt.date(2000, 1, 3), dt.date(2020, 2, 29)])
    assert words.tolist()[1::3] == ["a name that is longer than all the others", "one more"]
    assert words[0].item() == "TP53" and "TP53" in words and "p53" not in words
    assert f"{days[0]:%d %b}" == "29 Feb"
    assert days.year.tolist() == [2020, 2020, 2000, 1970]


def test_parameters_and_replies(client):
    params = {"day": dt.date(2020, 3, 1), "tick": NANOSECONDS[0, 0], "spans": SPANS}
    reply = client.query("[day + spans[0], tick, spans, spans[1], spans[2]]", params)
    expected = [np.datetime64("2020-03-01T01:30"), params["tick"], SPANS, SPANS[1], SPANS[2]]
    assert repr(reply) == repr(expected)
    assert repr(client.query("tick", params)) == repr(params["tick"])


def test_a_dtype_converts_on_the_way_in(client):
    assert_same(client.put("t", ["2020-02-28"], dtype="datetime64[D]"), DAYS[:1])
    assert_same(client.put("t", DAYS, dtype=np.dtype("M8[s]")), DAYS.astype("M8[s]"))
    assert_same(client.put("t", WORDS, dtype=str), WORDS)


def test_a_table_comes_in_by_column_and_goes_out_again(client, tmp_path):
    text = 'day,gene,reads\n2020-02-28,TP53,9007199254740993\n2020-03-01,"a,b",2\n'
    (tmp_path / "in.csv").write_text(text)
    assert client.import_file(tmp_path / "in.csv", prefix="t/") == ["t/day", "t/gene", "t/reads"]
    assert_same(client["t/day"], DAYS[:2])
    assert client["t/gene"].tolist() == ["TP53", "a,b"]
    assert client["t/reads"].tolist() == [2**53 + 1, 2]
    client.export_file(tmp_path / "out.csv", prefix="t/")
    assert (tmp_path / "out.csv").read_text() == text


def test_arrays_of_the_standard(client):
    days = xp.asarray(DAYS)
    days[0] = DAYS[1]
    assert_same(xp.stack([days, days])[1], DAYS[[1, 1, 2, 3]])
    assert_same(xp.concat([xp.asarray(["a"]), xp.asarray(WORDS)]), ["a", *WORDS])


@pytest.mark.full
@pytest.mark.parametrize("values", [DAYS, SPANS, WORDS])
@pytest.mark.parametrize("chunks", [1, "auto"])
def test_dask(client, values, chunks):
    chunked = client.put("t", values).to_dask(chunks)
    assert chunked.compute().tolist() == values.tolist()
    assert_same(client.from_dask("u", chunked[::-1]), values[::-1])
