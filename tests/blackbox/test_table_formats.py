"""CSV and TSV as pandas, NumPy, people and spreadsheets write them."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tests.samples import put

NAN = np.nan
TABLE = [[1.5, -2], [1234.25, 4]]
CLEAN = "a,b\n1.5,-2\n1234.25,4\n"


def stored(db, body, **parameters):
    """The values and the names of the columns."""
    names = put(db, body, **parameters).json()["attrs"].get("columns")
    return db.get("t"), names


def get(db, ending="csv", **parameters):
    return db.request("GET", f"/v1/tensors/t.{ending}", **parameters).ok().text


@pytest.mark.parametrize(
    "body",
    [
        CLEAN,
        CLEAN.strip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.replace("\n", ",\n") + ",,\n,,\n",
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode("utf-16")),
        "sep=;\na;b\n1,5;-2\n1.234,25;4\n",
        "a;b\n1,5;\u22122\n1\u00a0234,25;4\n",
        '"a","b"\n"1.5","-2"\n"1,234.25","4"\n',
        "a,b\n+.15E+01,-2.\n1234.25,4e0\n",
        "Report 2024, final; see notes\n\n" + CLEAN,
        "Report,\n,\nRows,2\n,\n" + CLEAN,
        '# exported 2024-01-02, by "me\n' + CLEAN + "# end\n",
        "# " + CLEAN,
        CLEAN.replace("b\n", "b\nkg,m\n"),
        CLEAN.replace("b\n", "b\n1/s,m2\n"),
        "Values,\n" + CLEAN,
    ],
)
def test_the_same_table_saved_in_other_ways(db, body):
    values, names = stored(db, body, format="csv")
    assert_array_equal(values, np.array(TABLE), strict=True)
    assert names == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "expected", "names"),
    [
        ("1,2,3", [[1, 2, 3]], None),
        ("Na,K,Ca\n1,2,3", [[1, 2, 3]], ["Na", "K", "Ca"]),
        ("0,1\n2,3\n", [[0, 1], [2, 3]], None),
        ("1\n\n2\n", [[1], [2]], None),
        ('x\n1\n""\n2\n', [[1], [NAN], [2]], ["x"]),
        ("My data\n\nx\n1\n2\n", [[1], [2]], ["x"]),
        ("Title\n\n1,2\n3,4\n", [[1, 2], [3, 4]], None),
        ("1,5;2\n3;4,5\n", [[1.5, 2], [3, 4.5]], None),
        ("1,250;2\n", [[1.25, 2]], None),
        (",2\nNA,n/a\n,\nnan,-inf\n", [[NAN, 2], [NAN, NAN], [NAN, NAN], [NAN, -np.inf]], None),
        ("a,b\n#N/A,1\nTrue,false\n", [[NAN, 1], [1, 0]], ["a", "b"]),
        ("a,b\n1,\n2,\n", [[1, NAN], [2, NAN]], ["a", "b"]),
        (",0,1\n0,5,6\n1,7,8\n", [[0, 5, 6], [1, 7, 8]], ["", "0", "1"]),
        ('"a","b"\n"1",5,6\n"2",7,8\n', [[1, 5, 6], [2, 7, 8]], ["", "a", "b"]),
        ('"x, ""y""","two\nlines"\n1,2\n', [[1, 2]], ['x, "y"', "two\nlines"]),
        ("größe,€\n1,2\n".encode("cp1252"), [[1, 2]], ["größe", "€"]),
    ],
)
def test_tables_that_are_recognised(db, text, expected, names):
    values, found_names = stored(db, text)
    assert_array_equal(values, np.array(expected, float), strict=True)
    assert found_names == names


@pytest.mark.parametrize(
    ("text", "line", "option", "expected"),
    [
        ("a;b\n1.234;5\n", 2, {"decimal": "point"}, [[1.234, 5]]),
        ("a;b\n1.234;5\n", 2, {"decimal": "comma"}, [[1234, 5]]),
        ('a,b\n1,2\n"1,234",5\n', 3, {"decimal": "point"}, [[1, 2], [1234, 5]]),
        ("id,2020\n1,5\n2,6\n", 1, {"header": True}, [[1, 5], [2, 6]]),
        ("0,1\n0.5,1.5\n", 1, {"header": True}, [[0.5, 1.5]]),
        ("0,1\n0.5,1.5\n", 1, {"header": False}, [[0, 1], [0.5, 1.5]]),
        ("x\n1,5\n2,5\n", 2, {"separator": "semicolon"}, [[1.5], [2.5]]),
        ("x\n1,5\n2,5\n", 2, {"skip": 1}, [[1, 5], [2, 5]]),
        ("name,x\nann,1\nbob,2\n", 2, {"columns": "x"}, [[1], [2]]),
    ],
)
def test_ambiguity_names_the_line_and_the_option(db, text, line, option, expected):
    error = put(db, text)
    assert error.status == 400
    assert f"line {line}," in error.text
    assert f"{next(iter(option))}=" in error.text
    assert stored(db, text, **option)[0].tolist() == expected


