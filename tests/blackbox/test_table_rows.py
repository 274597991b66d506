"""No table loses, gains or splices a row in silence, and a refusal's advice leads somewhere."""

import io
import json
import re
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

NAN = np.nan
TABLE_PARAMETERS = "columns|skip|header|separator|decimal|missing|quote|comment"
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
        ("land,2020\nPeru,1.5\nChad,2.5\n", {"columns": "1"}, [[1.5], [2.5]]),
        (",0,1\nann,5,6\nbob,7,8\n", {"columns": "1:"}, [[5, 6], [7, 8]]),
        (",7,3\n0,5,6\n1,7,8\n", {"columns": "1:"}, [[5, 6], [7, 8]]),
        ("400,410,420\n1,5,2\n", {}, [[1, 5, 2]]),
        ("0\n0.25\n1.0\n", {}, [[0.25], [1]]),
        ("sample,Na\nfirst,1\n", {"columns": "1"}, [[1]]),
        ("1,5\n-0,25\n", {}, [[1.5], [-0.25]]),
        # A header that is asked for, but is not the first full row.
        ("# a b\n1,2\n3,4\n", {"header": "true"}, [[3, 4]]),
        ("x\n1,2\n3,4\n", {"header": "true"}, [[3, 4]]),
        # Lines around the header.
        ("A,A\nx,y\n1,2\n", {}, [[1, 2]]),
        ("Rows,2\n\nwho,x\nann,1\n", {}, [[1]]),
        ("2024\n\na,b\n1,2\n3,4\n", {}, [[1, 2], [3, 4]]),
        ("a,b,c\n1,2\n3,4\n", {}, [[1, 2], [3, 4]]),
        # Quotes and comment characters in words.
        ('the\t1\n"\t2\nof\t3\n"\t4\n', {}, [[1], [2], [3], [4]]),
        ('"\t1\nof\t2\ninch"\t3\nto\t4\n', {}, [[1], [2], [3], [4]]),
        ('1,"up\n2,on\n3,down"\n', {}, [[1], [2], [3]]),
        ('the 1\n" 2\nof 3\n', {}, [[1], [2], [3]]),
        ("the\t1\n#\t2\nof\t3\n", {}, [[1], [2], [3]]),
        ("#tag 1\nthe 2\nof 3\n", {}, [[1], [2], [3]]),
        ("what,n\nall,1\n# of cats,2\n#dogs,\n", {}, [[1], [2], [NAN]]),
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
        ("# x\n1\n2\n", {"header": True}, [[1], [2]]),
        ("# sales\n2020,2021\n1,2\n", {"header": True}, [[1, 2]]),
        ("ann,1,2\nbob,3,4\n", {"columns": "1:"}, [[1, 2], [3, 4]]),
        ("id,2020\n1,5\n", {"columns": "id"}, [[1]]),
        ("1,2\n3.5,4.5\n", {}, [[1, 2], [3.5, 4.5]]),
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


def test_a_quote_in_a_title_hides_no_rows(db):
    put(db, '"Notes\n1,2\n3,4"\n5,6\n').fails("bad_request", "line 1,", "quote=none")


def warnings_of(reply):
    return unquote(" ".join(reply.ok().headers.get_all("Eindb-Warning", [])))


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
