"""Matrix Market files, checked against SciPy, and FROSTT's tns."""

import gzip
import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

from tests.samples import put, stored

BANNER = "%%MatrixMarket matrix coordinate real general\n"
CLEAN = BANNER + "2 3 2\n1 1 -0.5\n2 3 1000\n"


def get(db, ending):
    return db.request("GET", f"/v1/tensors/t.{ending}").ok().body


def written(x, **keywords):
    file = io.BytesIO()
    scipy.io.mmwrite(file, x, **keywords)
    return file.getvalue()


def densely(matrix):
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
@pytest.mark.parametrize("unit", [1, 0.1, 0.1 + 0.7j], ids=["integer", "real", "complex"])
def test_every_field_and_symmetry(db, layout, symmetry, unit):
    x = np.random.default_rng(0).integers(-2, 3, (20, 20)) * unit
    kinds = {"symmetric": x + x.T, "skew-symmetric": x - x.T, "hermitian": x + x.conj().T}
    x = kinds.get(symmetry, x[:, :7])
    body = written(scipy.sparse.coo_array(x) if layout == "sparse" else x, symmetry=symmetry)
    assert_array_equal(stored(db, body), x, strict=True)
    assert db.info("t")["layout"] == layout

    back = scipy.io.mmread(io.BytesIO(get(db, "mtx")), spmatrix=False)
    assert scipy.sparse.issparse(back) == (layout == "sparse")
    assert_array_equal(densely(back), x, strict=True)


def test_pattern_and_the_ends_of_the_integers(db):
    pattern = BANNER.replace("real general", "pattern symmetric") + "2 2 2\n1 1\n2 1\n"
    assert_array_equal(stored(db, pattern), np.array([[1.0, 1], [1, 0]]), strict=True)
    for x in (np.array([[-(2**63), 2**63 - 1]]), np.array([[2**64 - 1]], np.uint64)):
        db.put("t", x, layout="sparse")
        assert_array_equal(stored(db, get(db, "mtx")), x, strict=True)


@pytest.mark.parametrize(
    "body",
    [
        CLEAN.strip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n% remark\n  "),
        CLEAN.replace(" ", "\t "),
        "\n  " + CLEAN.upper()[1:],
        CLEAN.replace("-0.5", "-.5").replace("1000", "+1E+03"),
        CLEAN.replace("1000", "1.0D+03"),
        BANNER + "2 3 4\n2 3 400\n1 1 -0.5\n1 2 0\n2 3 600\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_the_same_matrix_saved_in_other_ways(db, body):
    assert stored(db, body).tolist() == [[-0.5, 0, 0], [0, 0, 1000]]
    assert db.info("t")["nnz"] == 2


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (BANNER, "bad_request", "cut short"),
        (BANNER + "2 2 2\n1 1 1\n", "bad_request", "promises 2 entries, but it has 1"),
        (BANNER + "2 2 1\n1 1 1\n2 2 2\n", "bad_request", "too long"),
        (BANNER + f"2 2 {10**18}\n", "bad_request", "cut short"),
        (BANNER + "2 2\n", "bad_request", "line 2"),
        (BANNER + "2 -2 0\n", "bad_request", "line 2"),
        (BANNER + "2 2 1\n1 1\n", "bad_request", "this line has 2"),
        (BANNER + "2 2 1\n1 1 1 1\n", "bad_request", "this line has 4"),
        (BANNER + "2 2 1\n0 1 1\n", "index_error", "from 1 to 2"),
        (BANNER + "2 2 1\n1 3 1\n", "index_error", "line 3, column 3"),
        (BANNER + "2 2 1\n1 1.5 1\n", "bad_request", "'1.5'"),
        (BANNER + "2 2 1\n1 1 1,5\n", "bad_request", "'1,5'"),
        (BANNER.replace("real", "integer") + "1 1 1\n1 1 1.5\n", "type_error", "1.5"),
        (BANNER.replace("real", "text"), "bad_request", "'text'"),
        (BANNER.replace("general", "symmetric") + "2 3 0\n", "shape_mismatch", "square"),
        (BANNER.replace("coordinate", "array") + "2 2\n1\n2\n3\n", "bad_request", "cut short"),
        ("1 1 1\n", "bad_request", "banner"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_matrices(db, text, code, words):
    put(db, text, format="mtx").fails(code, words)
    assert db.names() == []


def test_a_matrix_of_many_pieces(db):
    matrix = scipy.sparse.random_array((500, 400), density=0.1, rng=0)
    body = written(matrix)
    assert_array_equal(stored(db, body), matrix.toarray())
    back = scipy.io.mmread(io.BytesIO(get(db, "mtx")), spmatrix=False)
    assert_array_equal(back.toarray(), matrix.toarray())
    assert put(db, body + b"1 1 x\n").fails("bad_request")["line"] == body.count(b"\n") + 1


def test_tns(db):
    text = "# remark\n2 1 3 1.5\n1  2\t1 -2\n\n2 1 3 1\n"
    expected = np.zeros((2, 2, 3))
    expected[1, 0, 2], expected[0, 1, 0] = 2.5, -2
    assert_array_equal(stored(db, text, format="tns"), expected, strict=True)
    assert get(db, "tns") == b"1 2 1 -2.0\n2 1 3 2.5\n"
    assert stored(db, text, format="tns", shape="4,2,3").shape == (4, 2, 3)
    assert stored(db, "# none\n", format="tns", shape="2").tolist() == [0, 0]
    put(db, text, format="tns", shape="2,2,2").fails("index_error", "line 2, column 5")
    put(db, text + "1 1 1\n", format="tns").fails("bad_request", "line 6")
    put(db, "0 1 5\n", format="tns").fails("index_error", "from 1")


def test_tns_from_savetxt_and_from_dense(db):
    file = io.BytesIO()
    np.savetxt(file, [[2, 1, 7]])
    assert stored(db, file.getvalue(), format="tns", dtype="int8").tolist() == [[0], [7]]
    db.put("t", np.array([0, np.nan, 3]))
    assert get(db, "tns") == b"2 nan\n3 3.0\n"


def test_a_tns_patch_has_the_shape_of_its_target(db):
    db.put("t", np.ones((2, 2), np.int32), layout="sparse")
    db.request("PATCH", "/v1/tensors/t.tns", "1 1 0\n1 2 5\n").ok()
    assert db.get("t").tolist() == [[0, 5], [1, 1]]
    assert db.info("t")["nnz"] == 3
