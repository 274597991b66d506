"""Ten minutes of mixed work from 64 clients and some heavy ones: no wrong answer, no 5xx, and
nothing that grows."""

import os
import statistics
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from threading import Event

import numpy as np
import pytest

from tests.harness import tensor_path, to_npy, wait_until
from tests.wire import request_head

SECONDS = float(os.environ.get("EINDB_TEST_SOAK_SECONDS", 600))
CLIENTS = 64
ACCOUNTS = 100
SHAPE = (300, 400)
SHUFFLED = 9_000_000
ENTRIES = 1_000_000
HEAVY = [*["sort", "gather", "transpose", "read_slowly"] * 3, "back_up", "transact_slowly"]


class User:
    """Owns one tensor, of which it keeps a model, and shares a counter and a ledger with all."""

    def __init__(self, server, number):
        self.server = server
        self.random = np.random.default_rng(number)
        self.name = f"own{number}"
        self.path = tensor_path(self.name)
        self.increments = 0
        self.replace()

    def run(self, stop):
        steps = [
            *(self.replace, self.patch, self.read, self.reduce, self.increment, self.transfer),
            *(self.audit, self.transact, self.drop_upload, self.drop_download, self.drop_query),
        ]
        while not stop.is_set():
            self.random.choice(steps)()
        return self.increments

    def replace(self):
        self.model = self.random.integers(0, 1000, SHAPE)
        self.server.put(self.name, self.model)

    def patch(self):
        row, step = self.random.integers(1, 50, 2)
        self.server.request("PATCH", self.path, 3, slice=f"{row}:,::{step}", op="add").ok()
        self.model[row:, ::step] += 3

    def read(self):
        assert np.array_equal(self.server.get(self.name), self.model)

    def reduce(self):
        assert np.array_equal(self.server.evaluate(f"{self.name}.T.sum(1)"), self.model.sum(0))

    def increment(self):
        self.server.query("counter += 1").ok()
        self.increments += 1

    def transfer(self):
        source, target = self.random.integers(0, ACCOUNTS, 2)
        self.server.query(f"dense[{source}] -= 5; sparse[{target}] += 5").ok()

    def audit(self):
        assert self.server.query("dense.sum() + sparse.sum()").json() == 0

    def transact(self):
        txn = self.server.begin()
        self.server.request("PATCH", self.path, 7, slice="0", txn=txn).ok()
        if self.random.random() < 0.5:
            self.server.request("DELETE", f"/v1/transactions/{txn}").ok()
        else:
            self.server.request("POST", f"/v1/transactions/{txn}/commit").ok()
            self.model[0] = 7

    def drop_upload(self):
        body = to_npy(-self.model)
        head = request_head(f"PUT {self.path}", f"Content-Length: {len(body)}")
        self.server.open_socket(head + body[: self.random.integers(len(body))]).close()

    def drop_download(self):
        with self.server.open_socket(request_head(f"GET {self.path}")) as connection:
            connection.recv(1000)

    def drop_query(self):
        program = f"{self.name} += 1\nwhile True: pass".encode()
        head = request_head("POST /v1/query", f"Content-Length: {len(program)}")
        self.server.open_socket(head + program).close()


class HeavyUser:
    """Repeats one thing that takes much memory or lasts long, beside the others' small work."""

    def __init__(self, server, step):
        self.server = server
        self.step = getattr(self, step)

    def run(self, stop):
        while not stop.is_set():
            self.step(stop)
        return 0

    def sort(self, stop):
        assert self.server.query("median(shuffled)").json() == (SHUFFLED - 1) / 2

    def gather(self, stop):
        assert self.server.query("shuffled[shuffled].sum()").json() == sum(range(SHUFFLED))

    def transpose(self, stop):
        assert self.server.query("(graph + graph.T).sum()").json() == 2 * ENTRIES

    def read_slowly(self, stop, path="/v1/tensors/shuffled.bin"):
        connection = self.server.connect()
        connection.request("GET", path)
        response = connection.getresponse()
        assert response.status == 200
        while response.read(1 << 20):
            stop.wait(0.2)
        connection.close()

    def back_up(self, stop):
        self.read_slowly(stop, "/v1/backup")

    def transact_slowly(self, stop):
        txn = self.server.begin()
        for _ in range(20):
            self.server.query("diary += 1", txn=txn).ok()
            stop.wait(1)
        self.server.request("POST", f"/v1/transactions/{txn}/commit").ok()


@pytest.mark.full
def test_soak(serve):
    server = serve("--memory", "256MiB")
    server.put("counter", 0)
    for layout in ["dense", "sparse"]:
        server.put(layout, shape=ACCOUNTS, dtype="int64", layout=layout)
    server.put("diary", 0)
    server.query(f"save('shuffled', arange({SHUFFLED}) * 7919 % {SHUFFLED})").ok()
    entries = f"coords=randint(0, 1000000, ({ENTRIES}, 2)), values=1"
    server.query(f"save('graph', Sparse.load((1000000, 1000000), {entries}))").ok()
    heavy = [HeavyUser(server, step) for step in HEAVY]
    users = [User(server, number) for number in range(CLIENTS)]

    stop, samples = Event(), []
    with ThreadPoolExecutor(CLIENTS + len(HEAVY)) as pool:
        runs = [pool.submit(user.run, stop) for user in users + heavy]
        try:
            end = time.monotonic() + SECONDS
            while time.monotonic() < end and not wait(runs, SECONDS / 60, FIRST_EXCEPTION).done:
                samples.append((server.rss(), server.descriptor_count(), server.disk_bytes()))
        finally:
            stop.set()
    increments = sum(run.result() for run in runs)

    assert server.get("counter") == increments > 0
    for user in users:
        user.read()
    server.close()
    wait_until(lambda: server.metrics()["eindb_connections"] == 1)
    metrics = server.metrics()
    assert [name for name in metrics if 'status="5' in name] == []
    assert metrics["eindb_memory_reserved_bytes"] == metrics["eindb_transactions"] == 0

    # The first third fills the cache. The slack for the disk is two segment files.
    third = len(samples) // 3
    middle, last = (
        np.array([statistics.median(column) for column in zip(*part, strict=True)])
        for part in (samples[third:-third], samples[-third:])
    )
    requests = sum(count for name, count in metrics.items() if "requests_total" in name)
    print(f"{requests:.0f} requests; memory, descriptors and disk went from {middle} to {last}")
    assert (last <= middle + [48 << 20, 32, 128 << 20]).all()
    server.assert_peak_under(512 << 20)
