"""On a real disk that is full, deleting gives space back."""

import os
import shutil
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.blackbox.test_durability import fill, mounted, noise, succeeds, take_free_space
from tests.harness import Server, wait_until

MEBIBYTE = 2**20
LAYOUTS = ["dense", "sparse"]


@pytest.fixture(params=[32, pytest.param(400, marks=pytest.mark.full)])
def disk(request, tmp_path):
    yield from mounted(tmp_path, request.param)


def fill_with_tensors(server, layout):
    """Stores `t0`, `t1` and so on until reclaiming makes no more room, and returns their count."""
    count = 0
    while True:
        start = count
        while succeeds(server, f"t{count}", noise(1, count), layout=layout):
            count += 1
        if count == start:
            return count
        server.restart()


def store_when_there_is_room(server, name, seed, layout):
    wait_until(lambda: succeeds(server, name, noise(1, seed), layout=layout))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_deleting_every_other_tensor_makes_room_for_as_many(disk, layout):
    with Server(disk) as server:
        count = fill_with_tensors(server, layout)
        assert count * server.info("t0")["stored_bytes"] > 0.7 * shutil.disk_usage(disk).total
        for number in range(0, count, 2):
            server.request("DELETE", f"/v1/tensors/t{number}").ok()
        wait_until(lambda: shutil.disk_usage(disk).free > 0.4 * shutil.disk_usage(disk).total)

        server.kill()
        server.restart()
        refilled = range(0, count * 9 // 10, 2)
        for number in refilled:
            store_when_there_is_room(server, f"t{number}", number, layout)
        for number in [*refilled, *range(1, count, 2)]:
            assert_array_equal(server.get(f"t{number}"), noise(1, number))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_full_disk_takes_new_tensors_in_the_place_of_a_few_old_ones(disk, layout):
    with Server(disk) as server:
        count = fill_with_tensors(server, layout)
        server.query('drop("t1"); drop("t3")').ok()
        for number in range(4, min(count, 40), 2):
            server.query(f'drop("t{number}")').ok()
            store_when_there_is_room(server, f"new{number}", number, layout)
        assert_array_equal(server.get("t5"), noise(1, 5))


def test_deleting_tensors_that_lie_far_apart_needs_little_room(disk):
    with Server(disk) as server:
        count = fill_with_tensors(server, "sparse")
        for number in range(4):
            far_apart = [number, count // 2 + number, count - 1 - number]
            server.query("; ".join(f'drop("t{each}")' for each in far_apart)).ok()
            for each in far_apart[:2]:
                store_when_there_is_room(server, f"new{each}", each, "sparse")
        assert "cannot reclaim space" not in server.log()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("filler", [False, True])
def test_a_program_that_only_drops_works(disk, layout, filler):
    with Server(disk) as server:
        count = fill_with_tensors(server, layout)
        if filler:
            fill(disk, server)
        for number in range(0, count, 2):
            server.query(f'drop("t{number}")').ok()
        server.query("for name in names():\n  drop(name)").ok()
        assert server.names() == []
        wait_until(lambda: server.disk_bytes() < 4 * MEBIBYTE)


def test_housekeeping_does_not_hand_the_reserve_to_another_program(disk):
    with Server(disk) as server:
        server.put("large", noise(16))
        reserve = server.data / "RESERVE"
        whole = reserve.stat().st_size
        fill(disk, server)
        # The refusal makes the server flush its catalog, for which it needs a little room.
        assert not succeeds(server, "new", noise(1))
        wait_until(lambda: reserve.stat().st_size < whole)
        fill(disk, server)
        server.query('drop("large")').ok()
        store_when_there_is_room(server, "new", 0, "dense")
        wait_until(lambda: reserve.stat().st_size >= whole)


@pytest.mark.parametrize("restart", [False, True])
def test_room_to_compact_is_kept_from_another_program(disk, restart):
    with Server(disk) as server:
        count = shutil.disk_usage(disk).total // MEBIBYTE // 2
        for number in range(count):
            server.put(f"t{number}", noise(1, number), layout="sparse")
        if restart:
            server.restart()
        fill(disk, server)
        # Half the pages stay, so tables have to be rewritten before any space comes back.
        server.query(f'for i in range(0, {count}, 2):\n  drop("t" + str(i))').ok()
        wait_until(lambda: shutil.disk_usage(disk).free > 0.15 * shutil.disk_usage(disk).total)
        store_when_there_is_room(server, "new", 0, "sparse")
        for number in range(1, count, 2):
            assert_array_equal(server.get(f"t{number}"), noise(1, number))
        assert "cannot reclaim space" not in server.log()


@pytest.mark.full
@pytest.mark.parametrize("disk", [64], indirect=True)
def test_a_compaction_that_does_not_fit_waits_for_room(disk):
    def gains_no(pattern, seconds):
        files = set(server.data.glob(pattern))
        time.sleep(seconds)
        return set(server.data.glob(pattern)) <= files

    with Server(disk) as server:
        for number in range(24):
            server.put(f"t{number}", noise(1, number), layout="sparse")
        server.restart()
        wait_until(lambda: gains_no("catalog/*.sst", 2))
        with server.frozen():
            os.truncate(server.data / "RESERVE", 300_000)
            take_free_space(disk)
        server.query('for i in range(0, 24, 2):\n  drop("t" + str(i))').ok()
        wait_until(lambda: "cannot reclaim space" in server.log())
        wait_until(lambda: gains_no("catalog/*.log", 7))

        (disk / "filler").unlink()
        wait_until(lambda: server.disk_bytes() < 20 * MEBIBYTE)
        assert_array_equal(server.get("t1"), noise(1, 1))


@pytest.mark.parametrize("disk", [64], indirect=True)
def test_a_delete_too_large_to_record_leaves_room_for_a_small_one(disk):
    loop = 'for i in range({}, {}):\n  name = "' + "n" * 180 + '" + str(i)\n  {}'
    with Server(disk) as server:
        server.put("large", noise(8))
        # A compaction under way may free a few megabytes, so the delete needs far more than that.
        for start in range(0, 32_000, 2000):
            server.query(loop.format(start, start + 2000, "save(name, i)")).ok()
        fill(disk, server)
        server.query(loop.format(0, 32_000, "drop(name)")).fails("disk_full", "fewer tensors")
        server.query('drop("large")').ok()
        store_when_there_is_room(server, "new", 0, "dense")
        assert server.query("len(names())").json() == 32_001


@pytest.mark.parametrize("disk", [64], indirect=True)
def test_thousands_of_tensors_can_be_pruned_at_once(disk):
    prefix = "model/layers/attention/weights/"

    def prune():
        return server.request("DELETE", "/v1/history", prefix=prefix, before=99).status == 204

    with Server(disk) as server:
        for value in [1, 2]:
            for start in range(0, 13_000, 500):
                save = f'save("{prefix}" + str({start} + i), {value}, chain="block")'
                server.query(f"for i in range(500):\n  {save}").ok()
        fill(disk, server)
        # A compaction may have the reserve for a moment.
        wait_until(prune)
        assert server.get(prefix + "7") == 2


def test_small_tensors_which_live_in_the_catalog_give_space_back_too(disk):
    def store(group):
        program = f'for i in range(64):\n  save(str(i) + "/{group}", rand(4000, seed=i))'
        reply = server.query(program)
        return reply.status == 200 or not reply.fails("disk_full")

    with Server(disk) as server:
        groups = 0
        while store(groups):
            groups += 1
        kept = server.get("7/1")
        for group in range(0, groups, 2):
            server.query(f'for i in range(64):\n  drop(str(i) + "/{group}")').ok()
        wait_until(lambda: shutil.disk_usage(disk).free > 0.4 * shutil.disk_usage(disk).total)
        assert store(0)
        assert np.array_equal(server.get("7/1"), kept)
