"""Files larger than the memory budget, in every format that must put something aside."""

import numpy as np
import pytest

from tests.harness import tensor_path

pytestmark = pytest.mark.full

MIB = 2**20
ROWS, COLUMNS = 80_000, 1000  # 610 MiB of float64.


def upload(server, pieces, **parameters):
    server.request("PUT", tensor_path("t"), pieces, **parameters).ok()


def row_text():
    return ",".join(str(column % 10) for column in range(COLUMNS))


def csv_pieces():
    yield from [f"{row_text()}\n".encode() * 100] * (ROWS // 100)


def json_pieces():
    """The dtype comes last, so the text is spooled."""
    yield f'{{"data":[[{row_text()}]'.encode()
    yield from [f",[{row_text()}]".encode()] * (ROWS - 1)
    yield b'],"dtype":"float64"}'


def mtx_pieces():
    """An array comes column by column, so it is transposed."""
    yield f"%%MatrixMarket matrix array real general\n{ROWS} {COLUMNS}\n".encode()
    for column in range(COLUMNS):
        yield f"{column % 10}\n".encode() * ROWS


@pytest.mark.parametrize("pieces", [csv_pieces, json_pieces, mtx_pieces])
def test_text(serve, pieces):
    server = serve("--memory", "256MiB")
    upload(server, pieces())
    assert server.info("t")["shape"] == [ROWS, COLUMNS]
    assert np.array_equal(server.evaluate("t.sum(0)"), np.arange(COLUMNS) % 10 * ROWS)
    server.assert_peak_under(512 * MIB)


def test_npz_past_4_gib(serve, tmp_path):
    """Only zip64 can hold it."""
    count = 2**32 + 5
    server = serve("--memory", "256MiB")
    server.put("t", shape=count, dtype="uint8")
    server.query("t[-1] = 7").ok()
    connection = server.connect()
    connection.request("GET", "/v1/export?format=npz")
    reply, path = connection.getresponse(), tmp_path / "large.npz"
    with path.open("wb") as file:
        while piece := reply.read(MIB):
            file.write(piece)
    connection.close()
    with np.load(path) as arrays:
        assert arrays.zip.getinfo("t.npy").file_size > count
    with path.open("rb") as file:
        server.request("POST", "/v1/import", iter(lambda: file.read(MIB), b""), prefix="u").ok()
    path.unlink()
    assert server.info("ut")["shape"] == [count]
    assert server.get("ut", slice="-2:").tolist() == [0, 7]
    server.assert_peak_under(512 * MIB)
