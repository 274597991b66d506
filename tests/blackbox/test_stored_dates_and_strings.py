"""Dates, durations and strings through writes, history, restarts and hashes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.check_chain import check_chain

A = "/v1/tensors/a"
SHAPE = (40, 33)


def draw(kind, shape, rng, length):
    """The strings have up to `length` letters."""
    counts = rng.integers(-(10**6), 10**6, shape)
    if kind != "string":
        return np.where(counts % 9 == 0, -(2**63), counts).view(kind)
    words = [f"{n}é".ljust(n % length, "x")[: n % length] for n in np.ravel(counts)]
    return np.array(words).reshape(shape)


def listed(values):
    return values.tolist() if values.dtype.kind in "UO" else values.view(np.int64).tolist()


@pytest.mark.parametrize("chunks", ["rows", "7,5"])
@pytest.mark.parametrize("kind", ["datetime64[ms]", "timedelta64[D]", "string"])
def test_every_version_survives_writes_and_a_restart(serve, kind, chunks):
    server = serve("--block-size", "4KiB")
    rng = np.random.default_rng(0)
    first = draw(kind, SHAPE, rng, 6)
    server.put("a", first, chain="block", chunks=chunks)
    server.request("PATCH", f"{A}/info", {"attrs": {"columns": ["k"]}, "dims": ["y", "x"]}).ok()
    model = first.astype(object) if kind == "string" else first
    versions = [model, model]

    # Some of the strings are longer than any before, and some are shorter.
    for key, length in [
        ("3, 5", 6),
        ("10:30, ::2", 14),
        ("[39, 0, 7, 0], [1, 2, 3, 2]", 100),
        (None, 3),
        ("np.arange(42) % 3 == 0", 3),
        (None, 600),
        (":, [4, 30]", 20),
        ("np.arange(1100) % 44, np.arange(1100) % 25", 1500),
        ("-1, -1", 1500),
    ]:
        if key is None:
            rows = draw(kind, (2, SHAPE[1]), rng, length)
            server.request("POST", f"{A}/append", rows).ok()
            model = np.concatenate([model, rows])
        else:
            index = eval(f"np.s_[{key}]")
            values = draw(kind, np.shape(model[index]), rng, length)
            server.query(f"a[{key}] = v", {"v": values}).ok()
            model = model.copy()
            model[index] = values.item() if kind == "string" and values.ndim == 0 else values
        versions.append(model)

    server.restart()
    for number, expected in enumerate(versions, 1):
        assert listed(server.get("a", version=number)) == listed(expected), number
    info = server.info("a")
    assert (info["dtype"], info["attrs"], info["dims"]) == (kind, {"columns": ["k"]}, ["y", "x"])
    assert server.request("GET", f"{A}/verify").json()["hashes"] == len(versions)
    assert check_chain(server.url + A) == len(versions)
    assert listed(server.evaluate("a.T[::-3]")) == listed(model.T[::-3])


def test_the_hash_of_strings_owes_nothing_to_their_width(db):
    db.query("save('a', ['one', '', 'x' * 500], chain='block')").ok()
    db.query("a[1] = 'two'; a[::2] = ''").ok()
    assert check_chain(db.url + A) == 2


def test_a_program_sees_the_tensor_that_it_widened(db):
    program = """
