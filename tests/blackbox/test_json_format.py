"""JSON in and out, checked against Python's json module and NumPy."""

import gzip
import json

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.samples import put, stored

REAL_DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"


def get(db, **parameters):
    return db.request("GET", "/v1/tensors/t", **parameters)


def random_bits(dtype, count):
    """Finite values from all over the dtype's range."""
    random = np.random.default_rng(1)
    if dtype == "bool":
        return random.random(count) < 0.5
    values = np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype)
    return np.where(np.isfinite(values), values, 0).astype(dtype)


def test_dense_and_sparse_documents(db):
    put(db, "[[1,2.5],[3,4]]", dtype="f32").ok()
    assert get(db).text == (
        '{"layout":"dense","dtype":"float32","shape":[2,2],"data":[1.0,2.5,3.0,4.0]}\n'
    )
    sparse = '{"layout":"sparse","dtype":"int32","shape":[2,3,4],"data":[[[0,0,1],1],[[0,1,0],2]]}'
    put(db, sparse).ok()
    assert get(db).text == sparse + "\n"


@pytest.mark.parametrize("dtype", REAL_DTYPES.split())
def test_every_value_survives_both_ways(db, dtype):
    x = random_bits(dtype, 3000).reshape(10, 3, 100)
    db.put("t", x)
    for nested in (False, True):
        reply = get(db, nested=nested)
        data = np.array(reply.json()["data"], dtype)
        assert data.shape == (x.shape if nested else (x.size,))
        assert data.tobytes() == x.tobytes()
        assert_array_equal(stored(db, reply.body), x, strict=True)


def test_doubles_print_as_python_prints_them(db):
    edges = [0.0, -0.0, 1e-4, 9.9e-5, 1e5, 1e15, 2.0**53, 9.5e15, 1e16, 5e-324, 1.7e308]
    x = np.concatenate([edges, random_bits("float64", 2000), np.geomspace(1e-6, 1e18, 500)])
    db.put("t", x)
    assert json.dumps(x.tolist(), separators=(",", ":")) in get(db).text


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_narrow_floats_print_their_fewest_digits(db, dtype):
    x = np.concatenate([np.array([0.1, 1000, 65504], dtype), random_bits(dtype, 3000)])
    db.put("t", x)
    printed = json.loads(get(db).text, parse_int=str)["data"]
    assert printed == [float(np.format_float_scientific(value, unique=True)) for value in x]


def test_bfloat16(db):
    x = random_bits("float32", 2000).astype(ml_dtypes.bfloat16)
    x = x[np.isfinite(x)]
    put(db, x.tobytes(), format="bin", dtype="bfloat16", shape=x.size).ok()
    assert_array_equal(stored(db, get(db).body), x.astype(np.float32), strict=True)
    put(db, "[0.1, 3.14]", dtype="bfloat16").ok()
    assert get(db).json()["data"] == [0.1, 3.14]


def test_complex_values_are_pairs(db):
    x = np.array([[1 + 2j, -0.5j], [3, 4j]], np.complex64)
    db.put("t", x)
    assert get(db).json()["data"] == [[1, 2], [0, -0.5], [3, 0], [0, 4]]
    for nested in (False, True):
        assert_array_equal(stored(db, get(db, nested=nested).body), x, strict=True)
    assert stored(db, "[1,2]", dtype="c128").tolist() == 1 + 2j
    assert stored(db, "[1,2]", dtype="c128", shape=2).tolist() == [1, 2]
    assert stored(db, "[1,2,3]", dtype="c128").tolist() == [1, 2, 3]
    entries = {"layout": "sparse", "dtype": "c64", "shape": [3], "data": [[[2], [1, 2]], [[0], 5]]}
    assert stored(db, entries).tolist() == [5, 0, 1 + 2j]


@pytest.mark.parametrize("shape", [(0,), (0, 3), (2, 0), (2, 3, 0, 5), (1,) * 32])
def test_odd_shapes(db, shape):
    x = np.ones(shape, np.int8)
    db.put("t", x)
    assert get(db, nested=True).json()["data"] == x.tolist()
    for nested in (False, True):
        assert_array_equal(stored(db, get(db, nested=nested).body), x, strict=True)


