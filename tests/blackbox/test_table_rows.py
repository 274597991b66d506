"""No table loses, gains or splices a row in silence, and a refusal's advice leads somewhere."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

NAN = np.nan
TABLE_PARAMETERS = "columns|skip|header|units|separator|decimal|missing|quote|comment"
ADVICE = re.compile(rf'\b({TABLE_PARAMETERS})=((?:"[^"]*"|\S)*)')


def put(db, body, **parameters):
    return db.request("PUT", "/v1/tensors/t", body, **{"format": "csv"} | parameters)


def stored(db, body, **parameters):
    put(db, body, **parameters).ok()
    return db.get("t")


def advice_of(reply):
    """The parameters that a refusal offers, in order."""
    assert reply.status == 400, reply.text
    offers = ADVICE.findall(json.loads(reply.body)["error"]["message"])
    return [(name, re.sub(r"(?<=\w),$", "", value)) for name, value in offers if value]


def tables_by_advice(db, text, parameters, depth=0):
    """Follows every piece of advice to its end, and gives each table that some path stores."""
    reply = put(db, text, **parameters)
    if reply.status < 300:
        return [db.get("t")]
    assert depth < 6, f"the advice goes on and on: {parameters}"
    tables = []
    for name, value in advice_of(reply):
        assert parameters.get(name) != value, f"the advice goes in a circle: {reply.text}"
        tables += tables_by_advice(db, text, parameters | {name: value}, depth + 1)
    return tables


@pytest.mark.parametrize(
    ("text", "parameters", "expected"),
    [
        # Leading rows that do not parse.
        ("t,v\n2024-01-01,.\n2024-01-02,3.5\n", {"columns": "v"}, [[NAN], [3.5]]),
        ("t,v\n2024-01-01,void\n2024-01-02,3.5\n", {"columns": "v"}, [[NAN], [3.5]]),
        ("t,v\n\n2024-01-01,ND\n2024-01-02,3.5\n", {"columns": "v"}, [[NAN], [3.5]]),
        ("2024-01-01,void\n2024-01-02,3.5\n", {"columns": "1"}, [[NAN], [3.5]]),
        ("who,v\nann,low\nbob,1\n", {"columns": "v"}, [[NAN], [1]]),
        ("a,b\n***,***\n--,--\n1,2\n", {}, [[NAN, NAN], [NAN, NAN], [1, 2]]),
        ("a,b\n\nND,ND\n\n1,2\n", {}, [[NAN, NAN], [1, 2]]),
        ("a,b\n\nND,ND\n1,2\n", {}, [[NAN, NAN], [1, 2]]),
        ("a,b\nT,M\n1,2\n", {}, [[NAN, NAN], [1, 2]]),
        ("a,b\n1,2\n3,ND\n4,ND\n", {}, [[1, 2], [3, NAN], [4, NAN]]),
        ("x\nbad\n1\n", {}, [[NAN], [1]]),
        ("?,?\n1,2\n", {}, [[NAN, NAN], [1, 2]]),
        ("\u2014,1\n2,3\n", {}, [[NAN, 1], [2, 3]]),
        ("bad 1 2\n3 4 5\n6 7 8\n", {}, [[NAN, 1, 2], [3, 4, 5], [6, 7, 8]]),
        ("ann,,\nbob,1,2\n", {"columns": "1:"}, [[NAN, NAN], [1, 2]]),
        ("ann,,\n12,1,2\n", {"columns": "1:"}, [[NAN, NAN], [1, 2]]),
        ("ann;.;3,5\n", {"columns": "1:"}, [[NAN, 3.5]]),
        ("a,b\n1,2\n####,3\n", {}, [[1, 2], [NAN, 3]]),
        ("a,b\n1,#REF!\n?,3\n4,no data\n", {}, [[1, NAN], [NAN, 3], [4, NAN]]),
        # Headers that are numbers.
        ("Date,101,102\n2024-01-01,1,2\n2024-01-02,3,4\n", {}, [[1, 2], [3, 4]]),
        ("Date,0.5,0.7\n2024-01-01,1,2\n", {"columns": "1:"}, [[1, 2]]),
        ("land,2020,2021\nPeru,1234,5678\n", {"columns": "1:"}, [[1234, 5678]]),
        (",0,1\nann,5,6\nbob,7,8\n", {"columns": "1:"}, [[5, 6], [7, 8]]),
        (",7,3\n0,5,6\n1,7,8\n", {"columns": "1:"}, [[5, 6], [7, 8]]),
        (",7,3\n1,5,6\n2,7,8\n", {}, [[1, 5, 6], [2, 7, 8]]),
        (",7,3\n40,5,6\n15,7,8\n", {"columns": "1:"}, [[5, 6], [7, 8]]),
        (",0,1\n40,5,6\n15,7,8\n", {}, [[40, 5, 6], [15, 7, 8]]),
        (",7,3\n40,0.5,1.5\n", {}, [[40, 0.5, 1.5]]),
        ("1990,2000,2010\n1,5,2\n", {}, [[1, 5, 2]]),
        ("id,101,102\nann,0.5,1.5\n", {"columns": "1:"}, [[0.5, 1.5]]),
        ("1,5\n-0,25\n", {}, [[1.5], [-0.25]]),
        # A header that is asked for, but is not the first full row.
        ("# a b\n1,2\n3,4\n", {"header": "true"}, [[3, 4]]),
        # Lines around the header.
        ("id,v\nA,m\nB,2\n", {"columns": "v"}, [[NAN], [2]]),
        ("t,v\n2024-01-01,m\n1/2/2024,2\n", {"columns": "v"}, [[NAN], [2]]),
        ("a,b\nlow,high\n1,low\n2,3\n4,5\n", {}, [[NAN, NAN], [1, NAN], [2, 3], [4, 5]]),
        ("a,b\n-,-\n1,2\n", {}, [[1, 2]]),
        ("depth\nfathoms\n1\n", {}, [[1]]),
        ("Rows,2\n\nwho,x\nann,1\n", {}, [[1]]),
        ("2024\n\na,b\n1,2\n3,4\n", {}, [[1, 2], [3, 4]]),
        ("a,b,c\n1,2\n3,4\n", {}, [[1, 2], [3, 4]]),
        # Quotes and comment characters in words.
        ('the\t1\n"\t2\nof\t3\n"\t4\n', {}, [[1], [2], [3], [4]]),
        ('"\t1\nof\t2\ninch"\t3\nto\t4\n', {}, [[1], [2], [3], [4]]),
        ('1,"up\n2,on\n3,down"\n', {}, [[1], [2], [3]]),
        ('the 1\n" 2\nof 3\n', {}, [[1], [2], [3]]),
        ("the\t1\n#\t2\nof\t3\n", {}, [[1], [2], [3]]),
        ("a,1,\n##,2,3\n", {"columns": "1:"}, [[1, NAN], [2, 3]]),
        ("#tag 1\nthe 2\nof 3\n", {}, [[1], [2], [3]]),
        ("what,n\nall,1\n# of cats,2\n#dogs,\n", {}, [[1], [2], [NAN]]),
        ("well,a,b\n1#,3.5,4\n", {}, [[3.5, 4]]),
        ("1,2\n#3,4\n5,6\n", {}, [[1, 2], [5, 6]]),
        ("#3,4\n1,2\n5,6\n", {}, [[1, 2], [5, 6]]),
        ("1,2\n3,4 # low, but sure\n5,6\n", {}, [[1, 2], [3, 4], [5, 6]]),
        # Several columns of text, and names that are numbers.
        ("a,b,c,d\nx,1,$2,3\ny,4,$5,6\n", {}, [[1, 3], [4, 6]]),
        ("1,x,0\nann,5,y\n", {"header": "true"}, [[5]]),
        ("a,b\n1,2\n", {"format": "tsv"}, [[1, 2]]),
    ],
)
def test_doubt_is_refused_and_the_advice_leads_to_the_table(db, text, parameters, expected):
    assert put(db, text, **parameters).status == 400
    assert db.names() == []
    tables = tables_by_advice(db, text, parameters)
    assert any(np.array_equal(table, expected, equal_nan=True) for table in tables), tables


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Date,Price,Growth\n2024-01-01,$2.50,5%\n", "currency"),
        ("Date,Price\n2024-01-01,$2.50\n2024-01-02,$3\n", "currency"),
        ("x\n5%\n6%\n", "percent"),
        ("a,b\n1,2\n3,4\nTotal,6\n", "totals"),
        ("a,b\n1,2\na,b\n3,4\n", "second header"),
        ("a,b\n1,2\nSource: our survey\n", "note"),
        ("```\na,b\n1,2\n```\n", "Markdown"),
        ("a,b\nx,y\nz,w\n", "holds numbers"),
        ("a;b\n1,5;2,5\n3,5;4,25\n" + "1;2\n" * 300 + "1.5;2\n", "alike"),
    ],
    ids=lambda value: value[:20],
)
def test_a_table_that_no_parameter_mends_gets_a_final_explanation(db, text, words):
    reply = put(db, text)
    assert advice_of(reply) == []
    assert words in reply.text


@pytest.mark.parametrize(
    ("text", "parameters", "expected"),
    [
        ("# a,b\n1,2\n3,4\n", {"header": True}, [[1, 2], [3, 4]]),
        ("# a b\n1 2\n3 4\n", {"header": True}, [[1, 2], [3, 4]]),
        ("#n,b\n,\n1,2\n", {"header": True}, [[NAN, NAN], [1, 2]]),
        ("# x\n1\n2\n", {"header": True}, [[1], [2]]),
        ("# sales\n2020,2021\n1,2\n", {"header": True}, [[1, 2]]),
        ("ann,1,2\nbob,3,4\n", {"columns": "1:"}, [[1, 2], [3, 4]]),
        ("id,2020\n1,5\n", {"columns": "id"}, [[1]]),
        ("1,2\n3.5,4.5\n", {}, [[1, 2], [3.5, 4.5]]),
        ('Rain, daily\n""\n1.5\n2.5\n', {}, [[NAN], [1.5], [2.5]]),
        ("sample,Na\nfirst,1\n", {"columns": "1"}, [[1]]),
        ("a,Na\n1,Na\n", {}, [[1, NAN]]),
        ("a,b\nK,K\n1,2\n", {}, [[1, 2]]),
        ("a\n(ppt)\n1\n", {}, [[1]]),
        ("id,a\nUTC,kg\nann,1\n", {"columns": "a"}, [[1]]),
        ("Station,North\n\na,b\n1,2\n", {"columns": "b"}, [[2]]),
        ("My data\na b\n1 2\n", {"columns": "b"}, [[2]]),
        ("Source: lab\nDate: 2024-01-05\n1 2\n", {}, [[1, 2]]),
        ("Report 2024, final\n\nann 1\nbob 2\n", {"columns": "1"}, [[1], [2]]),
        ("Station,42\na,b,c\n1,2,3\n", {}, [[1, 2, 3]]),
        ("In,,Out,\na,b,c,d\n1,2,3,4\n", {}, [[1, 2, 3, 4]]),
        ("2024,01\n2024,12\n", {}, [[2024, 1], [2024, 12]]),
        ("Prices, final\na,b,c\n1,2,3\n", {}, [[1, 2, 3]]),
        ("t,v,p\n[s],m/s\u00b2,%\n1,2,3\n", {}, [[1, 2, 3]]),
        ("a,b\n?,1\n2,***\n", {"missing": "?,***"}, [[NAN, 1], [2, NAN]]),
        ("-999,1\n2,-999.00\n", {"missing": "-999"}, [[NAN, 1], [2, NAN]]),
        ("#void,1\n2,3\n", {"missing": "#void"}, [[NAN, 1], [2, 3]]),
        ("'a,b',c\n'1',2\n", {"quote": "'"}, [[1, 2]]),
        ("% note, 1\n1,2\n%3,4\n5,6 % last\n", {"comment": "%"}, [[1, 2], [5, 6]]),
        ("1,2\n#3,4\n", {"comment": "#"}, [[1, 2]]),
        ("1.0D+00,-2.5d-1\n", {}, [[1, -0.25]]),
        ("1.0-100 -0.25+101\n.5-300 2\n", {}, [[1e-100, -0.25e101], [0.5e-300, 2]]),
        ("well,a,b\n1#,3.5,4\n2#,5,6\n", {"columns": "a,b"}, [[3.5, 4], [5, 6]]),
        ("1# 3.5 4\n2# 5 6\n", {"columns": "1:"}, [[3.5, 4], [5, 6]]),
        ("1 #2 3\n4 #5 6\n", {"columns": "0,2"}, [[1, 3], [4, 6]]),
        ("1 2 # run 7\n3 4 #the last\n", {}, [[1, 2], [3, 4]]),
        ("t,v\n2024-01-01,1\n# 2024-01-02,2\n", {"columns": "v"}, [[1]]),
        ("1.5D+03,2\n", {"dtype": "int16"}, [[1500, 2]]),
        ("1 2 # first\n  # between\n3 4#last\n", {}, [[1, 2], [3, 4]]),
        ("1,2 # first\n3,4\n", {}, [[1, 2], [3, 4]]),
        ("1 #N/A\n3 4\n", {}, [[1, NAN], [3, 4]]),
        ("1\t2 3\n4 5\t6\n", {}, [[1, 2, 3], [4, 5, 6]]),
        ('"a" "b"\n"1" NA Inf\n"2" TRUE 1e+05\n', {}, [[1, NAN, np.inf], [2, 1, 1e5]]),
        ("# licence, terms and more\n" * 5000 + "\na,b\n1,2\n", {}, [[1, 2]]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_tables_that_are_read(db, text, parameters, expected):
    assert_array_equal(stored(db, text, **parameters), expected)


def test_every_spelling_that_pandas_takes_for_missing(db):
    words = sorted(pd.io.parsers.readers.STR_NA_VALUES)
    text = "a,b\n" + "".join(f"{word},1\n2,{word}\n" for word in words)
    assert_array_equal(stored(db, text), pd.read_csv(io.StringIO(text)).to_numpy())


def test_what_savetxt_writes_needs_no_format(db):
    x = np.random.default_rng(0).normal(size=(5, 3))
    file = io.BytesIO()
    np.savetxt(file, x, header="three columns", footer="end")
    for path in ("/v1/tensors/t", "/v1/tensors/t.txt"):
        db.request("PUT", path, file.getvalue()).ok()
        assert_array_equal(db.get("t"), x)
    assert stored(db, "1 2\n3 4\n", format=None, header=False).tolist() == [[1, 2], [3, 4]]
    put(db, "0 0 1.5\n1 2 2.5\n", format=None).fails("bad_request", "format=tns")


@pytest.mark.parametrize(
    "parameters", [{"quote": "ab"}, {"comment": "-"}, {"quote": ","}, {"quote": "#"}]
)
def test_marks_that_cannot_work(db, parameters):
    put(db, "1,2\n", **parameters).fails("bad_request")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "parameters", "header", "skipped"),
    [
        ("1,2\n\n3,4\n", {}, None, []),
        ("Title,\n,\n\na,b\nkg,m\n1,2\n# note\n3,4\n,\n", {}, 4, [1, 5, 7, 9]),
        ("# made today\n# a,b\n1,2\n", {}, 2, [1]),
        ("sep=;\n9;9\n\n1;2\n", {"skip": 2}, None, [1, 2]),
        ('"two\nlines",b\n# note\n1,2\n', {}, 1, [3]),
    ],
)
def test_the_reply_tells_which_lines_gave_no_row(db, end, text, parameters, header, skipped):
    report = put(db, text.replace("\n", end), **parameters).json()["read"]
    assert report == {"header": header, "skipped": skipped, "skipped_count": len(skipped)}


def test_the_report_of_a_long_file(db):
    report = put(db, ("1.5,2.5\r\n" * 1999 + "# note\r\n") * 150).json()["read"]
    assert report["skipped"] == list(range(2000, 200_001, 2000))
    assert report["skipped_count"] == 150
    assert "read" not in db.put("t", [1])


def test_stray_quotes_far_apart(db):
    words = [f"w{'x' * (i % 7)}" for i in range(40_000)]
    words[500] = words[39_000] = '"'
    text = "".join(f"{word}\t{i}.5\n" for i, word in enumerate(words))
    assert put(db, text, columns="1").fails("bad_request", "quote=none")["line"] == 501
    assert_array_equal(stored(db, text, columns="1", quote="none")[:, 0], np.arange(40_000) + 0.5)


@pytest.mark.parametrize(
    ("text", "parameters", "is_refused"),
    [
        ("b,a,c\n1,2,3\n4,5,6\n", {}, True),
        ("B,A,C\n1,2,3\n", {"op": "add"}, True),
        ("b,a,c\n1,2,3\n", {"slice": "0"}, True),
        ("b,a,c\n1,2,3\n", {"slice": "0", "shape": "3"}, True),
        ("a,b\n1,2\n", {"slice": ":,1:"}, True),
        ("b\n1\n2\n", {"slice": ":,0", "shape": "2"}, True),
        ("b\n1\n2\n", {}, True),
        ("b,c\n1,2\n", {"slice": ":,1:"}, False),
        ("c,b,a\n1,2,3\n", {"slice": ":,::-1"}, False),
        ("b,a,c\n1,2,3\n", {"columns": "a,b,c"}, False),
        ("A,new,c\n1,2,3\n", {}, False),
    ],
)
def test_a_patch_cannot_mix_up_columns(db, text, parameters, is_refused):
    put(db, "a,b,c\n0,0,0\n0,0,0\n").ok()
    reply = db.request("PATCH", "/v1/tensors/t", text, **parameters)
    if is_refused:
        reply.fails("bad_request", "columns=")
    else:
        assert reply.json()["read"]["header"] == 1
    assert db.get("t").any() != is_refused


def test_a_patch_of_a_slice_keeps_its_last_row_of_nan(db):
    db.put("t", np.zeros((3, 2)))
    db.request("PATCH", "/v1/tensors/t", "1,2\n,\n", slice="1:").ok()
    assert_array_equal(db.get("t"), [[0, 0], [1, 2], [NAN, NAN]])


def test_an_append_knows_the_stored_names_though_they_are_numbers(db):
    def append(text, **parameters):
        return db.request("POST", "/v1/tensors/t/append", text, **parameters)

    append("7,3\n1,2\n", header=True).ok()
    append("7,3\n4,5\n").fails("bad_request", "header=true")
    append("3,7\n5,4\n", header=True).fails("bad_request", "columns=")
    assert append("7,3\n4,5\n", header=True).json()["read"]["header"] == 1
    assert db.get("t").tolist() == [[1, 2], [4, 5]]


@pytest.mark.parametrize(("method", "path"), [("PATCH", "t"), ("POST", "t/append")])
@pytest.mark.parametrize("text", ["# b a\n4 3\n", "# B A\n4,3\n", "# b,a\n4 3\n", "#b\ta\n4\t3\n"])
def test_names_in_a_comment_cannot_mix_up_columns(db, method, path, text):
    def write(text, **parameters):
        return db.request(method, f"/v1/tensors/{path}", text, format="csv", **parameters)

    put(db, "a,b\n0,0\n").ok()
    write(text).fails("bad_request", "columns=")
    write(text, columns="a,b").ok()
    assert db.get("t")[-1].tolist() == [3, 4]
    write("# b only\n5 6\n").ok()


def test_rows_that_happen_to_be_the_stored_names_are_appended(db):
    put(db, "0,1\n1,1\n", header=True).ok()
    for text in ("1,0\n", "0,1\n1,0\n"):
        db.request("POST", "/v1/tensors/t/append", text).ok()
    assert db.get("t").tolist() == [[1, 1], [1, 0], [0, 1], [1, 0]]


def test_a_quote_in_a_title_hides_no_rows(db):
    put(db, '"Notes\n1,2\n3,4"\n5,6\n').fails("bad_request", "line 1,", "quote=none")


def warnings_of(reply):
    return " ".join(reply.warnings())


@pytest.mark.parametrize(
    ("text", "parameters", "is_doubtful"),
    [
        ("1,5\n2,6.0\n", {}, False),
        ("0,20\n0.1,20.5\n0.2,20.7\n", {}, False),
        ("100,200,300\n400,500,600\n", {}, False),
        ("2000,2001\n2002,2003\n", {}, False),
        ("# a,b\n2020,2021\n1,2\n", {}, False),
        ("# a,b\n1,2\n3.0,4.0\n", {}, False),
        ("2024-01-01,100\n2024-01-02,100.5\n", {"columns": "1"}, False),
        ("ann,100\nbob,100.5\n", {"columns": "1"}, False),
        ("100,200,300\n400,500,650\n", {}, True),
        ("0\n0.25\n1.0\n", {}, True),
        ("0,1,2\n7,5,6\n", {}, True),
        (",2\n3,4\n5,6\n", {}, True),
        ("land,2020\nPeru,1.5\n", {"columns": "1"}, True),
        ("control,1\nrun1,2.0\n", {"columns": "1"}, True),
    ],
)
def test_a_first_row_of_numbers_is_data(db, text, parameters, is_doubtful):
    warnings = warnings_of(put(db, text, **parameters))
    assert "header=true" in warnings if is_doubtful else warnings == ""
    expected = np.genfromtxt(io.StringIO(text), delimiter=",", ndmin=2)
    assert_array_equal(db.get("t"), expected[:, 1:] if parameters else expected)
    assert warnings_of(put(db, text, header=False, **parameters)) == ""


@pytest.mark.parametrize(
    ("text", "parameters", "skipped", "is_doubtful"),
    [
        ("z,chl,salt\nm,mg/m3,PSU\n1,2,3\n", {}, [2], False),
        ("t,a,b,c\nunits,kg,none,ppt\nann,1,2,3\n", {"columns": "1:"}, [2], False),
        ("a,b,c\nPSU,NTU,Volts\n1,2,3\n", {}, [2], True),
        ("t,a,b,c\nTS,V,m,s\n,Avg,Avg,Avg\n2024-01-01,1,2,3\n", {"columns": "1:"}, [2, 3], True),
        ("a bb ccc\n- -- ---\n1 2 3\n", {}, [2], True),
        ("=== === ===\na b c\n=== === ===\n1 2 3\n", {}, [1, 3], True),
        ("a,b,c\n-----\nkg,m,s\n1,2,3\n", {}, [2, 3], True),
        ("| a | b | c |\n|---|:-:|---|\n| 1 | 2 | 3 |\n", {"columns": "a,b,c"}, [2], True),
        ("a,b,c\n(provisional)\n1,2,3\n", {}, [2], True),
        ("a,b,c\nPSU,PSU,PSU\n1,1,1\n1,2,3\n", {"units": 2}, [2, 3], False),
    ],
)
def test_lines_under_the_header_are_skipped_and_told(db, text, parameters, skipped, is_doubtful):
    reply = put(db, text, **parameters)
    assert ("units=0" in warnings_of(reply)) == is_doubtful
    assert reply.json()["read"]["skipped"] == skipped
    assert len(reply.json()["attrs"]["columns"]) == 3
    assert db.get("t").tolist() == [[1, 2, 3]]


def test_units_can_be_denied_and_must_be_there(db):
    assert_array_equal(stored(db, "a,b\nm,s\n1,2\n", units=0, missing="m,s"), [[NAN, NAN], [1, 2]])
    put(db, "a,b\nm,s\n1,2\n", units=0).fails("type_error", "line 2")
    put(db, "a,b\n1,2\n", units=2).fails("bad_request", "not that many")
    put(db, "1,2\n3,4\n", units=1).fails("bad_request", "header=true")


@pytest.mark.parametrize("above", ["Title", "# by the lab"])
def test_a_stated_header_of_numbers_under_a_title(db, above):
    assert "skip=1" in warnings_of(put(db, f"{above}\n7,3\n1,2\n", header=True))
    assert db.get("t").tolist() == [[1, 2]]


def test_last_rows_that_are_taken_for_padding_are_a_warning(db):
    assert "shape=3,2" in warnings_of(put(db, "a,b\n1.5,2.5\n,\n,\n"))
    for shape in ("1,2", "3,2"):
        assert warnings_of(put(db, "a,b\n1.5,2.5\n,\n,\n", shape=shape)) == ""


@pytest.mark.parametrize("text", ["1,2\n#3,4\n5,6\n", "ann,1\n# of cats,2\n"])
def test_advice_spells_the_comment_character_for_a_url(db, text):
    assert "comment=%23" in put(db, text, columns="1" if "ann" in text else None).text


@pytest.mark.parametrize("cell", ["1-100", "10.5-100", "1.5-20", "1.5-999"])
def test_a_range_is_not_taken_for_fortran(db, cell):
    put(db, f"a,b\n1,2\n3,{cell}\n").fails("type_error", cell)


def test_what_was_probably_not_meant_is_a_warning(db):
    assert "line 4" in warnings_of(put(db, "who,x\nann,1\nbob,2\nTotal,3\n", columns="x"))
    assert warnings_of(put(db, "word,x\ntotal,1\nup,2\n", columns="x")) == ""
    assert "not a table" in warnings_of(put(db, np.eye(2), format="npy", columns="0"))


def test_a_table_that_a_program_gets_has_the_same_guards(db):
    def run(program, text, file_name="x.csv"):
        heading = "--part\r\nContent-Disposition: form-data; name="
        body = f'{heading}"query"\r\n\r\n{program}\r\n'
        body += f'{heading}"x"; filename="{file_name}"\r\n\r\n{text}\r\n--part--\r\n'
        headers = {"Content-Type": "multipart/form-data; boundary=part"}
        return db.request("POST", "/v1/query", body, headers=headers)

    run("x", "a,b\nND,ND\n1,2\n").fails("type_error", "'x'", "line 2", "PUT")
    assert "line 1 gave no row" in warnings_of(run("x", "Prices\na,b\n1,2\n"))
    assert run("x.shape", "1\t2\n3\t4\n", "X.TSV").json() == [2, 2]
    put(db, "a,b\n1,2\n").ok()
    assert "'b'" in warnings_of(run('append("t", x)', "b,a\n4,3\n"))
    assert warnings_of(run('append("t", x)', "a,b\n3,4\n")) == ""
