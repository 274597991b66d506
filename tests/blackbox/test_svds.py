"""Leading singular triplets, of matrices whose singular values are known."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from tests.oracle import answers

N = 90
STEPS = np.arange(N)
SPECTRA = {
    "slowly decaying": 1 - STEPS / 1e4,
    "harmonic": 1 / (1 + STEPS),
    "steep": 30.0**-STEPS,
    "of low rank": np.where(STEPS < 3, 3.0 - STEPS, 0),
    "much repeated": np.where(STEPS < 7, 2, 1 - STEPS / 200),
    "all equal": np.ones(N),
    "zero": np.zeros(N),
}


def with_spectrum(values, dtype):
    rng = np.random.default_rng(1)

    def orthonormal(rows):
        real, imaginary = rng.normal(size=(2, rows, len(values)))
        return np.linalg.qr(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).Q

    return ((orthonormal(130) * values) @ orthonormal(len(values)).T).astype(dtype)


def check(db, a, expected, **options):
    db.put("a", a, **options)
    k = len(expected)
    found = answers(db, ["u", "s", "vt"], preamble=f"u, s, vt = svds(a, {k}, seed=3)")
    u, s, vt = (each.values for each in found)
    assert (u.dtype, s.dtype, vt.dtype) == (a.dtype, a.real.dtype, a.dtype)
    eps = np.finfo(a.dtype).eps
    assert_allclose(s, expected, rtol=0, atol=50 * eps * expected[0])
    assert_allclose(u.conj().T @ u, np.eye(k), atol=50 * eps)
    assert_allclose(vt @ vt.conj().T, np.eye(k), atol=50 * eps)
    assert_allclose(a @ vt.conj().T, u * s, rtol=0, atol=200 * eps * expected[0])
    assert_allclose(u.conj().T @ a, s[:, None] * vt, rtol=0, atol=200 * eps * expected[0])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_any_spectrum_is_found_as_accurately_as_the_dtype_allows(db, spectrum, dtype):
    check(db, with_spectrum(SPECTRA[spectrum], dtype), SPECTRA[spectrum][:9])


@pytest.mark.parametrize("k", [1, 32, 33, N])
def test_a_wide_complex_matrix(db, k):
    check(db, with_spectrum(SPECTRA["harmonic"], "complex128").T, SPECTRA["harmonic"][:k])


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_squares_do_not_overflow(db, scale):
    values = SPECTRA["harmonic"] * scale
    check(db, with_spectrum(values, "float64"), values[:3])


def test_a_sparse_matrix(db):
    a = scipy.sparse.random_array((150, 200), density=0.05, rng=2).toarray()
    check(db, a, np.linalg.svdvals(a)[:5], layout="sparse")


def test_a_sparse_matrix_costs_its_entries_and_not_its_cells(serve):
    program = """
        i = arange(50)
        a = Sparse.load([10 ** 5] * 2, coords=stack([i * 1999, i ** 2], 1), values=i, dtype=int64)
        svds(a * (a > 45), 2)[1]
    """.replace("        ", "")
    assert_allclose(serve("--max-dense-elements", 10**8).evaluate(program), [49, 48], rtol=1e-14)


def test_a_seed_fixes_the_signs_too(db):
    db.put("a", with_spectrum(SPECTRA["harmonic"], "float64"))
    assert db.query("array_equal(svds(a, 2, seed=5)[0], svds(a, 2, seed=5)[0])").json()


def test_failures_name_their_cause(db):
    db.put("a", with_spectrum(SPECTRA["slowly decaying"], "float64"))
    reply = db.query("svds(a, 3, maxiter=4)")
    assert reply.status == 422 and "did not converge" in reply.text
    db.query("svds(a * nan, 3)").fails("non_finite")
    db.query("svds(a, 91)").fails("bad_request", "from 1 to 90")
    db.query("svds(a, 1.5)").fails("type_error")
    db.query("svds(a[0], 1)").fails("shape_mismatch")
