"""A tensor of eight times the memory budget goes in, is computed on, and comes out."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

MEBIBYTES = int(os.environ.get("EINDB_TEST_MEBIBYTES", 2048))
COLUMNS = 16384
ROWS = MEBIBYTES * 16
BAND = 256


def block(rows, columns):
    """Any part of the tensor, without the rest. The values are exact in float32."""
    return ((rows[:, None] * 31 + columns * 17) % 1009).astype(np.float32)


def bands(count):
    return (np.arange(start, min(start + BAND, count)) for start in range(0, count, BAND))


def check_download(server, name, shape, expected_rows, tolerance=0.0):
    connection = server.connect()
    connection.request("GET", f"/v1/tensors/{name}.bin")
    response = connection.getresponse()
    assert (response.status, response.length) == (200, shape[0] * shape[1] * 4)
    for rows in bands(shape[0]):
        values = np.frombuffer(response.read(len(rows) * shape[1] * 4), np.float32)
        assert np.abs(values.reshape(-1, shape[1]) - expected_rows(rows)).max() <= tolerance
    connection.close()


@pytest.mark.full
def test_two_gibibytes_under_a_budget_of_256_mebibytes(serve):
    server = serve("--memory", "256MiB")
    all_rows, all_columns = np.arange(ROWS), np.arange(COLUMNS)
    vector = np.random.default_rng(0).random(COLUMNS, np.float32)
    sums, products = np.zeros(COLUMNS), []

    def upload():
        for rows in bands(ROWS):
            values = block(rows, all_columns)
            sums[:] += values.sum(0, dtype=np.float64)
            products.append(values @ vector.astype(np.float64))
            yield values.tobytes()

    server.put("w", upload(), format="bin", dtype="float32", shape=f"{ROWS},{COLUMNS}")
    assert_allclose(server.evaluate("w.sum(0)"), sums, rtol=1e-6)
    assert_allclose(server.evaluate("w @ v", {"v": vector}), np.concatenate(products), rtol=1e-4)
    assert_array_equal(server.get("w", slice=":,5"), block(all_rows, all_columns[5:6])[:, 0])

    server.query('save("centred", w - w.mean(0))').ok()
    means = sums / ROWS
    check_download(
        server, "centred", (ROWS, COLUMNS), lambda r: block(r, all_columns) - means, 1e-3
    )
    server.request("DELETE", "/v1/tensors/centred").ok()

    server.query('save("turned", w.T)').ok()
    check_download(server, "turned", (COLUMNS, ROWS), lambda r: block(all_rows, r).T)

    assert server.metrics()["eindb_disk_spilled_bytes_total"] > 0
    print(f"peak resident memory: {server.peak_rss() >> 20} MiB")
    server.assert_peak_under(512 << 20)
