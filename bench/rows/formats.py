"""Text in and out, beside the fastest parsers in process; and `summary` beside `sum`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
import pandas as pd
import scipy.io
import scipy.sparse

from bench.harness import Bench, agree, dropping
from tests.harness import Server


def run(bench: Bench) -> None:
    server = bench.serve()
    json_both_ways(bench, server)
    matrix_market_upload(bench, server)
    csv_upload(bench, server)
    summary(bench, server)


def save_durably(path: Path, write: Callable[[BinaryIO], None]) -> None:
    with path.open("wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())


def upload(server: Server, name: str, path: Path) -> None:
    """Has the kernel send the file, so that the client takes little from the server's cores."""
    connection = server.connect()
    connection.putrequest("PUT", f"/v1/tensors/{name}{path.suffix}")
    connection.putheader("Content-Length", str(path.stat().st_size))
    connection.endheaders()
    with path.open("rb") as file:
        connection.sock.sendfile(file)
    reply = connection.getresponse()
    assert reply.status < 300, reply.read()
    connection.close()


def download(server: Server, path: str) -> None:
    """Receives a reply and keeps none of it."""
    connection = server.connect()
    connection.request("GET", path)
    reply = connection.getresponse()
    assert reply.status == 200
    buffer = bytearray(2**20)
    while reply.readinto(buffer):
        pass
    connection.close()


def json_both_ways(bench: Bench, server: Server) -> None:
    count = bench.scaled(2**23)
    out, into = f"JSON out, {count:,} float32", f"JSON in, {count:,} floats"
    if not bench.wants(out) and not bench.wants(into):
        return
    x = bench.random.standard_normal(count, dtype=np.float32)

    def dump() -> Any:
        return orjson.dumps(x, option=orjson.OPT_SERIALIZE_NUMPY)

    server.put("x", x)
    agree(np.float32(server.request("GET", "/v1/tensors/x").json()["data"]), x, 0)
    bench.compare(out, lambda: download(server, "/v1/tensors/x"), {"orjson": dump}, 1)

    text, path = dump(), bench.folder / "x.json"
    path.write_bytes(text)
    upload(server, "y", path)
    agree(server.get("y"), orjson.loads(text), 0)
    peers = {"orjson, into an array": lambda: np.array(orjson.loads(text))}
    bench.compare(into, lambda: upload(server, "y", path), peers, 2, before=dropping(server, "y"))


def matrix_market_upload(bench: Bench, server: Server) -> None:
    side, count = bench.scaled(10**6), bench.scaled(10**7)
    work = f"Matrix Market upload, {count:,} unsorted entries"
    if not bench.wants(work):
        return
    path = bench.folder / "m.mtx"
    places = tuple(bench.random.integers(0, side, (2, count)))
    scipy.io.mmwrite(
        path, scipy.sparse.coo_array((bench.random.random(count), places), (side, side))
    )

    def peer() -> None:
        matrix = scipy.io.mmread(path, spmatrix=False).tocsr()
        save_durably(
            bench.folder / "m.npz",
            lambda file: scipy.sparse.save_npz(file, matrix, compressed=False),
        )

    upload(server, "m", path)
    peer()
    agree(server.evaluate("m.sum(0)"), scipy.sparse.load_npz(bench.folder / "m.npz").sum(0), 1e-12)
    bench.compare(
        work,
        lambda: upload(server, "m", path),
        {"SciPy": peer},
        1,
        rounds=3,
        before=dropping(server, "m"),
    )


def csv_upload(bench: Bench, server: Server) -> None:
    rows = bench.scaled(500_000)
    work = f"CSV upload, {rows:,} × 20"
    if not bench.wants(work):
        return
    path = bench.folder / "c.csv"
    frame = pd.DataFrame(bench.random.standard_normal((rows, 20)).round(6)).add_prefix("c")
    frame.to_csv(path, index=False)

    def peer() -> None:
        values = pd.read_csv(path).to_numpy()
        save_durably(bench.folder / "c.npy", lambda file: np.save(file, values))

    upload(server, "c", path)
    agree(server.get("c"), frame.to_numpy(), 0)
    bench.compare(
        work,
        lambda: upload(server, "c", path),
        {"pandas": peer},
        1.5,
        rounds=5,
        before=dropping(server, "c"),
    )


def summary(bench: Bench, server: Server) -> None:
    side = bench.scaled(8192, rank=2)
    work = f"`summary(a)`, {side}² float32"
    if not bench.wants(work):
        return
    a = bench.random.standard_normal((side, side), dtype=np.float32)
    server.put("a", a)
    found = server.query("summary(a, format='json')", scan=True).json()
    agree([found["min"], found["max"], found["std"]], [a.min(), a.max(), a.std(dtype=float)], 1e-9)
    peers = {"eindb's `a.sum()`": lambda: server.query("a.sum()", scan=True).ok()}
    bench.compare(work, lambda: server.query("summary(a)", scan=True).ok(), peers, 0.5)
