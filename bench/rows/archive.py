"""What an archive in a folder costs the server's writes, how much it ships, and a restore."""

import itertools
import shutil
import time

import numpy as np

from bench.harness import Bench, BytesRow, Row, agree
from bench.native_client import NativeClient
from tests.archives import restored, wait_for_archive
from tests.harness import Server, run_eindb

WITHOUT = "eindb, without one"
# The archive may slow writes by a fifth.
TARGET = 0.84


def run(bench: Bench) -> None:
    small_writes(bench)
    steady_uploads(bench)
    one_large_tensor(bench)


def pair_of_servers(bench: Bench, place: str) -> tuple[Server, Server]:
    return bench.serve("--archive", bench.folder / place), bench.serve()


def small_writes(bench: Bench) -> None:
    # Each turn lasts for a few of the archive's points.
    count = bench.scaled(5000)
    work = f"{count:,} durable one-element writes, with an archive"
    if not bench.wants(work):
        return
    values = bench.random.standard_normal(bench.scaled(2**24), dtype=np.float32)
    places = bench.random.integers(0, len(values), count).tolist()
    archiving, plain = pair_of_servers(bench, "small")
    for server in archiving, plain:
        server.put("a", values)
    wait_for_archive(archiving)
    turns = {archiving: itertools.count(), plain: itertools.count()}

    def write(server: Server) -> None:
        client, value = NativeClient(server), str(next(turns[server]))
        for place in places:
            client.patch(f"/v1/tensors/a?slice={place}", value)

    bench.compare(work, lambda: write(archiving), {WITHOUT: lambda: write(plain)}, TARGET, rounds=5)
    wait_for_archive(archiving)
    with restored(bench.folder / "small", bench.folder / "small-restored") as copy:
        agree(copy.get("a"), plain.get("a"), 0)


def steady_uploads(bench: Bench) -> None:
    """The archive catches up between turns, so that its work falls in none of the peer's."""
    values = bench.random.standard_normal(bench.scaled(2**22), dtype=np.float32)
    work = f"64 uploads of {values.nbytes >> 20} MiB, with an archive on the same disk"
    if not bench.wants(work):
        return
    archiving, plain = pair_of_servers(bench, "uploads")
    seconds: dict[Server, list[float]] = {archiving: [], plain: []}
    for turn, server in itertools.product(range(3), seconds):
        start = time.perf_counter()
        for number in range(64):
            server.put(f"{turn}/{number}", values)
        seconds[server].append(time.perf_counter() - start)
        wait_for_archive(archiving)
    ours, theirs = (float(np.median(times)) for times in seconds.values())
    bench.report(Row(work, ours, WITHOUT, theirs, TARGET))


def one_large_tensor(bench: Bench) -> None:
    count = bench.scaled(2**28)
    shipped = f"bytes archived for a one-element change of {count >> 18} MiB"
    restoring = f"restoring and verifying {count >> 18} MiB"
    if not bench.wants(shipped) and not bench.wants(restoring):
        return
    values = bench.random.standard_normal(count, dtype=np.float32)
    place, folder = bench.folder / "large", bench.folder / "large-restored"
    archiving, plain = pair_of_servers(bench, place.name)

    def sent_bytes() -> float:
        wait_for_archive(archiving)
        return archiving.metrics()["eindb_archive_sent_bytes_total"]

    archiving.put("a", values)
    before = sent_bytes()
    archiving.query(f"a[{count // 2}] = 7").ok()
    values[count // 2] = 7
    if bench.wants(shipped):
        bench.report(BytesRow(shipped, sent_bytes() - before, "the limit", 2**20, 1))

    wait_for_archive(archiving)
    with restored(place, folder) as copy:
        agree(copy.get("a"), values, 0)
    names = itertools.count()
    bench.compare(
        restoring,
        lambda: run_eindb("restore", place, "--data", folder).check_returncode(),
        {"a durable upload": lambda: plain.put(f"a{next(names)}", values)},
        rounds=3,
        before=lambda: shutil.rmtree(folder),
    )
