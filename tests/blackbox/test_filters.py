"""gaussian_filter and convolve_nd give what scipy.ndimage gives."""

import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose

RNG = np.random.default_rng(0)
VALUES = {"x": RNG.normal(size=(9, 4, 30)), "k": RNG.normal(size=(3, 4, 2))}
NAMES = {
    "np": np,
    "gaussian_filter": scipy.ndimage.gaussian_filter,
    "convolve_nd": scipy.ndimage.convolve,
}
MODES = "reflect constant nearest mirror wrap grid-mirror grid-constant grid-wrap"
CROSS = "np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]])"


def assert_as_scipy(db, call, atol=1e-13):
    found, expected = db.evaluate(call, VALUES), eval(call, NAMES | VALUES)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), call
    assert_allclose(found * 1.0, expected, rtol=0, atol=atol, err_msg=call)


@pytest.mark.parametrize("mode", MODES.split())
def test_every_mode_also_far_beyond_the_edge(db, mode):
    assert_as_scipy(db, f"gaussian_filter(x, 2.5, mode='{mode}', cval=2)")
    assert_as_scipy(db, f"gaussian_filter(x[:1], (1, 0, 0.7), mode='{mode}')")
    assert_as_scipy(db, f"convolve_nd(x, k, mode='{mode}', cval=-1.5)")


@pytest.mark.parametrize(
    "call",
    [
        "gaussian_filter(x, 1.5, (1, 2, 3), mode=['wrap', 'mirror', 'nearest'], truncate=2)",
        "gaussian_filter(x, np.array([1, 3]), radius=(2, 0), axes=(2, 0))",
        "gaussian_filter(x + 1j * x[::-1], 1)",
        "gaussian_filter(x[:0], 1)",
        "convolve_nd(x, k, origin=(1, -2, -1))",
        "convolve_nd(x, k, origin=(-1, 1, 0))",
        "convolve_nd(x, k[0], origin=(1, 0), axes=(0, 2))",
        "convolve_nd(x, k[0], origin=(0, 1), axes=(2, 0))",
        "convolve_nd(x, k * 1j)",
        "convolve_nd(x > 0, np.ones((1, 1, 3)) / 2)",
        "convolve_nd((40 * x).astype(np.int16), np.round(8 * k) / 4)",
        f"convolve_nd(np.where(x[0] > 1.5, np.nan, x[0]), {CROSS})",
        f"convolve_nd(x[0], {CROSS}, mode='constant', cval=np.inf)",
    ],
)
def test_options_and_dtypes(db, call):
    assert_as_scipy(db, call)


def test_an_image_keeps_its_dtype(db):
    # Each axis truncates, so a last bit may show as a whole unit.
    assert_as_scipy(db, "gaussian_filter(abs(60 * x[0]).astype(np.uint8), 1.2)", atol=1)
    assert_as_scipy(db, "gaussian_filter(x.astype(np.float32), 1.2)", atol=1e-6)


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("gaussian_filter(x, 1, mode='edge')", "bad_request"),
        ("gaussian_filter(x, (1, 2))", "bad_request"),
        ("gaussian_filter(x, -1)", "bad_request"),
        ("gaussian_filter(x, nan)", "bad_request"),
        ("gaussian_filter(x, 1, axes=3)", "index_error"),
        ("convolve_nd(x, k[0])", "shape_mismatch"),
        ("convolve_nd(x, k, origin=2)", "bad_request"),
    ],
)
def test_bad_arguments_are_refused(db, call, code):
    db.query(call, VALUES).fails(code)