def test_rank_0(db):
    put(db, "21").ok()
    assert get(db).text == "21\n"
    wrapped = get(db, scalar="object")
    assert wrapped.json() == {"layout": "dense", "dtype": "int64", "shape": [], "data": [21]}
    assert_array_equal(stored(db, wrapped.body), np.array(21), strict=True)
    assert db.query("t > 1").text == "true\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[true, false]", np.array([True, False])),
        ("[true, 2]", np.array([1, 2])),
        ("[-9223372036854775808, 9223372036854775807]", np.array([-(2**63), 2**63 - 1])),
        ("[1, 18446744073709551615]", np.array([1, 2**64 - 1], np.uint64)),
        ("[-1, 18446744073709551615]", np.array([-1.0, 2.0**64])),
        ("[18446744073709551615, -1]", np.array([2.0**64, -1.0])),
        ("[18446744073709551616]", np.array([2.0**64])),
        ("[1, true, 2.0, 1E+3, 1e-999]", np.array([1.0, 1, 2, 1000, 0])),
        ('[NaN, "NaN", null, Infinity, "-Infinity"]', np.array([np.nan] * 3 + [np.inf, -np.inf])),
        ("[]", np.zeros(0)),
        ("\r\n [ [ 1 ] ,\n\t[ 2 ] ] \n", np.array([[1], [2]])),
        ('{"data": [[1, 2]], "note": {"any": ["]"]}}', np.array([[1, 2]])),
        ('{"data": [1, 2], "shape": [2, 1], "dtype": "U8"}', np.array([[1], [2]], np.uint8)),
        ('{"data": [9007199254740993, 1.0], "dtype": "i64"}', np.array([2**53 + 1, 1])),
        ('{"data": 2.5}', np.array(2.5)),
        ('{"shape": [2], "data": [[[1], 4], [[1], 3]]}', np.array([0, 7])),
    ],
)
def test_input_forms(db, text, expected):
    assert_array_equal(stored(db, text), expected, strict=True)


def test_float32_is_rounded_once(db):
    """This lies just above a tie between two floats, but as a double it is on the tie."""
    number, expected = "1.00000005960464477539062500001", np.nextafter(np.float32(1), 2)
    assert stored(db, number, dtype="float32") == expected
    assert stored(db, f'{{"data": [{number}], "dtype": "float32"}}') == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_byte_order_marks_and_gzip(db, encoding):
    body = "[[1, 2]]".encode(encoding)
    assert stored(db, body).tolist() == stored(db, gzip.compress(body)).tolist() == [[1, 2]]


def test_bodies_of_many_pieces(db):
    x = np.arange(240_000).reshape(-1, 3)
    rows = x.tolist()
    assert_array_equal(stored(db, {"data": rows, "shape": x.shape}), x, strict=True)
    assert get(db, nested=True).json()["data"] == rows
    rows[-1][-1] = 0.5
    assert_array_equal(stored(db, rows), np.array(rows), strict=True)
    rows[70_000].pop()
    error = put(db, json.dumps(rows).replace("], ", "],\n")).fails("shape_mismatch", "[70000]")
    assert error["line"] == 70_001


def test_sparse_entries_in_any_order_are_summed(db):
    random = np.random.default_rng(2)
    places, values = random.integers(0, 150, (40_000, 2)), random.integers(-2, 3, 40_000)
    expected = np.zeros((150, 150), np.int64)
    np.add.at(expected, tuple(places.T), values)
    entries = list(zip(places.tolist(), values.tolist(), strict=True))
    body = {"data": entries, "shape": [150, 150], "layout": "sparse"}
    assert_array_equal(stored(db, body), expected, strict=True)
    listed = [[place.tolist(), expected[tuple(place)]] for place in np.argwhere(expected)]
    assert get(db).json()["data"] == listed
    entries[30_000] = [[3, 150], 1]
    put(db, body).fails("index_error", "entry 30000", "[3, 150]")


