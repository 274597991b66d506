"""Fourier transforms beside NumPy's, at every kind of length."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.oracle import assert_same

# Powers of small primes, large primes and their doubles, and rows too long for float32.
LENGTHS = [*range(1, 13), 60, 97, 194, 365, 1000, 4096, 65537, 3 * 2**15]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", LENGTHS)
def test_any_length(db, length, dtype):
    x, y = np.random.default_rng(length).standard_normal((2, 5 if length < 5000 else 1, length))
    x, z = x.astype(dtype), (x + 1j * y).astype(np.result_type(dtype, 1j))
    for name, a in [("fft", z), ("ifft", z), ("rfft", x), ("irfft", z)]:
        ours = db.evaluate(f"np.fft.{name}(a, {length})", {"a": a})
        exact = getattr(np.fft, name)(a.astype(np.result_type(a, np.float64)), length)
        assert ours.dtype == (x if name == "irfft" else z).dtype
        assert_allclose(ours, exact, rtol=0, atol=20 * np.finfo(dtype).eps * abs(exact).max())


@pytest.mark.parametrize("length", [1, 2, 7])
def test_threads_do_not_mix_up_short_rows(serve, length):
    server = serve("--threads", 4, "--block-size", "4KiB")
    x = np.random.default_rng(0).standard_normal((200_000, length))
    server.put("x", x)
    for name in ["fft", "rfft", "irfft"]:
        call = f"np.fft.{name}(x, {length})"
        assert_allclose(server.evaluate(call), eval(call), rtol=0, atol=1e-13)


def test_a_row_does_not_depend_on_its_neighbours(db):
    x = np.random.default_rng(0).standard_normal((7, 24)).astype(np.float32)
    x[2, 3] = np.nan
    db.put("x", x)
    assert_same(db.evaluate("rfft(x)")[3], db.evaluate("rfft(x[3])"))


def test_no_terms_give_zeros(db):
    assert db.evaluate("np.fft.irfft(zeros((1, 0), complex64), 7)").tolist() == [[0] * 7]


def test_bad_arguments(db):
    db.query("fft([1, 2], 0)").fails("bad_request", "at least 1")
    db.query("irfft([1])").fails("bad_request", "at least 1")
    db.query("fft([1, 2], norm='both')").fails("bad_request", "'ortho'")
    db.query("rfft([1j])").fails("type_error", "real")
    db.query("fft([1, 2], 10**11)[0]").fails("too_large", "FFT")
