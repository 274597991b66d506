"""Factorisations beside NumPy's, judged by what they reconstruct, since signs are free."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.oracle import answers, assert_same, check

TOLERANCES = {"int32": 1e-9, "float32": 1e-4, "float64": 1e-9, "complex128": 1e-9}
# The blocks of the shared server are so small that the last three are streamed.
SHAPES = [(1, 1), (5, 3), (2, 3, 4, 7), (3, 0), (0, 2), (0, 3, 3), (1001, 3), (2, 333, 5), (4, 300)]


def matrices(shape, dtype="float64"):
    real, imag = np.random.default_rng(0).standard_normal((2, *shape)) * 3
    return (real + 1j * imag if "complex" in dtype else real).astype(dtype)


def factors(db, call, a):
    """eindb's results, once their shapes and dtypes have been found to be NumPy's."""
    theirs = eval(f"np.linalg.{call}")
    db.put("a", a)
    names = [f"f.{field}" for field in theirs._fields]
    ours = [one.values for one in answers(db, names, preamble=f"f = np.linalg.{call}")]
    assert [(one.shape, one.dtype) for one in ours] == [(one.shape, one.dtype) for one in theirs]
    return ours


def assert_orthonormal_columns(q, tolerance):
    products = q.conj().mT @ q
    assert_allclose(products, np.broadcast_to(np.eye(q.shape[-1]), products.shape), atol=tolerance)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_qr_and_svd(db, shape, dtype):
    a, tolerance = matrices(shape, dtype), TOLERANCES[dtype]
    k = min(shape[-2:])
    for is_square in [False, True] if max(shape) < 10 else [False]:
        q, r = factors(db, f"qr(a, '{'complete' if is_square else 'reduced'}')", a)
        assert_allclose(q @ r, a, atol=tolerance)
        assert_orthonormal_columns(q, tolerance)
        assert not np.tril(r, -1).any()
        assert_same(db.evaluate("qr(a, 'r')"), r[..., :k, :])

        u, s, vh = factors(db, f"svd(a, {is_square})", a)
        assert_allclose(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a, atol=tolerance)
        assert_orthonormal_columns(u, tolerance)
        assert_orthonormal_columns(vh.mT, tolerance)
    check(db, "np.linalg.svd(a, compute_uv=False)", tolerance, a=a)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("shape", [(1, 1), (9, 9), (2, 3, 4, 4), (0, 0), (0, 2, 2)], ids=str)
def test_square_matrices(db, shape, dtype):
    a, tolerance = matrices(shape, dtype), TOLERANCES[dtype]
    values, vectors = factors(db, "eig(a)", a)
    assert_allclose(a @ vectors, vectors * values[..., None, :], atol=tolerance)
    assert_allclose(np.linalg.norm(vectors, axis=-2), 1, atol=tolerance)

    hermitian = a @ a.conj().mT + np.eye(shape[-1], dtype=dtype)
    values, vectors = factors(db, "eigh(a)", np.tril(hermitian))
    assert_allclose(hermitian @ vectors, vectors * values[..., None, :], atol=10 * tolerance)
    assert_orthonormal_columns(vectors, tolerance)
    for call in ["eigvalsh(a, 'U')", "det(a)", "slogdet(a)[0]", "slogdet(a)[1]"]:
        check(db, f"np.linalg.{call}", tolerance, a=a)
    for call in ["cholesky(a)", "cholesky(a, upper=True)", "svd(a, hermitian=True).S"]:
        check(db, f"np.linalg.{call}", tolerance, a=hermitian)


@pytest.mark.parametrize("scale", [1, 1e-200])
def test_large_matrices_have_the_same_factors_on_any_number_of_threads(serve, scale):
    a = matrices((300, 300))
    a = (a + a.T) * scale
    results = []
    for threads in [1, 3]:
        server = serve("--threads", threads)
        results.append([*factors(server, "svd(a)", a), *factors(server, "eigh(a)", a)])
    for alone, shared in zip(*results, strict=True):
        assert_same(alone, shared)
    u, s, vh, values, vectors = results[0]
    for product in [u * s @ vh, vectors * values @ vectors.T]:
        assert_allclose(product / scale, a / scale, atol=1e-11)
    for basis in [u, vh, vectors]:
        assert_orthonormal_columns(basis, 1e-13)


def test_singular_matrices_have_no_sign(db):
    for call in ["det(a)", "slogdet(a)[0]", "slogdet(a)[1]"]:
        check(db, f"np.linalg.{call}", a=[[1.0, 2], [2, 4]])


def test_the_other_triangle_is_never_looked_at(db):
    check(db, "np.linalg.eigvalsh(a)", 1e-14, a=[[2, np.nan], [1, 2]])


@pytest.mark.parametrize(
    "name", ["qr", "svd", "svdvals", "eigh", "eigvalsh", "eig", "eigvals", "cholesky"]
)
def test_bad_matrices_are_refused(db, name):
    db.query(f"{name}([[1, 0], [inf, 1]])").fails("non_finite", "NaN or infinity")
    db.query(f"{name}([1, 2])").fails("shape_mismatch", "not a matrix")
    db.query(f"{name}(ones((10**6, 10**6)))").fails("too_large", "1000000")


def test_a_failure_names_its_matrix(db):
    db.query("cholesky([eye(2), -eye(2)])").fails("singular_matrix", "matrix 1", "positive")
    db.query("qr(eye(2), 'raw')").fails("bad_request", "'reduced'")
    db.query("eigh(ones((2, 3)))").fails("shape_mismatch", "not square")


@pytest.mark.parametrize(
    "loss",
    [
        "(qr(x).Q * w).sum() + qr(x, 'r')[0, 1]",
        "(svd(x, False).U ** 2 * w).sum() + svdvals(x.T)[1]",
        "(grad(svdvals(x).sum(), x) * w).sum()",
    ],
    ids=["qr", "svd", "second derivative"],
)
def test_gradients_of_streamed_matrices(db, loss):
    x, w, direction = matrices((3, 400, 3))
    step = 1e-6
    up, down = (db.evaluate(loss, {"x": x + sign * step * direction, "w": w}) for sign in [1, -1])
    gradient = db.evaluate(f"grad({loss}, x)", {"x": x, "w": w})
    assert_allclose((gradient * direction).sum(), (up - down) / (2 * step), rtol=1e-5)


@pytest.mark.full
def test_two_gibibytes_are_factored_and_sorted_under_a_budget_of_256_mebibytes(serve):
    rows = int(os.environ.get("EINDB_TEST_MEBIBYTES", 2048)) * 2**20 // (8 * 32)
    server = serve("--memory", "256MiB", "--timeout", 0)
    server.query(f"save('a', randn({rows}, 32, seed=0))").ok()
    assert_allclose(server.evaluate("np.linalg.lstsq(a, a @ arange(32))[0]"), range(32), atol=1e-9)
    assert server.evaluate("u, s, vh = svd(a, False); abs(u * s @ vh - a).max()") < 1e-9
    # Multiplying by an odd number permutes the residues of a power of two.
    server.query("save('a', (arange(a.size) * 1000003 % a.size).astype(float64))").ok()
    assert server.query("(sort(a) == arange(a.size)).all()").json() is True
    print(f"peak resident memory: {server.peak_rss() >> 20} MiB")
    server.assert_peak_under(512 << 20)
