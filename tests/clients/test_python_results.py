"""NumPy's functions that the first release ran locally still give what works as an ndarray."""

import copy
import json
import pickle

import eindb
import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

X = np.array([[4.0, 1.0, 7.0, 1.0], [2.0, 9.0, 3.0, 5.0], [8.0, 6.0, 2.0, 0.0]])

# Each runs with `t` as an array and as a tensor, and must leave the same `c`.
PROGRAMS = """
c = np.fft.fft(t); c[0] = 0
c = np.abs(np.fft.rfft(t)) * 2; c[c > 9] = t[0, 0]
c = np.cov(t); c.sort()
c = np.roll(t, 1); c.partition(0); c = c[:, 0]
c = np.cov(t); c.fill(3)
c = np.cov(t); c.flat[::4] = 0
c = np.cov(t); c.shape = (9,)
c = np.fft.fft(t); c.real = 0
c = np.fft.fft(t); c.imag[:] = 0
c = np.cov(t); np.fill_diagonal(c, 0); c = np.roll(c, 1) @ t + c.sum()
c = np.cov(t); np.exp(t[:, :3], out=c)
c = np.cov(t); np.add.at(c, 0, 1); c = np.add(t[:, :3], c)
c = np.cov(t); np.copyto(c, t[:, :3])
c = np.cov(t); d = c; d /= d.max(); d -= 1
c = np.cov(t); c[0][1] = 5
c = np.cov(t); row = c[1]; c[1, 1] = 0; c = row * 2
c = np.cov(t); c[:, 1:] += 1
c = np.cov(t); c.T[0] = 0
c = np.cov(t); c.reshape(-1)[4] = 0; np.ravel(c)[2] = 0
c = np.cov(t); c[[0]][0] = 0; c.copy()[0] = 0; copy.deepcopy(c)[1] = 0
c = np.cov(t); c[0] = 1; d = copy.copy(c); c[1] = 1; c = d
c = np.cov(t); d = c @ t; c[0] = 0; c = d
c = np.cov(t); c[0] = 1; d = c @ t; c[0] = 0; c = d
c = np.cov(t); [row.fill(0) for row in c]
c = np.cov(t); c = [c.flags.writeable, c.strides[1], len(c.tobytes()), len(c)]
c = np.cov(t).view(np.float64)
c = [{x: 2 * x for x in np.unique(t)}[7], len(set(np.unique(t))), {7.0: 1}[np.unique(t)[7]]]
c = json.loads(json.dumps([np.ptp(t), np.cov(t).max(), np.cov(t)[0, 1], *np.unique(t)]))
c = [isinstance(np.linalg.det(t[:, :3]), float), np.average(t), np.isscalar(np.cov(t).sum())]
u, c, v = np.linalg.svd(t); c[1:] = 0
v, c = np.unique(t, return_counts=True); c[v > 3] = 0
c = np.cbrt(t); c[0] = 0
c = np.exp(t, dtype="f4"); c[0] = 0
c = pickle.loads(pickle.dumps(np.cov(t))); c = [type(c) is np.ndarray, *c[0]]
c = [str(np.unique(t)) == f"{np.unique(t)}" == str(np.unique(X)), repr(np.roll(t, 0)) == repr(X)]
c = scipy.linalg.expm(np.corrcoef(t)) + scipy.stats.zscore(np.cov(t))
c = pd.DataFrame(np.cov(t)).to_numpy() + pd.Series(np.unique(t)).sum()
"""


@pytest.fixture
def t(client):
    return client.put("t", X)


@pytest.mark.parametrize("program", PROGRAMS.strip().splitlines())
def test_a_program_for_an_ndarray_works(t, program):
    libraries = {"copy": copy, "json": json, "np": np, "pd": pd, "pickle": pickle, "scipy": scipy}
    found, expected = ({**libraries, "X": X, "t": values} for values in (t, X.copy()))
    exec(program, found)
    exec(program, expected)
    assert_allclose(np.asarray(found["c"]), expected["c"], rtol=1e-6, atol=1e-12, strict=True)
    assert t.version == 1


def test_a_result_keeps_its_value_and_is_a_constant_in_an_expression(t):
    c = np.roll(t, 1)
    product = c * t
    t[...] = 2
    assert_array_equal(c, np.roll(X, 1))
    assert_array_equal(product, np.roll(X, 1) * 2)
    assert_array_equal(eindb.grad(product.sum(), t), np.roll(X, 1))


def test_what_was_written_locally_is_what_is_stored(client, t):
    c = np.roll(t, 1, 0)
    c[0] = 0
    assert client.put("c", c).tolist() == c.numpy().tolist() == [[0] * 4, *X[:2].tolist()]


def test_nothing_is_downloaded_until_it_must_be(client, t, downloads):
    spectrum = np.abs(np.fft.rfft(t))[:, 1:].T ** 2
    client["power"] = spectrum / spectrum.sum()
    assert downloads == []
    expected = np.abs(np.fft.rfft(X))[:, 1:].T ** 2
    assert_allclose(client["power"], expected / expected.sum())


def test_a_loop_over_elements_makes_one_request(t, traffic):
    values = np.unique(t)
    traffic.requests.clear()
    assert [values[i] for i in range(len(values))] == list(values) == list(range(10))
    assert len(traffic.requests) <= 2  # The server is first told to keep what it computes.


@pytest.mark.parametrize("transform", [np.fft.fft, np.fft.rfft])
def test_a_transform_of_float32_is_as_accurate_as_numpys(client, transform):
    values = np.random.default_rng(0).random((4, 6), np.float32)
    found = transform(client.put("v", values), axis=0).numpy()
    assert_allclose(found, transform(values, axis=0), rtol=1e-7, strict=True)


def test_cholesky_raises_at_the_call(t):
    with pytest.raises(np.linalg.LinAlgError):
        np.linalg.cholesky(-t[:, :3])
