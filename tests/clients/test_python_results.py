"""NumPy's functions that the first release ran locally still give ndarrays."""

import eindb
import eindb.array_api
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

X = np.array([[4.0, 1.0, 7.0, 1.0], [2.0, 9.0, 3.0, 5.0], [8.0, 6.0, 2.0, 0.0]])

CALLS = """
np.fft.fft(t); np.cov(t); np.roll(t, 1); np.unique(t); np.cbrt(t); np.exp(t, dtype="f4")
np.ptp(t); np.average(t); np.linalg.det(t[:, :3]); np.linalg.slogdet(t[:, :3])
np.unique(t, return_counts=True); np.unique_counts(t); np.array_split(t, 2); np.modf(t / 7)
np.histogramdd(t.T, 2); np.dstack(np.linalg.qr(t[:, :3] * np.eye(3))); np.zeros(2, like=t)
np.fmod(t.astype(int), 0); np.linalg.det(t[:, :3] * np.nan); np.triu_indices_from(t)
"""


@pytest.fixture
def t(client):
    return client.put("t", X)


def assert_same(found, expected):
    if isinstance(expected, list | tuple):
        assert isinstance(found, list if isinstance(expected, list) else tuple)
        assert getattr(found, "_fields", None) == getattr(expected, "_fields", None)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert type(found) is type(expected)
        assert np.isscalar(found) or found.flags.writeable
        assert_allclose(found, expected, rtol=1e-6, atol=1e-12, strict=True)


@pytest.mark.parametrize("call", CALLS.strip().replace("\n", "; ").split("; "))
def test_the_result_is_what_numpy_gives(t, call):
    with np.errstate(all="ignore"):
        assert_same(*(eval(call, {"np": np, "t": values}) for values in (t, X)))


def test_sparse_and_bfloat16_tensors_count_as_they_are_fetched(client):
    assert_same(np.roll(client.put("s", scipy.sparse.csr_array(X)), 1), np.roll(X, 1))
    assert_same(np.cbrt(client.put("b", X, dtype="bfloat16")), np.cbrt(X.astype("f4")))


def test_tensors_may_have_the_names_of_pythons_types(client, t):
    client["list"] = client["tuple"] = [1]
    assert [part.tolist() for part in np.split(t, 3)] == X[:, None].tolist()
    assert t[:, :3].slogdet().sign.item() == np.linalg.slogdet(X[:, :3]).sign


def test_only_the_result_is_downloaded(t, downloads):
    assert np.cov(t).size == 9 and downloads == [9]


def test_a_write_into_an_ndarray_arrives(t):
    for write in (
        lambda a, x: np.copyto(a, x),
        lambda a, x: np.fill_diagonal(a, x[0, :3]),
        lambda a, x: np.put(a, [0, 1], x[0, :2]),
        lambda a, x: np.putmask(a, x > 3, 1),
        lambda a, x: np.place(a, x > 3, 1),
        lambda a, x: np.put_along_axis(a, x.argmax(1)[:, None], 1, 1),
    ):
        found, expected = np.zeros_like(X), np.zeros_like(X)
        write(found, t), write(expected, X)
        assert_array_equal(found, expected)


def test_the_clients_own_functions_and_arrays_stay_in_the_server(t, downloads):
    results = [eindb.cov(t), np.cov(eindb.array_api.asarray(t))]
    assert downloads == []
    for result in results:
        assert_allclose(result.numpy(), np.cov(X))


@pytest.mark.parametrize("transform", [np.fft.fft, np.fft.rfft])
def test_a_transform_of_float32_is_as_accurate_as_numpys(client, transform):
    values = np.random.default_rng(0).random((4, 6), np.float32)
    found = transform(client.put("v", values), axis=0)
    assert_allclose(found, transform(values, axis=0), rtol=1e-7, strict=True)


@pytest.mark.parametrize("call", [lambda t: np.linalg.cholesky(-t[:, :3]), np.linalg.det])
def test_numpys_error_is_raised_at_the_call(t, call):
    with pytest.raises(np.linalg.LinAlgError):
        call(t)