def test_the_first_fault_of_a_long_file_is_the_one_reported(db):
    good = "1.5,2.5\n" * 40_000
    put(db, f"{good * 9}1.5,x\n{good}1.5,y\n{good}1.5\n").fails("type_error", "line 360001,")


def test_a_faulty_first_row_is_not_taken_for_a_title(db):
    put(db, "1 2 x\n3 4 5\n6 7 8\n", format="tsv").fails("bad_request", "line 1", "skip=")
    assert stored(db, "Run 7\n3 4\n5 6\n", format="tsv")[0].tolist() == [[3, 4], [5, 6]]


def test_blank_and_tab_columns_are_not_guessed(db):
    for text in ("1 1 2.5\n2 2 3\n", "1\t1\t2.5\n2\t2\t3\n"):
        put(db, text).fails("bad_request", "format=tsv", "format=tns")
        assert stored(db, text, format="tsv")[0].tolist() == [[1, 1, 2.5], [2, 2, 3]]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("a,b\n1,2\n3\n4,5\n", "shape_mismatch", "line 3, column 1: this row has 1 cells"),
        ("1,2\n3,4,5\n6,7\n", "shape_mismatch", "line 2"),
        ("1,2\n3,4,5\n6,7,8\n", "shape_mismatch", "line 1"),
        ("a,b\r\n1,x\r\n2,3\r\n4,5\r\n", "type_error", "line 2, column 3: column 'b'"),
        ("a,b\n1,2\n#DIV/0!,3\n", "type_error", "#DIV/0!"),
        ("a,b\n#DIV/0!,#REF!\n1,2\n", "type_error", "line 2"),
        ("a,b\n$1,$2\n0,0\n", "type_error", "line 2"),
        ("a,b\n?,?\n1,2\n", "type_error", "line 2"),
        ("a\n1.5x\n1\n2\n", "type_error", "line 2"),
        ("a,b\n1,2\n3,4\nTotal,6\n", "type_error", "'Total'"),
        ("a,b\n1,2 kg\n", "type_error", "'2 kg'"),
        ("a,b,c\nx,1\n1,2,3\n4,5,6\n", "type_error", "line 2"),
        ("Note 1\n(1, 2, 3), (4, 5)\n", "type_error", "line 2"),
        ("a,b\nx,y\n", "type_error", "columns="),
        ('a,b\n1,2\n3,"4\n', "bad_request", "never closed"),
        ("a,b\n1,1e999\n", "type_error", "1e999"),
        ("a,b\n1,(1+2j)\n", "type_error", "dtype=complex128"),
    ],
)
def test_bad_tables(db, text, code, words):
    put(db, text).fails(code, words)
    assert db.names() == []


def test_choosing_columns(db):
    text = 'id,"x, y",Z,note\n#7,1,2,"a,\nb"\n#8,3,4,5" pipe\n#9,5,6,\n'
    put(db, text).fails("type_error", "'id'", "columns=1:3")
    values, names = stored(db, text, columns='z,"x, y"')
    assert (values.tolist(), names) == ([[2, 1], [4, 3], [6, 5]], ["Z", "x, y"])
    assert stored(db, text, columns="1:3")[0].tolist() == [[1, 2], [3, 4], [5, 6]]
    put(db, text, columns="w").fails("bad_request", "'w'", "'note'")
    put(db, text, columns="1,1").fails("bad_request", "twice")


def test_a_series_that_starts_without_values(db):
    days = pd.date_range("2024-01-01", periods=6, name="day")
    frame = pd.DataFrame({"x": range(6), "y": range(6)}, days).rolling(3).mean()
    for header in (True, False):
        values, names = stored(db, frame.to_csv(header=header), columns="1:")
        assert_array_equal(values, frame.to_numpy())
        assert names == (["x", "y"] if header else None)


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"header": False}])
@pytest.mark.parametrize("first", [[1.5, 2], [1 / 3, 0.25]])
def test_a_frame_keeps_its_last_rows_of_nan(db, style, first):
    frame = pd.DataFrame([first, [NAN, NAN], [NAN, NAN]], columns=["a", "b"])
    text = frame.to_csv(index=False, **style)
    assert_array_equal(stored(db, text)[0], frame.to_numpy(), strict=True)
    assert stored(db, text, shape="1,2")[0].tolist() == [first]


@pytest.mark.parametrize("row", ["1,2", "1.5,2.25", "1.50,2.00", "1.0,2", "0.333333333333333,0.5"])
def test_the_empty_rows_below_a_sheet_are_dropped(db, row):
    assert stored(db, f"a,b\r\n{row}\r\n,\r\n,\r\n")[0].shape == (1, 2)


def test_empty_cells_at_the_edges_fill_a_stored_tensor(db):
    db.put("t", np.zeros((2, 2)))
    db.request("PATCH", "/v1/tensors/t", "1,2\n,\n").ok()
    assert_array_equal(db.get("t"), [[1, 2], [NAN, NAN]])
    db.request("PATCH", "/v1/tensors/t", "3,\n4,\n", slice="0:2").ok()
    db.request("POST", "/v1/tensors/t/append", "5,\n").ok()
    assert_array_equal(db.get("t"), [[3, NAN], [4, NAN], [5, NAN]])


