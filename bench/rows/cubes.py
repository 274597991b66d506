"""A large compressible cube of maps over time: storing it, scanning it, and reading across it.

A cold read comes just after a restart, or just after the peer has opened its files. Those of both
are in the system's cache. The peer's process has run such a read before, so the server first
answers one of another, small tensor.
"""

import os
import shutil
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.array_stores import (
    ZSTD,
    Codecs,
    Opener,
    blosc,
    sum_in_slabs,
    write_tensorstore,
    write_zarr,
)
from bench.datasets import MAP_BYTES, MAP_SHAPE, assert_holds, temperatures, upload
from bench.harness import Bench, BytesRow, Work, agree
from bench.native_client import NativeClient
from tests.harness import Server, wait_until

CUBE = "/v1/tensors/cube"
MEBIBYTE = 2**20

CODECS = {"zstd": ZSTD, "Blosc zstd": blosc("zstd"), "Blosc LZ4": blosc("lz4")}
# LZ4 is quicker and saves less, so it has rows of its own.
RIVALS = [["zstd", "Blosc zstd"], ["Blosc LZ4"]]
WRITERS = {"TensorStore": write_tensorstore, "Zarr": write_zarr}
PEER_CHUNKS = (4, *MAP_SHAPE)


def run(bench: Bench) -> None:
    cube = temperatures(bench.random, bench.scaled(2**31 // MAP_BYTES))
    upload_and_scan(bench, cube[: len(cube) // 2])
    four_years = cube[: bench.scaled(1460)]
    cold_read(bench, four_years, "auto", "series", 32 * MEBIBYTE)
    cold_read(bench, four_years, "auto", "map", 32 * MEBIBYTE)
    cold_read(bench, four_years, "-1,8,8", "series", 2 * MEBIBYTE)
    appends(bench, four_years, bench.scaled(1000))
    statistics(bench, cube)


def discard(server: Server) -> None:
    """Deletes the cube, so that the next upload has nothing to share, and waits for its space."""
    if server.names():
        server.request("DELETE", CUBE).ok()
    wait_until(lambda: server.metrics()["eindb_disk_segment_bytes"] < 64 * MEBIBYTE)


def restart(server: Server) -> None:
    """Leaves the cube cold, and the program's own code and threads warm."""
    server.restart()
    server.query(
        "save('other', arange(2**21) % 99); [other.max(), other[::9999]]", dry_run=True
    ).ok()


def upload_and_scan(bench: Bench, cube: NDArray[Any]) -> None:
    size = f"{cube.nbytes / MEBIBYTE:,.0f} MiB of compressible float32"
    uploading, scanning = f"durable upload of {size}", f"cold sum of {size}"
    if not bench.wants(uploading) and not bench.wants(scanning):
        return
    server, folder = bench.serve(), bench.folder / "peers"
    openers: dict[str, Opener] = {}

    def write(library: str, codec: str) -> None:
        name = f"{library}, {codec}"
        openers[name] = WRITERS[library](folder / name, cube, PEER_CHUNKS, CODECS[codec])

    def clear() -> None:
        discard(server)
        shutil.rmtree(folder, ignore_errors=True)
        os.sync()

    ours = partial(upload, server, "cube", cube)
    for codecs in RIVALS:
        openers.clear()
        writes: dict[str, Work] = {
            f"{library}, {codec}": partial(write, library, codec)
            for library in WRITERS
            for codec in codecs
        }
        bench.compare(uploading, ours, writes, 1.5, rounds=3, before=clear)
        if not bench.wants(uploading):
            clear()
            ours()
            for theirs in writes.values():
                theirs()
        assert_holds(server, "cube", cube)
        sums = {
            name: partial(sum_in_slabs, opener, PEER_CHUNKS[0]) for name, opener in openers.items()
        }
        if bench.wants(scanning):
            total = partial(server.evaluate, "cube.sum()", scan="true")
            for peer in sums.values():
                agree(total(), peer())
            bench.compare(scanning, total, sums, 1.4, rounds=3, before=partial(restart, server))
        sizes = {
            name: sum(file.stat().st_size for file in (folder / name).rglob("*"))
            for name in openers
        }
        stored, best = server.info("cube")["stored_bytes"], min(sizes, key=sizes.__getitem__)
        bench.report(BytesRow(f"stored size of {size}", stored, best, sizes[best], None))
    clear()


def cold_read(bench: Bench, cube: NDArray[Any], chunks: str, what: str, allowed: int) -> None:
    work = f"a cold {what} of {list(cube.shape)} under `chunks={chunks}`"
    if not bench.wants(work):
        return
    server, folder = bench.serve(), bench.folder / "peers"
    tile = upload(server, "cube", cube, chunks=chunks)["chunks"]
    tile = [
        min(extent, whole) if extent > 0 else whole
        for extent, whole in zip(tile, cube.shape, strict=True)
    ]
    middle = len(cube) // 2
    text, index = {"series": (":,123,456", np.s_[:, 123, 456]), "map": (f"{middle}", (middle,))}[
        what
    ]

    def ours() -> NDArray[Any]:
        reply = NativeClient(server).get(f"{CUBE}.bin?slice={text}")
        return np.frombuffer(reply, cube.dtype).reshape(cube[index].shape)

    def peer(name: str, codecs: Codecs) -> Work:
        # It has no cache, so each read is cold.
        store = write_tensorstore(folder / name, cube, tile, codecs)()
        return lambda: store[index].read().result()

    server.restart()
    before, _ = server.file_traffic()
    agree(ours(), cube[index], 0)
    read = server.file_traffic()[0] - before
    bench.report(BytesRow(f"bytes read for {work}", read, "the limit", allowed, 1))
    for names in RIVALS:
        peers = {f"TensorStore, {name}": peer(name, CODECS[name]) for name in names}
        for theirs in peers.values():
            agree(theirs(), cube[index], 0)
        bench.compare(work, ours, peers, 1, before=partial(restart, server))
    discard(server)
    shutil.rmtree(folder)


def appends(bench: Bench, cube: NDArray[Any], count: int) -> None:
    """Uncompressed, so that what compression saves cannot hide what tiling costs."""
    work = f"bytes written for {count:,} one-map appends to a tiled cube"
    if not bench.wants(work):
        return
    server = bench.serve()
    upload(server, "cube", cube[:-count], chunks="auto", compression="none")
    _, before = server.file_traffic()
    for step in cube[-count:]:
        server.request("POST", f"{CUBE}/append", step[None]).ok()
    assert_holds(server, "cube", cube)
    written = server.file_traffic()[1] - before
    bench.report(BytesRow(work, written, "three times their own", 3 * count * MAP_BYTES, 1))
    discard(server)


def statistics(bench: Bench, cube: NDArray[Any]) -> None:
    size = f"{cube.nbytes / MEBIBYTE:,.0f} MiB"
    works = {"summary": f"cold `summary` of {size}", "max": f"cold `max` of {size}"}
    if not any(map(bench.wants, works.values())):
        return
    server = bench.serve()
    upload(server, "cube", cube)
    agree(server.evaluate("cube.max()"), cube.max(), 0)

    def answer(what: str, scan: str | None = None) -> bytes:
        if what == "summary":
            return server.request("GET", f"{CUBE}/summary", scan=scan).ok().body
        return server.query("cube.max()", format="npy", scan=scan).ok().body

    for what, work in works.items():
        ours, scanned = partial(answer, what), partial(answer, what, "true")
        assert ours() == scanned(), f"statistics and a scan differ on {what}"
        # Our turn comes first and reads no block, so the scan is cold too.
        peers = {"eindb, `scan=true`": scanned}
        bench.compare(work, ours, peers, 50, rounds=3, before=partial(restart, server))
