"""Libraries that are written for the array API compute in the server."""

import importlib
import subprocess
import sys

import eindb
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.examples import code_blocks
from tests.harness import ROOT, clean_environment

pytestmark = pytest.mark.full

ESTIMATORS = {
    "PCA": ("decomposition", {"n_components": 3, "svd_solver": "full"}, "components_"),
    "PCA by covariance": ("decomposition", {"svd_solver": "covariance_eigh"}, "components_"),
    "Ridge": ("linear_model", {"alpha": 30, "solver": "svd"}, "coef_"),
    "LinearDiscriminantAnalysis": ("discriminant_analysis", {}, "coef_"),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_scikit_learn_fits_on_stored_tensors(name, serve, traffic, monkeypatch):
    # scikit-learn insists on it. SciPy, which may have read it already, is not called here.
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    import sklearn

    module, options, attribute = ESTIMATORS[name]
    estimator = getattr(importlib.import_module(f"sklearn.{module}"), name.split()[0])
    method = "transform" if module == "decomposition" else "predict"
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3, 50_000)
    samples = (
        rng.normal(size=(len(labels), 12)) * np.arange(1, 13) + rng.normal(size=(3, 12))[labels]
    )
    expected = estimator(**options).fit(samples, labels)

    client = eindb.connect(serve().url)
    x, y = client.put("samples", samples), client.put("labels", labels)
    with sklearn.config_context(array_api_dispatch=True):
        fitted = estimator(**options).fit(x, y)
        answers = getattr(fitted, method)(x)
    assert traffic.received < labels.nbytes / 10
    assert_allclose(getattr(fitted, attribute), getattr(expected, attribute), atol=1e-9)
    assert_allclose(answers, getattr(expected, method)(samples), atol=1e-8)
    assert x.version == y.version == 1


def test_the_examples_of_the_manual(db):
    script = "".join(code_blocks(ROOT / "docs/array-api.md", "python"))
    own = {"EINDB_URL": db.url, "PYTHONPATH": str(ROOT / "clients/python/src")}
    subprocess.run([sys.executable, "-c", script], env=clean_environment() | own, check=True)
    assert db.info("scores")["shape"] == [10_000, 2]


XARRAY = """
    a.mean('t'); a.std('t', ddof=1); a.sum(skipna=False); a.max('x'); a.median('t'); a.count('t')
    a.quantile(0.3, 't'); a.cumsum('t'); a.argmax('t'); a.fillna(0); a.where(a > 0); a.clip(0, 1)
    a.diff('t'); a.shift(t=2); a.roll(t=2); a.pad(t=1); a.differentiate('t'); a.integrate('t')
    a.rolling(t=3).mean(); a.coarsen(t=2).mean(); a.groupby(a.t % 3).mean(); a.weighted(a.t).mean()
    a.sel(t=[4, 1]); a.T; a.stack(z=['t', 'x']); a.reindex(t=[0, 99]); a.dot(a); a.round(1)
    xarray.concat([a, a], 't'); xarray.corr(a, a * a, 't'); xarray.zeros_like(a); a.isin([1.0])
    a.astype('float32'); a.isnull().any(); a.prod('x'); a.var('x', skipna=False)
"""


def test_xarray_computes_in_the_server(client, downloads):
    import xarray

    values = np.random.default_rng(0).normal(size=(12, 3))
    values[2, 1] = np.nan
    labels = {"coords": {"t": np.arange(12)}, "dims": ["t", "x"]}
    both = [xarray.DataArray(data, **labels) for data in (client.put("a", values)[...], values)]
    for call in XARRAY.strip().replace("\n", ";").split(";"):
        downloads.clear()
        with xarray.set_options(use_numbagg=False, use_flox=False):  # They take minutes to compile.
            found, expected = (eval(call.strip(), {"xarray": xarray, "a": a}) for a in both)
        assert downloads == [] and isinstance(found.data, eindb.Tensor), call
        xarray.testing.assert_allclose(found.as_numpy(), expected)
