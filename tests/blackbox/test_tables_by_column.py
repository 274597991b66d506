"""A table's columns as vectors of their own dtypes, in and out."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

NAN = np.nan
COLUMNS = {
    "day": np.array(["2024-01-31", "NaT", "1999-12-31"], "M8[D]"),
    "exact": np.array([2**63 - 1, -(2**63), 0]),
    "id": np.array(["007", "12", "0"]),
    "moment": np.array(["2024-01-31T12:30:01.250", "2000-01-01", "NaT"], "M8[ms]"),
    "note": np.array(['says "hi", twice', "two\nlines; é", "NA"]),
    "ok": np.array([True, False, True]),
    "price": np.array([0.1, NAN, 2.0]),
}


def send(db, body, **parameters):
    return db.request("POST", "/v1/import", body, **parameters)


def assert_stored(db, expected, prefix=""):
    stored = db.request("GET", "/v1/export", prefix=prefix).array()
    assert sorted(stored) == sorted(expected)
    for name, values in expected.items():
        assert_array_equal(stored[name], np.asarray(values), strict=True, err_msg=name)


def column(*cells):
    return "n,x\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": "\t"},
        {"sep": ";", "decimal": ","},
        {"sep": "|", "lineterminator": "\r\n", "na_rep": "NA"},
        {"quoting": csv.QUOTE_ALL},
        {"quoting": csv.QUOTE_NONNUMERIC},
    ],
    ids=str,
)
def test_what_pandas_writes(db, options):
    reply = send(db, pd.DataFrame(COLUMNS).to_csv(index=False, **options), prefix="p/")
    assert reply.warnings() == []
    assert reply.json()["read"] == {"header": 1, "skipped": [], "skipped_count": 0}
    assert {info["commit"] for info in reply.json()["tensors"]} == {reply.json()["commit"]}
    assert_stored(db, COLUMNS, "p/")


@pytest.mark.parametrize("dialect", csv.list_dialects())
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_what_the_csv_module_writes(db, dialect, encoding):
    writer = csv.writer(text := io.StringIO(), dialect)
    writer.writerows([COLUMNS, *zip(*COLUMNS.values(), strict=True)])
    send(db, gzip.compress(text.getvalue().encode(encoding))).ok()
    assert_stored(db, COLUMNS)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "+2", '"1 234"'], [1, 2, 1234]),
        (["1", "", "NA", "nan"], [1, NAN, NAN, NAN]),
        (["1", "2.5", "-inf"], [1, 2.5, -np.inf]),
        (["TRUE", "false"], [True, False]),
        (["True", ""], [1, NAN]),
        (["", "NA"], [NAN, NAN]),
        (["1", "01", "1.50"], ["1", "01", "1.50"]),
        (["12E4567", "x"], ["12E4567", "x"]),
        (["1.2.10", "2.0.11"], ["1.2.10", "2.0.11"]),
        (["NA", "", "ZA", '" a "', " b "], ["NA", "", "ZA", " a ", "b"]),
        (["Oak St", "12 #3", "Elm St"], ["Oak St", "12 #3", "Elm St"]),
        (["1;2;3", "4;5;6"], ["1;2;3", "4;5;6"]),
        (["2024-01", "2024-02"], np.array(["2024-01", "2024-02"], "M8[M]")),
        (["2024-01-01 00:30:00+01:00"], np.array(["2023-12-31T23:30"], "M8[s]")),
        (["2024-01-01 00:30:00 UTC"], np.array(["2024-01-01T00:30"], "M8[s]")),
        (["1/2/2024", "1/13/2024 1:05 PM"], np.array(["2024-01-02", "2024-01-13T13:05"], "M8[m]")),
        (["01.02.2024", "13.02.2024"], np.array(["2024-02-01", "2024-02-13"], "M8[D]")),
        (["2024/1/2 3:04:05.25", ""], np.array(["2024-01-02T03:04:05.25", "NaT"], "M8[ms]")),
        (["05-Jan-24", "6-MAR-99"], np.array(["2024-01-05", "1999-03-06"], "M8[D]")),
        (['"January 5, 2024"'], np.array(["2024-01-05"], "M8[D]")),
        (["01/01/2024", "02/02/2024"], np.array(["2024-01-01", "2024-02-02"], "M8[D]")),
    ],
    ids=lambda value: str(value[0]),
)
def test_the_dtype_holds_every_cell(db, cells, expected):
    assert send(db, column(*cells)).warnings() == []
    assert_array_equal(db.get("x"), np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["1", "2", "ND"], "line 4, column 'x': 'ND' is not a number"),
        (["9007199254740993", ""], "line 2, column 'x': '9007199254740993' has too many digits"),
        (["1", "18446744073709551615"], "dtypes=x:float64"),
        (
            ["2023-02-28", "2023-02-29", "2023-03-01"],
            "line 3, column 'x': '2023-02-29' is not a date",
        ),
        (["13/01/2024", "01/13/2024"], "not all in one format"),
    ],
)
def test_a_column_that_had_to_be_text_says_why(db, cells, words):
    (warning,) = send(db, column(*cells)).warnings()
    assert words in warning
    assert db.get("x").tolist() == cells


def test_the_last_cell_of_a_long_table_can_change_a_dtype(db):
    count = 12_000
    rows = "".join(f"{i},{i},{i},2024-01-01\n" for i in range(count))
    reply = send(db, f"a,b,c,d\n\n{rows}0.5,x,{count},2024-01-01T00:00:01\n")
    assert f"line {count + 3}, column 'b'" in reply.warnings()[0]
    numbers = np.arange(count)
    expected = {
        "a": np.append(numbers, 0.5),
        "b": [*map(str, numbers), "x"],
        "c": np.append(numbers, count),
        "d": np.datetime64("2024-01-01", "s") + np.append(0 * numbers, 1),
    }
    assert_stored(db, expected)


def test_day_and_month_are_never_guessed(db):
    text = column("01/01/2024", "01/02/2024")
    send(db, text).fails(
        "bad_request", "line 3, column 'x'", "2024-02-01 or 2024-01-02", "date_format=%d/%m/%Y"
    )
    send(db, column("13/01/24")).fails("bad_request", "date_format=%y/%m/%d")
    assert db.names() == []
    for pattern in ["%d/%m/%Y", "%m/%d/%Y"]:
        send(db, text, date_format=pattern).ok()
        expected = pd.to_datetime(["01/01/2024", "01/02/2024"], format=pattern).to_numpy("M8[D]")
        assert_array_equal(db.get("x"), expected, strict=True)


def test_a_stated_date_format(db):
    send(db, "x,id\n20240131,202411\n", date_format="%Y%m%d").ok()
    assert_stored(db, {"x": np.array(["2024-01-31"], "M8[D]"), "id": [202411]})
    late = column("01/02/2024", "02/02/2024", "02/13/2024")
    send(db, late, date_format="%d/%m/%Y").fails("type_error", "line 4", "'02/13/2024'")
    send(db, column(1, 2), date_format="%d/%m/%Y").fails("bad_request", "no column")
    send(db, late, date_format="dd/mm/yyyy").fails("bad_request", "%d/%m/%Y")


def test_dtypes_columns_and_missing(db):
    text = "zip,month,wait,x,y\n12345,01,5,-999,?\n54321,12,,1.5,a\n"
    dtypes = "zip:string,month:int8,2:timedelta64[m]"
    send(db, text, dtypes=dtypes, missing="-999,?", columns="y,0:4").ok()
    expected = {"zip": ["12345", "54321"], "month": np.int8([1, 12]), "x": [NAN, 1.5]}
    assert_stored(db, expected | {"wait": np.array([5, "NaT"], "m8[m]"), "y": ["", "a"]})
    send(db, text, dtypes="zip:int8").fails("type_error", "line 2, column 'zip'", "int8")
    send(db, text, dtypes="y:float32").fails("type_error", "'?' is not a number")
    send(db, text, dtypes="nope:string").fails("bad_request", "dtypes=", "'nope'")
    send(db, text, dtypes="string").fails("bad_request", "COLUMN:DTYPE")


PEOPLE = {"name": ["Ann Lee", "Bo"], "city": ["Oslo", "New York"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,city\nAnn Lee,Oslo\nBo,New York\n", PEOPLE),
        ("Staff, by city\n\nname,city\nAnn Lee,Oslo\nBo,New York\n", None),
        ("Staff,\n,\nname,city\nAnn Lee,Oslo\n\n# left\nBo,New York\n,\n", PEOPLE),
        ("Staff;2024;all\nname\tcity\nAnn Lee\tOslo\nBo\tNew York", PEOPLE),
        ("city\nSan Jose\nNew York\n", {"city": ["San Jose", "New York"]}),
        ("street\n12 Main St\n5 Oak Rd\n", {"street": ["12 Main St", "5 Oak Rd"]}),
        ("t\n2024-01-01 10:00\n", {"t": np.array(["2024-01-01T10:00"], "M8[m]")}),
        ("a,b\nx,y\nz,NA\n", {"a": ["x", "z"], "b": ["y", "NA"]}),
        ("a,b\nx,y\nz,1\nw,2\n", {"a": ["x", "z", "w"], "b": ["y", "1", "2"]}),
        ("a,b\nx,\ny,\nz,1\n", {"a": ["x", "y", "z"], "b": [NAN, NAN, 1]}),
        ("Report\nmass,speed\nkg,m/s\n1,2\n,\n3,4\n", {"mass": [1, 3], "speed": [2, 4]}),
        ("a,b\n1.0,x\n,\n2.5,y\n", {"a": [1, NAN, 2.5], "b": ["x", "", "y"]}),
        ("a,b\n-1,kg\nx,y\n1,2\n", {"a": ["-1", "x", "1"], "b": ["kg", "y", "2"]}),
        ("a,b\nm,kg\nx,y\n1,2\n3,4\n", {"a": [*"mx13"], "b": ["kg", *"y24"]}),
        ("1 2.5\n3 4\n", {"column_0": [1, 3], "column_1": [2.5, 4]}),
        (
            "2024-01,x\n2024-02,y\n",
            {"column_0": np.array([648, 649], "M8[M]"), "column_1": [*"xy"]},
        ),
    ],
    ids=range(16),
)
def test_the_header_is_found_among_text(db, text, expected):
    if expected is None:
        send(db, text).fails("bad_request", "title or the header", "header=true")
    else:
        send(db, text).ok()
        assert_stored(db, expected)


def test_awkward_names(db):
    header = ["", "a", "a", "a_2", "t.csv", "..", "two\r\nlines", "km/h", "é" * 300]
    csv.writer(text := io.StringIO()).writerows([header, range(9)])
    reply = send(db, text.getvalue(), header=True)
    names = ["column_0", "a", "a_3", "a_2", "t_csv", "column_5", "two lines", "km/h", "é" * 100]
    assert_stored(db, {name: [i] for i, name in enumerate(names)})
    assert len(reply.warnings()) == 5
    assert reply.warnings()[0] == "column 2, 'a', was stored as 'a_3'"


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("a,b\nx,1\ny\nz,3\n", "shape_mismatch", "line 3"),
        ('a,b\n1,"x\n', "bad_request", "never closed"),
        (column("x" * 4097), "too_large", "columns="),
        ("tag\nx\n#y\n", "bad_request", "comment=none"),
        ("not a table", "bad_request", "only one line"),
        ("\0\1 \2\3", "bad_request", "format="),
    ],
    ids=range(6),
)
def test_a_bad_table_stores_nothing(db, text, code, words):
    send(db, text).fails(code, words)
    assert db.names() == []


def test_a_put_of_dates_or_text_offers_the_import(db):
    for text in [column("2024-01-01"), column("ann", "bo"), "a,b\nx,y\nz,w\n"]:
        db.request("PUT", "/v1/tensors/t", text).fails("type_error", "/v1/import")


@pytest.mark.parametrize("name", ["csv", "tsv"])
def test_an_export_reads_back_the_same(db, name):
    texts = {
        "numerals": ["1", "2.5", ""],
        "dates": ["2024-01-01", "01/02/2024", "NaT"],
        "gaps": ["NA", "nan", "true"],
        "formulas": ["=1+1", "'@x", "-"],
        "2024-01-01": ["", "kg", "x"],
        "2024": ["#1", " a\t", "[;|]"],
    }
    columns = COLUMNS | {key: np.array(cells) for key, cells in texts.items()}
    for group in [columns, *({key: values} for key, values in columns.items())]:
        prefix = f"{len(db.names())}/"
        for key, values in group.items():
            db.put(prefix + key, values)
        body = db.request("GET", "/v1/export", prefix=prefix, format=name).ok().body
        send(db, body, prefix=f"back/{prefix}").ok()
        assert_stored(db, group, f"back/{prefix}")


def test_pandas_reads_an_export(db):
    for name, values in COLUMNS.items():
        db.put(name, values)
    body = db.request("GET", "/v1/export.csv").ok().body
    options = {"dtype": {"id": str}, "keep_default_na": False, "na_values": ["nan", "NaT"]}
    frame = pd.read_csv(io.BytesIO(body), parse_dates=["day", "moment"], **options)
    for name, values in COLUMNS.items():
        assert_array_equal(frame[name].to_numpy(values.dtype), values)
    reply = db.query('{"b": ok, "a": array(["=1", "x", ""])}', format="csv")
    assert reply.text == 'b,a\nTrue,\'=1\nFalse,x\nTrue,""\n'

    db.put("short", [1])
    db.request("GET", "/v1/export.csv").fails("bad_request", "one length", "'short'", "npz")


@pytest.mark.full
@pytest.mark.parametrize(("rows", "width"), [(1_600_000, 4), (1600, 4000)])
def test_a_table_larger_than_memory(serve, rows, width):
    server = serve("--memory", "64MiB")
    line = "{0}," * (width - 1) + "row {0}\n"
    batch = 400_000 // width

    def body():
        yield (",".join(f"c{i}" for i in range(width)) + "\n").encode()
        for start in range(10**9, 10**9 + rows, batch):
            yield "".join(map(line.format, range(start, start + batch))).encode()

    assert len(send(server, body()).json()["tensors"]) == width
    assert_array_equal(server.get("c1"), 10**9 + np.arange(rows), strict=True)
    assert server.query(f"c{width - 1}[-1]").json() == f"row {10**9 + rows - 1}"
    assert server.request("GET", "/v1/export.csv").ok().body.count(b"\n") == rows + 1
    server.assert_peak_under(160 << 20)