@pytest.mark.parametrize(
    "unknown",
    [[[7, 8]] * 200_000, {"x": {"data": [1.5] * 300_000, "note": "]}"}}, '[{\\"' * 300_000],
    ids=["array", "object", "string"],
)
def test_unknown_members_may_be_long(db, unknown):
    body = {"coords": unknown, "shape": [3], "data": [[[1], 5]], "layout": "sparse"}
    assert stored(db, body).tolist() == [0, 5, 0]
    assert stored(db, {"data": [1, 2], "coords": unknown}).tolist() == [1, 2]
    put(db, json.dumps(body)[:1_100_000]).fails("bad_request", "cut short")
    put(db, {"shape": unknown, "data": [1]}).fails("too_large", '"shape" is longer than')


def test_a_sparse_patch_keeps_its_zeros(db):
    put(db, "[1, 2, 3]", dtype="float32", layout="sparse").ok()
    patch = {"layout": "sparse", "dtype": "int8", "data": [[[1], 0], [[2], 9]]}
    db.request("PATCH", "/v1/tensors/t", patch).ok()
    assert get(db).json()["data"] == [[[0], 1], [[2], 9]]


FULL = '{"layout":"dense","dtype":"int8","shape":[2,2],"data":%s}'
SPARSE = '{"layout":"sparse","dtype":"int8","shape":[2,2],"data":%s}'


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("[[1,2],\n[3]]", "shape_mismatch", "line 2, column 3: the data is ragged"),
        ("[[1],2]", "shape_mismatch", "a number where an array"),
        ("[1,[2]]", "shape_mismatch", "an array where a number"),
        ("[[],[1]]", "shape_mismatch", "length 1"),
        ("[[[]],[]]", "shape_mismatch", "length 0"),
        ("[1,]", "bad_request", "column 4"),
        ("// note\n[[1.5, 2], [3, 4]]", "bad_request", "'// note'"),
        ("[1 2]", "bad_request", "expected ','"),
        ("[01]", "bad_request", "'01'"),
        ("[.5]", "bad_request", "'.5'"),
        ("[1.]", "bad_request", "'1.'"),
        ("[1e]", "bad_request", "column 3"),
        ("[nan]", "bad_request", "'nan'"),
        ('["1"]', "bad_request", "expected a number"),
        ("[1] [2]", "bad_request", "nothing more"),
        ("[1],2", "bad_request", "nothing more"),
        ("[1e999]", "type_error", "1e999"),
        ("[" * 33 + "]" * 33, "bad_request", "32"),
        ("[" * 100_000, "bad_request", "32"),
        ('{"x":' + "[" * 100_000, "too_large", "nested"),
        ("{}", "bad_request", '"data"'),
        ('{"data":[1],"data":[2]}', "bad_request", "twice"),
        ('{"shape":[-1],"data":[]}', "bad_request", '"shape"'),
        ('{"dtype":"text","data":[]}', "type_error", "text"),
        ('{"shape":[1000000000000],"data":[1]}', "shape_mismatch", "1000000000000"),
        (FULL % "[1,2,3]", "shape_mismatch", "3 values"),
        (FULL % "[1,2,3,4,5]", "shape_mismatch", "5 values"),
        (FULL % "[[1,2,3,4]]", "shape_mismatch", "[1, 4]"),
        (FULL % "[1,2,3,128]", "type_error", "128"),
        (FULL % "[1,2,3,1.5]", "type_error", "1.5"),
        (FULL % "[1,2,3,null]", "type_error", "null"),
        (FULL % '[1],"halted":{}', "bad_request", "halted"),
        ('{"data":[1],"halted":{}}', "bad_request", "halted"),
        (SPARSE % "[[[0,0],1],[[0,2],1]]", "index_error", "entry 1"),
        (SPARSE % "[[[0,-1],1]]", "index_error", "[0,-1]"),
        (SPARSE % "[[[0],1]]", "index_error", "wrong rank"),
        (SPARSE % "[[[0,0.5],1]]", "bad_request", "0.5"),
        (SPARSE % "[[[0,0],1],]", "bad_request", "entry 1"),
        ('{"layout":"sparse","data":[]}', "bad_request", '"shape"'),
    ],
    ids=lambda value: value[-30:],
)
def test_bad_input_says_where_and_changes_nothing(db, text, code, words):
    put(db, text).fails(code, words)
    assert db.names() == []


