"""Tensors stored in tiles behave as any other, and are cheap to read in the direction they suit."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.check_chain import check_chain
from tests.harness import tensor_path

A = tensor_path("a")
MEBIBYTE = 2**20


def noise(*shape):
    return np.random.default_rng(0).integers(0, 2**32, shape, dtype=np.uint32)


def slices(random, shape):
    starts = [random.integers(extent) for extent in shape]
    return tuple(
        slice(int(start), int(random.integers(start, extent)) + 1, int(random.choice([1, 1, 2, 3])))
        for start, extent in zip(starts, shape, strict=True)
    )


def spelled(key):
    return ",".join(f"{part.start}:{part.stop}:{part.step}" for part in key)


def write_at_random(db, random, model, **where):
    """Makes one write of any kind to `a`, and returns what NumPy makes of it."""
    model = model.copy()

    def values(shape):
        return random.integers(-3, 4, shape) * random.choice([0, 1, 1, 1, 10**9])

    key = slices(random, model.shape)
    match random.integers(6):
        case 0 | 1:
            rows = values((random.choice([1, 1, 2, 11]), *model.shape[1:]))
            db.request("POST", f"{A}/append", rows, **where).ok()
            return np.concatenate([model, rows])
        case 2:
            model[key] = values(model[key].shape)
            db.request("PATCH", A, model[key], slice=spelled(key), **where).ok()
        case 3:
            model[key] += 5
            db.query(f"a[{spelled(key)}] += 5", **where).ok()
        case 4:
            points = np.unravel_index(np.unique(random.integers(model.size, size=9)), model.shape)
            model[points] = values(len(points[0]))
            indices = ", ".join(str(axis.tolist()) for axis in points)
            db.query(f"a[{indices}] = v", {"v": model[points]}, **where).ok()
        case _:
            model[-1] = values(model.shape[1:])
            db.request("PATCH", A, model[-1], slice="-1", **where).ok()
    return model


@pytest.mark.parametrize("chain", ["sync", "block"])
@pytest.mark.parametrize(
    ("shape", "chunks"),
    [
        ((9, 13, 40), "4,5,16"),
        ((3, 30, 31), "-1,4,4"),
        ((20, 700), "8,100"),
        ((50, 6), "16,2"),
        ((1, 25, 25), "auto"),
        ((5, 4, 90), "1,3,7"),
        ((100,), "7"),
    ],
)
def test_random_writes_agree_with_numpy(db, shape, chunks, chain):
    random = np.random.default_rng(len(chunks) + shape[0])
    model = random.integers(-3, 4, shape)
    db.put("a", model, chunks=chunks, chain=chain)
    versions = [model]
    for step in range(24):
        if step % 4 == 3:
            txn = db.begin()
            for _ in range(3):
                model = write_at_random(db, random, model, txn=txn)
            db.request("POST", f"/v1/transactions/{txn}/commit").ok()
        else:
            model = write_at_random(db, random, model)
        versions.append(model)
        key = slices(random, model.shape)
        assert_array_equal(db.get("a"), model, strict=True)
        assert_array_equal(db.get("a", slice=spelled(key)), model[key])
        assert db.query("[a.sum(), a.min(), (a > 3).sum()]").json() == [
            model.sum(),
            model.min(),
            (model > 3).sum(),
        ]
    assert db.request("GET", f"{A}/verify").json()["ok"]
    if chain == "block":
        assert check_chain(db.url + A) == len(versions)
        for number, values in enumerate(versions, 1):
            assert_array_equal(db.get("a", version=number), values)


@pytest.mark.parametrize("appended", [1, 5])
@pytest.mark.parametrize("first", ["append", "write"])
def test_a_write_and_an_append_that_overlap_in_time_both_land(db, first, appended):
    model = noise(6, 40, 40)
    db.put("a", model[:4], chunks="4,8,8", chain="block")
    db.request("POST", f"{A}/append", model[4:]).ok()
    rows = noise(appended, 40, 40) // 3
    steps = {
        "append": lambda **where: db.request("POST", f"{A}/append", rows, **where),
        "write": lambda **where: db.query("a[3:6, 7:9, 30] = 7", **where),
    }
    txn = db.begin(isolation="snapshot")
    steps.pop(first)(txn=txn).ok()
    steps.popitem()[1]().ok()
    db.request("POST", f"/v1/transactions/{txn}/commit").ok()
    model[3:6, 7:9, 30] = 7
    assert_array_equal(db.get("a"), np.concatenate([model, rows]))
    assert check_chain(db.url + A) == 4


@pytest.mark.parametrize(
    ("other", "conflicts"), [("5,9,9", True), ("5,9,10", False), ("1,9,9", True), ("2,9,9", False)]
)
def test_conflicts_are_by_element_in_tiles_and_in_appended_rows(db, other, conflicts):
    db.put("a", noise(4, 40, 40), chunks="4,8,8")
    db.request("POST", f"{A}/append", noise(2, 40, 40)).ok()
    txn = db.begin()
    db.query("save('b', a[1::4, 9, 9])", txn=txn).ok()
    db.request("PATCH", A, 1, slice=other).ok()
    assert db.request("POST", f"/v1/transactions/{txn}/commit").status == (
        409 if conflicts else 200
    )


def settings(info):
    return info["chunks"], info["compression"]


def test_every_way_of_creating_takes_the_settings(db, tmp_path):
    values = noise(6, 20, 30)
    asked = {"chunks": "4,-1,50", "compression": "max"}
    db.put("put", values, **asked)
    db.put("zeros", shape="6,20,30", **asked)
    db.request("POST", tensor_path("appended", "/append"), values, **asked).ok()
    db.query("save('saved', put + 0, chunks=(4, -1, 50), compression='max')").ok()
    db.query("append('grown', put, chunks='4,-1,50', compression='max')").ok()
    db.query("save('copied', put)").ok()
    np.savez(tmp_path / "file.npz", imported=values, vector=values[0, 0])
    db.request("POST", "/v1/import", (tmp_path / "file.npz").read_bytes(), **asked).ok()

    assert settings(db.info("vector")) == ([256], "max")
    for name in set(db.names()) - {"vector"}:
        assert settings(db.info(name)) == ([4, 20, 30], "max"), name
        assert_array_equal(db.get(name), 0 if name == "zeros" else values)


def test_replacing_keeps_the_settings_where_the_rank_allows(db):
    db.put("rows", noise(9, 9))
    db.put("a", noise(10, 40), chunks="-1,8", compression="none")
    assert settings(db.put("a", noise(30, 40))) == ([30, 8], "none")
    assert settings(db.query("save('a', rows)").json()) == ([9, 8], "none")
    assert_array_equal(db.get("a"), noise(9, 9))
    assert settings(db.put("a", noise(500))) == ([256], "none")
    assert settings(db.put("a", [0, 1], layout="sparse")) == (None, "none")


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"chunks": "2"}, "one extent for each axis"),
        ({"chunks": "0,2"}, "must be positive"),
        ({"chunks": "-2,2"}, "must be positive"),
        ({"chunks": "2x2"}, "rows, auto, or extents"),
        ({"chunks": "2-1"}, "rows, auto, or extents"),
        ({"chunks": "99999999999999999999,1"}, "rows, auto, or extents"),
        ({"chunks": f"{2**62},3"}, "4 MiB"),
        ({"chunks": "2,2", "layout": "sparse"}, "only dense"),
        ({"compression": "zstd"}, "auto, none or max"),
    ],
)
def test_bad_settings_are_refused_and_change_nothing(db, parameters, words):
    before = db.put("a", noise(3, 3), layout=parameters.get("layout"))
    db.request("PUT", A, noise(3, 3), **parameters).fails("bad_request", words)
    db.request("POST", f"{A}/rechunk", **parameters | {"layout": None}).fails("bad_request", words)
    assert db.info("a") == before


def test_countless_tiny_tiles_are_refused(serve):
    server = serve("--memory", "64MiB")
    server.request("PUT", A, noise(500, 500), chunks="1,2").fails("too_large", "larger chunks")
    server.put("a", shape="2000,2000", chunks="1,1")
    server.query("for i in range(25): a[i] = 1").fails("too_large", "larger chunks")
    server.query("a[arange(50000) // 50, arange(50000) % 50 * 9] = 1").fails(
        "too_large", "larger chunks"
    )


def test_rechunk_makes_a_version_with_the_same_values_and_description(db):
    values = noise(12, 50)
    db.put("a", values, chain="block")
    db.request("PATCH", f"{A}/info", {"attrs": {"columns": ["x"] * 50}, "dims": ["t", "x"]}).ok()
    before = db.info("a")
    after = db.request("POST", f"{A}/rechunk", chunks="5,7", message="tiles").json()
    assert (after["version"], after["chunks"]) == (3, [5, 7])
    assert (after["attrs"], after["dims"]) == (before["attrs"], before["dims"])
    assert settings(db.query("rechunk('a', compression='none')").json()) == ([5, 7], "none")
    assert db.query("rechunk('a', 'rows')").json()["chunks"] == before["chunks"]
    for version in range(1, 6):
        assert_array_equal(db.get("a", version=version), values)
    assert check_chain(db.url + A) == 5
    db.request("POST", tensor_path("b", "/rechunk")).fails("not_found")


def test_readers_go_on_during_rechunks(db):
    values = noise(40, 40, 40)
    db.put("a", values)

    def rechunk():
        for chunks in ["8,8,8", "-1,2,2", "rows", "auto"] * 2:
            db.request("POST", f"{A}/rechunk", chunks=chunks).ok()

    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(rechunk)
        while not work.done():
            assert_array_equal(db.get("a"), values)
        work.result()


def test_a_series_reads_only_its_tiles_and_explain_says_so(serve):
    server = serve()
    values = noise(200, 256, 256)

    def bytes_for_series():
        server.restart()
        before = server.file_traffic().read
        assert_array_equal(server.get("a", slice=":,9,9"), values[:, 9, 9])
        plan = "\n".join(server.query("a[:, 9, 9]", explain=True).json()["plan"])
        return server.file_traffic().read - before, plan

    server.put("a", values)
    read, plan = bytes_for_series()
    assert f"up to {values.nbytes} bytes to read from storage" in plan and read >= values.nbytes

    server.request("POST", f"{A}/rechunk", chunks=re.findall(r"chunks=([\d,]+) ", plan)[0]).ok()
    read, plan = bytes_for_series()
    assert read < MEBIBYTE and "rechunk" not in plan


def test_appends_to_tiles_write_each_row_about_twice_apart_from_reclaiming(serve):
    server = serve()
    rows = noise(100, 180, 200)
    before = server.file_traffic().written
    for row in rows:
        server.request("POST", f"{A}/append", row[None], chunks="32,32,32").ok()
        # With no dead blocks, the reclaimer copies nothing, however slowly the test runs.
        server.request("POST", "/v1/snapshots").ok()
    assert server.file_traffic().written - before < 2.2 * rows.nbytes
    server.restart()
    assert_array_equal(server.get("a"), rows)


@pytest.mark.parametrize("chain", ["sync", "block"])
def test_a_band_of_tiles_may_be_larger_than_memory(serve, chain):
    server = serve("--memory", "16MiB", "--block-size", "64KiB")
    values = noise(250, 200, 200)
    before = server.file_traffic().read
    server.put("a", values, chunks="-1,8,8", chain=chain)
    assert_array_equal(server.get("a"), values)
    server.request("POST", f"{A}/rechunk", chunks="rows").ok()
    assert server.file_traffic().read - before < 14 * values.nbytes
    assert_array_equal(server.get("a"), values)
    server.assert_peak_under(96 * MEBIBYTE)


def test_zarr_chunks_follow_the_tiles(db):
    values = noise(10, 40, 40)

    def chunk_shape(root):
        metadata = json.loads(db.request("GET", f"{root}/a/zarr.json").ok().body)
        return metadata["chunk_grid"]["configuration"]["chunk_shape"]

    db.put("a", values)
    root = (
        f"/v1/commits/{db.request('POST', f'{A}/rechunk', chunks='-1,8,8').json()['commit']}/zarr"
    )
    assert (chunk_shape("/zarr"), chunk_shape(root)) == ([10, 8, 8], [10, 8, 8])
    assert db.request("GET", f"{root}/a/c/0/1/2").ok().body == values[:, 8:16, 16:24].tobytes()


def test_rows_that_wait_to_be_tiled_have_statistics(serve):
    server = serve()
    values = noise(100, 240, 360)
    server.request("POST", f"{A}/append", values, chunks="-1,1,1").ok()
    server.restart()
    before = server.file_traffic().read
    assert server.query("[a.sum(), a[1:].max()]").json() == [values.sum(), values[1:].max()]
    assert server.file_traffic().read - before < MEBIBYTE
    assert server.query("a.sum()", scan=True).json() == values.sum()


def test_hashing_a_series_reads_only_the_tiles_around_it(serve):
    server = serve("--memory", "64MiB")
    server.put("a", noise(200, 240, 360), chunks="-1,8,8", chain="block")
    before = server.file_traffic()
    server.request("PATCH", A, 1, slice=":,5,5").ok()
    assert sum(server.file_traffic()) - sum(before) < 10 * MEBIBYTE
    assert check_chain(server.url + A) == 2