save('a', ['one', 'two'])
old = a
a[0] = 'the first, at length'
a[1] = 'II'
append('a', 'x' * 50)
append('a', ['short'])
[old.tolist(), a.tolist()]
"""
    new = ["the first, at length", "II", "x" * 50, "short"]
    assert db.query(program).json() == [["one", "two"], new]
    assert db.get("a").tolist() == new


def test_transactions_that_write_other_strings_both_land(db):
    db.put("a", np.array(["x" * 600] * 3))
    begun = [db.begin() for _ in range(2)]
    for k, id in enumerate(begun):
        db.query(f"a[{k}] = 'x' * 599 + '{k}'", txn=id).ok()
    for id in begun:
        db.request("POST", f"/v1/transactions/{id}/commit").ok()
    assert db.get("a").tolist() == ["x" * 599 + end for end in "01x"]


def test_widening_loses_no_concurrent_write(db):
    db.put("a", np.array(["a", "b"]))
    id = db.begin()
    db.query("a[0] = 'long enough to widen'", txn=id).ok()
    db.query("a[1] = 'c'").ok()
    db.request("POST", f"/v1/transactions/{id}/commit").fails("conflict")
    assert db.get("a").tolist() == ["a", "c"]


def test_a_write_loses_nothing(db):
    db.put("t", np.array(["2020-01-01", "2020-01-02"], "M8[D]"))
    db.put("s", np.array(["a"]))
    db.put("n", [1.0])
    db.query("t[0] = '2021-05'; t[1] = datetime64('2021-06-01T00:00'); t += 1").ok()
    for program, words in {
        "t[0] = '2020-01-01T12'": "lost",
        "t += timedelta64(1, 'h')": "lost",
        "append('t', timedelta64(1, 'D'))": "cannot store timedelta64[D] as datetime64[D]",
        "t[0] = 1.5": "cannot store float64",
        "s[0] = 5": "cannot store int64 as string",
        "n[0] = '5'": "cannot store string as float64",
        "n[0] = t[0]": "cannot store datetime64[D] as float64",
        "save('g', datetime64('NaT'))": "needs a unit",
    }.items():
        db.query(program).fails("type_error", words)
    for name in "ts":
        path = f"/v1/tensors/{name}"
        db.request("PATCH", path, db.get(name), op="add").fails("type_error")
    assert db.get("t").astype(str).tolist() == ["2021-05-02", "2021-06-02"]


def test_padding_and_regular_times_take_little_space(serve):
    server = serve()
    names = np.char.add("sample-", np.random.default_rng(0).integers(0, 10**6, 20_000).astype("U6"))
    server.put("names", names)
    server.query("names[0] = 'x' * 200").ok()
    assert server.info("names")["stored_bytes"] < np.char.str_len(names).sum()
    hours = np.arange("2000", "2020", dtype="M8[h]").astype("M8[ns]")
    assert server.put("hours", hours)["stored_bytes"] < hours.nbytes / 100


@pytest.mark.parametrize("state", ["rows", "tiles", "appended"])
@pytest.mark.parametrize("has_nat", [False, True])
def test_block_statistics_give_numpys_answers(db, state, has_nat):
    a = np.datetime64("1969-12-01T00") + np.arange(60 * 50).reshape(60, 50)
    if has_nat:
        a[17, 3] = a[24:40] = "NaT"
    rows = 45 if state == "appended" else 60
    db.put("a", a[:rows], chunks="rows" if state == "rows" else "8,16")
    db.request("POST", f"{A}/append", a[rows:]).ok()
    scope = {"np": np, "a": a}
    for view in ["a", "a[3:-2].T", "a.ravel()"]:
        for use in [
            *(f"np.{name}(x)" for name in ["min", "max", "nanmin", "nanmax", "argmin", "argmax"]),
            *(f"x[x {op} np.datetime64('1970-01')]" for op in ["<", ">=", "==", "!="]),
            "np.isnat(x).sum()",
            "x.astype(np.int64).max()",
        ]:
            program = f"(lambda x: {use})({view})"
            assert_array_equal(db.evaluate(program), eval(program, scope), program, strict=True)


def test_a_filter_on_times_reads_few_blocks(serve):
    server = serve("--block-size", "16KiB")
    times = np.datetime64("2020-01-01T00:00:00") + np.arange(2**19)
    server.put("t", times, compression="none")
    server.restart()
    server.query("isnat(timedelta64(1))").ok()
    before = server.file_traffic().read
    assert server.evaluate("(t >= '2020-01-03').sum()") == 2**19 - 2 * 86_400
    assert server.evaluate("t.max() - t.min()") == times[-1] - times[0]
    assert server.file_traffic().read - before < times.nbytes / 20


def test_a_patch_widens_and_a_revert_goes_back(db):
    commit = db.put("a", np.array(["a", "b", "c"]), chain="block")["commit"]
    db.request("PATCH", A, np.array(["long " * 9, "d"]), slice="1:").ok()
    db.query("rechunk('a', [2])").ok()
    assert db.get("a").tolist() == ["a", "long " * 9, "d"]
    db.request("POST", "/v1/revert", commit=commit).ok()
    assert db.get("a").tolist() == ["a", "b", "c"]
    assert check_chain(db.url + A) == 4


def test_a_table_of_ids_starts_empty(db):
    db.put("ids", np.array([], str))
    program = "[(ids == 'a').sum(), len(unique(ids)), isin('a', ids), len(ids.astype('M8'))]"
    assert db.query(program).json() == [0, 0, False, 0]
    db.query("append('ids', ['the first of the ids'])").ok()
    assert db.get("ids").tolist() == ["the first of the ids"]


def test_only_a_longer_string_rewrites_the_tensor(db):
    db.query("save('a', arange(100).astype(str), chain='block')").ok()
    db.query("a += 'x'; a += 'y'; append('a', arange(2).astype(str))").ok()
    db.query("a[0] = 'nine long'").ok()
    versions = db.request("GET", f"{A}/history").json()["versions"]
    assert [version["whole"] for version in versions] == [True, False, True]
    assert db.get("a").tolist() == ["nine long", *(f"{n}xy" for n in range(1, 100)), "0", "1"]


def test_an_info_does_not_show_the_width_of_strings(db):
    assert db.put("ids", ["a", "b" * 100], dtype="string")["nbytes"] is None


def test_a_year_is_stored_as_a_week_only_if_it_starts_one(db):
    db.put("weeks", np.zeros(1, "M8[W]"))
    db.query("weeks[0] = '2021'").fails("type_error", "lost")
    # NumPy's weeks start on Thursdays, as 2015 did.
    assert db.query("weeks[0] = '2015'; str(weeks[0])").json() == "2015-01-01"
