"""What a follower costs: its first copy, its lag, the leader's speed, and the bytes sent."""

import itertools
import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bench.harness import Bench, BytesRow, Row, agree, dropping
from bench.native_client import NativeClient
from bench.rows.transport import curl
from tests.harness import Server

X = "/v1/tensors/x"


def run(bench: Bench) -> None:
    large_tensor(bench)
    small_writes(bench)


def large_tensor(bench: Bench) -> None:
    values = bench.random.random(bench.scaled(2**28), np.float32)
    size = f"{values.nbytes / 2**20:,.0f} MiB"
    copying, changing = f"first copy of {size}", f"bytes sent for one element of {size}"
    if not bench.wants(copying) and not bench.wants(changing):
        return
    file = bench.folder / "x.npy"
    np.save(file, values)
    leader, peer, follower = bench.serve(), bench.serve(), bench.serve()
    for server in (leader, peer):
        curl("-T", file, server.url + X)

    def clear() -> None:
        follower.stop()
        shutil.rmtree(follower.data)
        dropping(peer, "x")()

    def copy() -> None:
        follower.flags = ("--follow", leader.url)
        follower.start()
        follower.names(min_commit=1)

    uploading = {"a durable upload": lambda: curl("-T", file, peer.url + X)}
    bench.compare(copying, copy, uploading, 0.67, rounds=3, before=clear)

    follower.restart("--follow", leader.url)
    agree(follower.evaluate("x[::1009]", min_commit=1), values[::1009], 0)
    before = leader.metrics()["eindb_sent_bytes_total"]
    leader.request("PATCH", X, 2, slice=7).ok()
    agree(follower.evaluate("x[7]", min_commit=2), 2, 0)
    # This counts the reply to the write, and one page of metrics, too.
    sent = leader.metrics()["eindb_sent_bytes_total"] - before
    if bench.wants(changing):
        bench.report(BytesRow(changing, sent, "the limit", 2**20, 1))
    follower.stop()


def small_writes(bench: Bench) -> None:
    slowing, lagging = "2,000 one-element writes with a follower", "median lag under those writes"
    if not bench.wants(slowing) and not bench.wants(lagging):
        return
    values = bench.random.random(bench.scaled(2**22), np.float32)
    leader, alone = bench.serve(), bench.serve()
    follower = bench.serve("--follow", leader.url)
    for server in (leader, alone):
        server.put("x", values)
    places = bench.random.integers(0, len(values), 2000).tolist()
    turns = itertools.count()

    def write(server: Server) -> None:
        client, value = NativeClient(server), str(next(turns))
        for place in places:
            client.patch(f"{X}?slice={place}", value)

    bench.compare(slowing, lambda: write(leader), {"without one": lambda: write(alone)}, 0.83)

    lags: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(write, leader)
        while not lags or not load.done():
            commit = leader.put("probe", len(lags))["commit"]
            start = time.perf_counter()
            seen = follower.get("probe", min_commit=commit)
            agree(seen, len(lags), 0)
            lags.append(time.perf_counter() - start)
        load.result()
    agree(follower.get("x", min_commit=leader.last_commit()), leader.get("x"), 0)
    if bench.wants(lagging):
        bench.report(Row(lagging, statistics.median(lags), "the limit", 0.05, 1))
