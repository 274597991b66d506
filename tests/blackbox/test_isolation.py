"""Which concurrent commits a transaction survives under snapshot isolation."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.harness import wait_until


def commit_after(db, mine, theirs, isolation="snapshot"):
    txn = db.begin(isolation=isolation)
    db.query(mine, txn=txn).ok()
    db.query(theirs).ok()
    return db.request("POST", f"/v1/transactions/{txn}/commit")


@pytest.fixture(params=["dense", "sparse"])
def pair(request, db):
    db.put("a", [1, 2, 3], layout=request.param)
    db.put("b", [10, 20, 30], layout=request.param)
    return db


@pytest.mark.parametrize(
    ("mine", "theirs", "b"),
    [
        ('save("b", a * 2)', "a[0] = 7", [2, 4, 6]),
        ('save("b", a * 2)', 'append("a", [4])', [2, 4, 6]),
        ('save("b", a * 2)', 'drop("a")', [2, 4, 6]),
        ("b[0] = len(names())", 'save("c", [1])', [2, 20, 30]),
        ("b[0] = b.sum()", "b[2] = 0", [60, 20, 0]),
        ("b[0] = b.sum()", 'b[1] = 5; append("b", [40])', [60, 5, 30, 40]),
    ],
)
@pytest.mark.parametrize("isolation", ["serializable", "snapshot"])
def test_changes_to_what_was_only_read(pair, mine, theirs, b, isolation):
    reply = commit_after(pair, mine, theirs, isolation)
    if isolation == "serializable":
        reply.fails("conflict")
    else:
        reply.ok()
        assert pair.get("b").tolist() == b


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ("b[0] += 1", "b[0] += 1"),
        ('save("b", b + 1)', "b[0] += 1"),
        ('drop("b")', "b[0] += 1"),
        ("b[0] += 1", 'save("b", a)'),
        ("b[0] += 1", 'drop("b")'),
        ('append("b", [1])', 'append("b", [2])'),
        ('save("c", a)', 'save("c", b)'),
    ],
)
def test_no_update_is_lost(pair, mine, theirs):
    commit_after(pair, mine, theirs).fails("conflict")


def test_a_long_program_runs_once_beside_appends(serve):
    server = serve()
    server.put("log", [1])
    stop = threading.Event()

    def keep_appending():
        while not stop.is_set():
            server.request("POST", "/v1/tensors/log/append", [1]).ok()

    def overlaps_appends():
        job = 'total = 0\nfor i in range(2000):\n  total += log[0]\nsave("seen", log.sum())'
        commit = server.query(job, isolation="snapshot").ok().headers["Eindb-Commit"]
        # Every commit but the program's own has added a row.
        jobs = server.info("seen")["version"]
        return server.get("seen") < int(commit) - jobs

    with ThreadPoolExecutor(1) as pool:
        appends = pool.submit(keep_appending)
        try:
            wait_until(overlaps_appends)
        finally:
            stop.set()
        appends.result()
    assert server.metrics()["eindb_commit_reruns_total"] == 0


def test_programs_that_write_one_element_take_turns(db):
    db.put("n", [0])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: db.query("n[0] += 1", isolation="snapshot").ok(), range(40)))
    assert_array_equal(db.get("n"), np.array([40]))


def test_isolation_is_checked(db):
    db.query("1", isolation="dirty").fails("bad_request", "serializable or snapshot", "dirty")
    txn = db.begin()
    db.query("1", isolation="snapshot", txn=txn).fails("bad_request", "began with")
    db.request("DELETE", f"/v1/transactions/{txn}").ok()
