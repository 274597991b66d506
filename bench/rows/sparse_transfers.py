"""Storing a sparse matrix durably and fetching it back, from and into arrays of coordinates."""

import itertools
from typing import Any

import eindb
import numpy as np
import scipy.sparse
import tiledb
from numpy.typing import NDArray

from bench.array_stores import tiledb_schema
from bench.harness import Bench, agree

Entries = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


def run(bench: Bench) -> None:
    side = bench.scaled(1_000_000)
    places = np.unique(bench.random.integers(0, side * side, 10 * side))
    rows, columns = (axis.astype(np.int32) for axis in np.divmod(places, side))
    data = bench.random.random(len(places), np.float32) + 1
    # In order, since TileDB takes about three times as long over shuffled entries.
    matrix = scipy.sparse.coo_array((data, (rows, columns)), (side, side))

    db = eindb.connect(bench.serve().url)
    folders = (str(bench.folder / f"tiledb-{number}") for number in itertools.count())
    schema = tiledb_schema((side, side), data.dtype, (side, side), sparse=True)

    def our_ingest() -> None:
        db["A"] = matrix

    def their_ingest() -> str:
        tiledb.Array.create(folder := next(folders), schema)
        with tiledb.open(folder, "w") as array:
            array[matrix.coords] = matrix.data
        return folder

    our_ingest()
    stored = tiledb.open(their_ingest())

    def our_read() -> Entries:
        entries = db["A"].to_torch()
        return (*entries.indices().numpy(), entries.values().numpy())

    def their_read() -> Entries:
        members = stored[:, :]
        return members["axis0"], members["axis1"], members[""]

    for read in [our_read, their_read]:
        for found, expected in zip(read(), (rows, columns, data), strict=True):
            agree(found, expected, 0)
    bench.compare("sparse full read", our_read, {"TileDB": their_read}, 2)
    work = f"sparse ingest, {side:,}², {len(places):,} entries"
    bench.compare(
        work, our_ingest, {"TileDB": their_ingest}, 3, rounds=3, before=lambda: db.drop("A")
    )