@pytest.mark.parametrize(
    "text", ["[[1,2],[3,4]]", FULL % "[1,2,3,4]", SPARSE % "[[[0,1],1]]", '{"data":[[1],[2]]}']
)
def test_every_cut_is_refused(db, text):
    for length in range(1, len(text)):
        assert put(db, text[:length]).status == 400, text[:length]


@pytest.mark.parametrize(
    ("dtype", "fits", "does_not"),
    [
        ("bool", "1", "2"),
        ("int8", "-128", "-129"),
        ("uint8", "2.55e2", "256"),
        ("uint8", "-0", "-1"),
        ("int64", "9223372036854775807.0", "9223372036854775808"),
        ("uint64", "18446744073709551615", "18446744073709551616"),
        ("float16", "65519", "65520"),
        ("float32", "3.4028235e38", "3.5e38"),
    ],
)
def test_values_must_fit_the_dtype(db, dtype, fits, does_not):
    assert stored(db, fits, dtype=dtype).astype(float) == pytest.approx(float(fits), rel=1e-3)
    put(db, does_not, dtype=dtype).fails("type_error", does_not, dtype)


def test_halting(db):
    db.put("t", np.array([1, np.inf, 3]))
    assert get(db).text == (
        '{"layout":"dense","dtype":"float64","shape":[3],"data":[1.0],'
        '"halted":{"value":"Infinity","index":1,"coord":[1]}}\n'
    )
    assert get(db, nonfinite="null").json()["data"] == [1, None, 3]
    assert get(db, nonfinite="string").json()["data"] == [1, "Infinity", 3]
    get(db, nonfinite="error").fails("non_finite", "Infinity at [1]")


@pytest.mark.parametrize(
    ("index", "data"), [(0, []), (1, [[[0]]]), (2, [[[0, 1]]]), (5, [[[0, 1], [2, 3]], [[4]]])]
)
def test_halting_closes_open_brackets(db, index, data):
    x = np.arange(8.0).reshape(2, 2, 2)
    x.flat[index:] = np.nan
    db.put("t", x)
    reply = get(db, nested=True).json()
    coordinate = list(np.unravel_index(index, x.shape))
    assert reply["data"] == data
    assert reply["halted"] == {"value": "NaN", "index": index, "coord": coordinate}


def test_halting_far_into_a_stream(db):
    x = np.arange(400_000, dtype=np.float32)
    x[[300_001, 350_000]] = -np.inf, np.nan
    db.put("t", x)
    reply = get(db).json()
    assert reply["data"] == x[:300_001].tolist()
    assert reply["halted"] == {"value": "-Infinity", "index": 300_001, "coord": [300_001]}


def test_halting_of_sparse_complex_and_rank_0(db):
    db.put("t", np.array([[0, 1], [0, np.nan]]), layout="sparse")
    reply = get(db).json()
    assert reply["data"] == [[[0, 1], 1]]
    assert reply["halted"] == {"value": "NaN", "index": 1, "coord": [1, 1]}

    db.put("t", np.array([1j, complex(2, -np.inf)]))
    assert get(db).json()["halted"]["value"] == "-Infinity"
    assert get(db, nonfinite="null").json()["data"] == [[0, 1], [2, None]]

    halted = {"layout": "dense", "dtype": "float64", "shape": [], "data": []}
    halted["halted"] = {"value": "NaN", "index": 0, "coord": []}
    assert db.query('[nan, {"a": array(nan), "b": 2}]').json() == [halted, {"a": halted, "b": 2}]
    assert db.query("inf", nonfinite="string").json() == "Infinity"
    db.query("inf", nonfinite="error").fails("non_finite")


def test_parameters(db):
    params = {
        "x": [[1, 2]],
        "y": {"dtype": "f32", "data": [0.5]},
        "n": 3,
        "names": ["a", 'b"]'],
        "options": {"on": True, "none": None},
    }
    program = "[x.sum(), (y * n).dtype, names, options]"
    reply = db.request("POST", "/v1/query", {"query": program, "params": params})
    assert reply.json() == [3, "float32", params["names"], params["options"]]
    ragged = {"query": "x", "params": {"x": [[1], []]}}
    db.request("POST", "/v1/query", ragged).fails("shape_mismatch", "parameter 'x'")
    assert db.query('{"query": "a", "b": 1 + 1}').json() == {"query": "a", "b": 2}
