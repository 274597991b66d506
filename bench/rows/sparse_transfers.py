"""Storing a sparse matrix durably and fetching it back, from and into arrays of coordinates."""

import itertools
from typing import Any

import numpy as np
import tiledb
from numpy.typing import NDArray

from bench.array_stores import tiledb_schema
from bench.harness import Bench, agree
from tests.coo import to_npz

Entries = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


def run(bench: Bench) -> None:
    side = bench.scaled(1_000_000)
    places = np.unique(bench.random.integers(0, side * side, 10 * side))
    rows, columns = (axis.astype(np.int32) for axis in np.divmod(places, side))
    data = bench.random.random(len(places), np.float32) + 1
    order = bench.random.permutation(len(places))
    coords, unsorted = np.stack([rows[order], columns[order]]), data[order]

    server = bench.serve()
    folders = (str(bench.folder / f"tiledb-{number}") for number in itertools.count())
    schema = tiledb_schema((side, side), data.dtype, side, sparse=True)

    def our_ingest() -> None:
        server.put("A", to_npz((side, side), coords, unsorted), format="npz")

    def their_ingest() -> str:
        tiledb.Array.create(folder := next(folders), schema)
        with tiledb.open(folder, "w") as array:
            array[coords[0], coords[1]] = unsorted
        return folder

    our_ingest()
    stored = tiledb.open(their_ingest())

    def our_read() -> Entries:
        members = server.request("GET", "/v1/tensors/A.npz").array()
        return (*members["coords"], members["data"])

    def their_read() -> Entries:
        members = stored[:, :]
        return members["axis0"], members["axis1"], members[""]

    for read in [our_read, their_read]:
        for found, expected in zip(read(), (rows, columns, data), strict=True):
            agree(found, expected, 0)
    bench.compare("sparse full read", our_read, {"TileDB": their_read}, 2)
    work = f"sparse ingest, {len(places):,} unsorted entries"
    bench.compare(work, our_ingest, {"TileDB": their_ingest}, 3, rounds=3)