def test_appended_columns_must_be_in_the_stored_order(db):
    def append(text, **parameters):
        return db.request("POST", "/v1/tensors/t/append", text, **parameters)

    append("a,b\n1,2\n").ok()
    append("b,a\n4,3\n").fails("bad_request", "'b'", "columns=")
    append("b,a\n4,3\n", columns="a,b").ok()
    append("a,renamed\n5,6\n").ok()
    assert db.get("t").tolist() == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize("ending", ["csv", "tsv"])
@pytest.mark.parametrize("names", [None, ["a", "b"], ["", " "], [""], ["sep=a"], ["[kg]", "{x}"]])
def test_a_download_reads_back_whole(db, ending, names):
    x = np.array([[NAN, NAN], [1, NAN], [NAN, NAN]])[:, : len(names or "xy")]
    db.put("t", x)
    db.request("PATCH", "/v1/tensors/t/info", {"attrs": {"columns": names}}).ok()
    values, _ = stored(db, get(db, ending), format="tsv" if ending == "tsv" else None)
    assert_array_equal(values, x, strict=True)


def test_dtype_and_shape(db):
    exact = stored(db, "9007199254740993,2.0\n", dtype="int64")[0]
    assert_array_equal(exact, np.array([[2**53 + 1, 2]]), strict=True)
    put(db, "1,2\n3,\n", dtype="int64").fails("type_error", "line 2", "int64")
    assert stored(db, "1\n2\n", shape=2)[0].tolist() == [1, 2]
    assert_array_equal(stored(db, "1,\n,\n", shape="2,2")[0], [[1, NAN], [NAN, NAN]])
    values, names = stored(db, "a,b\n", format="csv")
    assert (values.shape, names) == ((0, 2), ["a", "b"])


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_a_frame_of_many_pieces(db, style):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12_000, 3)), columns=list("xyz"))
    frame.iloc[100:9000:7] = NAN
    notes = frame.assign(note='two\n"lines", 1')
    text = notes.to_csv(index=False, lineterminator="\r\n", **style)
    assert_array_equal(stored(db, text, columns="x,y,z")[0], frame.to_numpy())
    back = pd.read_csv(io.StringIO(get(db)), converters=dict.fromkeys("xyz", float))
    pd.testing.assert_frame_equal(back, frame, check_exact=True)

    lines = frame.to_csv(index=False, **style).splitlines()
    assert_array_equal(stored(db, "\n".join(lines))[0], frame.to_numpy())
    lines[11_000] += "?"
    assert put(db, "\r\n".join(lines)).fails("type_error", "'z'")["line"] == 11_001


def test_rows_wider_than_the_first_look(db):
    x = np.arange(60_000.0).reshape(3, -1) / 4
    frame = pd.DataFrame(x).add_prefix("column")
    values, names = stored(db, frame.to_csv(index=False))
    assert_array_equal(values, x)
    assert names == list(frame.columns)


def test_output(db):
    db.put("t", np.array([[0.1, NAN], [-np.inf, 4]], np.float32))
    assert get(db) == "0.1,nan\n-inf,4.0\n"
    assert get(db, "tsv", slice="1") == "-inf\n4.0\n"
    db.put("t", np.eye(2, dtype=bool), layout="sparse")
    assert get(db, "tsv") == "1\t0\n0\t1\n"
    db.query("ones((1, 2, 3))", format="csv").fails("shape_mismatch", "[1, 2, 3]")


def test_complex_both_ways(db):
    x = np.array([[1 - 2j, 1e-9j], [3, -1e20 + 0.5j]])
    file = io.BytesIO()
    np.savetxt(file, x, delimiter=",")
    assert_array_equal(stored(db, file.getvalue(), dtype="complex128")[0], x)
    assert_array_equal(np.loadtxt(io.StringIO(get(db)), complex, delimiter=","), x)


def test_column_names_stay_text(db):
    names = ["=1+1", "@cmd", "-x", " +y", "2020", "'=z", 'a,"b"', "#c", "it's"]
    db.put("t", np.zeros((1, len(names))))
    db.request("PATCH", "/v1/tensors/t/info", {"attrs": {"columns": names}}).ok()
    text = get(db)
    guarded = ["'" + name for name in names[:6]] + names[6:]
    assert list(pd.read_csv(io.StringIO(text)).columns) == guarded
    assert get(db, slice=":,8:5:-2").splitlines()[0] == 'it\'s,"a,""b"""'
    assert get(db, slice=":,0") == "'=1+1\n0.0\n"
    assert stored(db, text)[1] == names


def test_a_list_of_columns_does_not_end_at_a_line_break(db):
    reply = db.request("PUT", "/v1/tensors/t", "a,b\n1,2\n", columns="a\nb")
    reply.fails("bad_request", "'b' follows a line break")
    assert db.put("t", '"a\nb",c\n1,2\n', columns='"a\nb"')["attrs"] == {"columns": ["a\nb"]}
