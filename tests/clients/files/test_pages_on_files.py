"""The manual's page on scientific files, and the tutorial, do what they say."""

import re
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from tests.examples import check_shell_examples, code_blocks, run_script
from tests.harness import ROOT

pytestmark = pytest.mark.full


@pytest.fixture
def run_page(db, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "clients/python/src"))

    def run(page, before=""):
        script = "".join(code_blocks(ROOT / "docs" / page, "python"))
        output = run_script(
            [sys.executable, "-W", "error::UserWarning", "-c"], before + script, db, tmp_path
        )
        assert output.splitlines() == re.findall(r"^# → (.*)$", script, re.MULTILINE)
        return output

    return run


def test_scientific_files(run_page, db, tmp_path):
    run_page("scientific-files.md")
    check_shell_examples(ROOT / "docs/scientific-files.md", db, tmp_path)
    with Image.open(tmp_path / "frames.tif") as frames:
        assert (frames.n_frames, frames.size) == (10, (64, 64))


def test_the_tutorial(run_page, tmp_path):
    import iris_sample_data
    import xarray as xr

    # Any download that xarray or NumPy makes unasked, of as much as one map, then warns.
    strict = "import eindb; eindb.settings.quiet_download_bytes = 4096\n"
    output = run_page("climate-tutorial.md", strict)

    with xr.open_dataset(f"{iris_sample_data.path}/ostia_monthly.nc") as source:
        sst, time = source.surface_temperature.values.astype(float), source.time.values
        is_pacific = abs(source.longitude.values - 215) <= 25
    months = time.astype("M8[M]").astype(int) % 12
    climatology = np.stack([sst[months == month].mean(0) for month in range(12)])
    anomaly = (sst - climatology[months]).reshape(len(time), -1)
    is_sea = ~np.isnan(anomaly).any(0)
    years = (time - time[0]) / np.timedelta64(1, "D") / 365.25
    u, s, vt = np.linalg.svd(anomaly[:, is_sea], full_matrices=False)
    nino = np.nanmean(anomaly.reshape(sst.shape)[..., is_pacific], (1, 2))
    assert f"warmest in {time[nino.argmax()].astype('M8[M]')}" in output
    assert f"explains {s[0] ** 2 / (s**2).sum():.0%}" in output
    assert f"is {abs(np.corrcoef(u[:, 0], nino)[0, 1]):.2f}" in output

    with xr.open_dataset(tmp_path / "results.nc") as results:
        assert_allclose(results.climatology, climatology, rtol=1e-12)
        trend, eofs = results.trend.values.ravel(), results.eofs.values.reshape(3, -1)
    assert_allclose(trend[is_sea], np.polyfit(years, anomaly[:, is_sea], 1)[0], atol=1e-9)
    assert np.isnan(trend[~is_sea]).all()
    assert_allclose(abs(eofs[:, is_sea] @ vt[:3].T), np.eye(3), atol=1e-9)
    with Image.open(tmp_path / "eof.png") as picture:
        is_land = (np.asarray(picture.convert("RGB")) == (255, 0, 255)).all(-1)
    assert (is_land[::-6, ::2].ravel() == ~is_sea).all()
