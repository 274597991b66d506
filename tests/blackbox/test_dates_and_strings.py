"""Computing with dates, durations and strings, against NumPy and Python's datetime."""

import contextlib
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

UNITS = ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"]
WORDS = [
    "pear",
    "",
    "Äpfel",
    "fig",
    "pear",
    "a name of more than sixteen bytes",
    "日本",
    "fig ",
    "b",
]

# For each kind, a matrix with repeats, and a vector in another unit or of another width.
SAMPLES = {
    "dates": {
        "x": np.array(
            ["2020-02-29", "1969-12-31", "NaT", "2000-01-01", "2020-02-29", "1600-03-01"]
            + ["1970-01-01", "2100-12-31", "1999-07-04"],
            "M8[D]",
        ).reshape(3, 3),
        "v": np.array(["1969-12-31T23:59", "2020-02-29T00:00", "2038-01-19T03:14"], "M8[m]"),
    },
    "durations": {
        "x": np.array([7, -7, "NaT", 0, 7, 86_401, -3, 60, 2], "m8[s]").reshape(3, 3),
        "v": np.array([-1500, 2000, 7000], "m8[ms]"),
    },
    "strings": {"x": np.array(WORDS).reshape(3, 3), "v": np.array(["b", "fig", "zebra"])},
}
EVERYTHING = {
    "t": SAMPLES["dates"]["x"],
    "u": SAMPLES["dates"]["v"],
    "d": SAMPLES["durations"]["x"],
    "e": SAMPLES["durations"]["v"],
    "s": SAMPLES["strings"]["x"],
    "w": SAMPLES["strings"]["v"],
}
FORMS = [
    "x",
    "v",
    "x, v",
    "v, v",
    "x, 1",
    "2.5, x",
    "[v, v]",
    "x, [0, 1]",
    "x > v, x, v",
    "x, 0, 1",
]


def numpys(program, values):
    """The value of the last line."""
    *statements, last = program.split("; ")
    scope = {"np": np} | {name: value.copy() for name, value in values.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec("\n".join(statements), scope)
        return eval(last, scope)


def assert_same(found, expected, program):
    expected = np.asarray(expected)
    if expected.dtype.kind == "U":
        assert (found.dtype.kind, found.shape) == ("U", expected.shape), program
        assert found.tolist() == expected.tolist(), program
    else:
        assert_array_equal(found, expected, strict=True, err_msg=program)


def check(db, program, values=EVERYTHING):
    assert_same(db.evaluate(program, values), numpys(program, values), program)


def store(db, values):
    for name, value in values.items():
        db.put(name, value)


# Their results are not defined, or not in one order; or they are not NumPy's function of the name.
NOT_SWEPT = "save load append split partition argpartition unique_values"
# Ours alone, or not called as in NumPy. They only move elements about, or describe a tensor.
TAKE_ANY_DTYPE = """T slice sliding_window_view Dense.concatenate as_dense detach persist len item
    nnz nbytes itemsize layout schema summary to_string check fill choice shuffle permutation
    np.random.permutation np.random.permuted year month day hour minute second dayofyear weekday
    dims attrs coords isel sel"""

# They pass their work on to operations that do take times, or with these arguments do nothing.
BEYOND_NUMPY = "average clip copyto digitize gaussian_filter inner"


def numpy_name(operation):
    for name in [operation["name"], *operation["aliases"]]:
        for prefix in [""] if name.startswith("np.") else ["np.", "np.linalg.", "np.fft."]:
            with contextlib.suppress(AttributeError, NameError):
                if callable(eval(prefix + name)):
                    return prefix + name
    return None


def outcome(program, values):
    try:
        return numpys(program, values)
    except Exception as error:
        return error


def compare_with_numpy(db, prelude, call, values):
    expected = outcome(call, values)
    if isinstance(expected, Exception):
        if call.removeprefix("np.").partition("(")[0] in BEYOND_NUMPY.split():
            return
        # Arguments that NumPy refuses for integers too are no matter of dtypes.
        numbers = {"x": np.eye(3, dtype=int), "v": np.arange(3)}
        assert call.startswith("np."), "it is not refused"
        assert isinstance(outcome(call, numbers), Exception), f"NumPy raises {expected!r}"
    elif expected is None:
        assert_same(db.evaluate(f"{prelude}{call}; x"), numpys(f"{call}; x", values), call)
    elif isinstance(expected, np.dtype | type):
        name = "string" if np.dtype(expected).kind == "U" else np.dtype(expected).name
        assert db.query(prelude + call).json() == name
    elif isinstance(expected, tuple | list):
        for k, part in enumerate(expected):
            assert_same(db.evaluate(f"{prelude}{call}[{k}]"), part, call)
    else:
        assert_same(db.evaluate(prelude + call), expected, call)


@pytest.mark.parametrize(
    "kind", ["dates", *(pytest.param(k, marks=pytest.mark.full) for k in ["durations", "strings"])]
)
def test_every_operation_agrees_with_numpy_or_is_refused(db, kind):
    values = SAMPLES[kind]
    store(db, {name.upper(): value for name, value in values.items()})
    # Locals, since some operations write in place.
    prelude = "x, v = X, V; "
    faults = []
    for operation in db.request("GET", "/v1/operations").json()["operations"]:
        name, spelling = operation["name"], numpy_name(operation)
        for form in [] if name in NOT_SWEPT.split() else FORMS:
            call = f"{spelling or name}({form})"
            reply = db.query(f"{prelude}r = {call}; r")
            if reply.status in (400, 413, 422):
                continue
            try:
                reply.ok()
                if name not in TAKE_ANY_DTYPE.split():
                    compare_with_numpy(db, prelude, call, values)
            except AssertionError as error:
                faults.append(f"{call}: {' '.join(str(error).split())[:300]}")
    assert not faults, "\n".join(faults)


ON_EVERY_KIND = """
    x.T; x[::-1, 1:]; x[[2, 0, 0]]; x[x > v]; x[1, 2]; x.reshape(-1)[::2]; np.diagonal(x)
    np.concatenate([x, v[None]]); np.stack([v, x[0]], 1); np.tile(v, (2, 2))
    np.repeat(v, [1, 0, 2])
    np.roll(x, 1); np.delete(x, 1, 0); np.insert(x, 1, x[0], 0); np.append(x, v); np.flip(x)
    np.lib.stride_tricks.sliding_window_view(v, 2); np.broadcast_to(v, (2, 3)); np.zeros_like(x)
    x == v; x != v; x < v; x <= v; x > v; x >= v; x == x; x != x; np.where(x < v, x, v)
    np.sort(x); np.sort(x, 0); np.sort(x, None); np.argsort(x, None, stable=True); np.lexsort(x)
    np.unique(x); np.unique(x, True)[1]; np.unique(x, False, True)[1]; np.unique(x, axis=0)
    np.unique(x, return_counts=True)[1]; np.unique_values(v[:0]); np.isin(x, v); np.isin(v, x)
    np.searchsorted(v, x); np.searchsorted(np.sort(x, None), x, 'right'); np.union1d(x, v)
    np.intersect1d(x, v); np.setdiff1d(x, v); np.array_equal(v, v); x.astype(bool); x.astype(str)
    np.full((2, 2), v[1]); np.array([v[0], x[0, 0]]); np.take_along_axis(x, np.array([[1]] * 3), 1)
"""
ON_TIMES = """
    x.min(); x.max(); x.min(0); x.max(1, keepdims=True); x.argmin(); x.argmax(0); x[1:].argmax()
    np.nanmin(x); np.nanmax(x, 0); np.nanmin(x[:1, 2]); np.ptp(x, 1); np.diff(x); np.diff(x, 2, 0)
    np.isnat(x); np.isnan(x); np.isfinite(x); np.minimum(x, v); np.maximum(x, v); np.fmin(x, v)
    np.fmax(x, v); np.clip(x, v[0], v[1]); x - v; x + 1; x - np.arange(3); x.astype(np.int64)
    x.astype(np.int64).astype(x.dtype); np.quantile(x, [0, 0.3, 0.5, 1], 1)
    np.unique(np.tile(x, 2), True, equal_nan=False)[1]
    np.array_equal(x, x, True); np.array_equal(x, x)
    np.maximum.accumulate(x); np.minimum.accumulate(x, 1); np.maximum.reduce(x)
"""
ON_DURATIONS = """
    -x; +x; abs(x); x + v; x * 3; 2.5 * x; x / 2; x // 2; x / -0.3; x / 0; x / v; x // v; x % v
    x % x; x > 0; x.sum(); x.sum(0); x[1:].sum(); x[:0].sum(0); x.mean(1); x[1:].mean()
    x.cumsum(); x.cumsum(0); np.median(x, 1); np.median(x[1:]); np.nanmedian(x); x * np.nan
    np.where(x > 0, x, 0); np.pad(v, 1); np.sign(x); np.divmod(x, v)[1]
"""
SHARED = [(kind, ON_EVERY_KIND) for kind in SAMPLES]
SHARED += [("dates", ON_TIMES), ("durations", ON_TIMES), ("durations", ON_DURATIONS)]


@pytest.mark.parametrize(("kind", "programs"), SHARED, ids=range(len(SHARED)))
def test_what_must_work(db, kind, programs):
    for line in programs.strip().splitlines():
        for program in line.strip().split("; "):
            check(db, program, SAMPLES[kind])


@pytest.mark.parametrize(
    "program",
    [
        "t + d",
        "e + u",
        "u - d",
        "t - np.datetime64('2000-01')",
        "t.astype('M8[M]') + np.timedelta64(1, 'Y')",
        "t.astype('M8[Y]') + np.timedelta64(36, 'h')",
        "np.timedelta64(1, 'Y') + np.timedelta64(1, 'M')",
        "np.datetime64('2020-01-31T12:30:00.5')",
        "np.datetime64('2020-01-31 12:30', 'D')",
        "np.datetime64('2020-01-01T00:30+01:00')",
        "np.datetime64('-0044-03-15')",
        "np.datetime64(-1, 'W')",
        "np.datetime64('nat', 's')",
        "t + np.timedelta64('NaT')",
        "np.array(['2020', '2020-03-01T05', 'NaT'], 'datetime64')",
        "np.array([['2020-03-01T05', None]], dtype='datetime64[D]')",
        "np.array([1, 'NaT'], 'timedelta64[h]')",
        "np.array([], 'M8[s]')",
        "np.array([1.9, -1.9, np.nan]).astype('m8[s]')",
        "t.astype(str).astype('datetime64')",
        "np.arange('2020-01', '2020-04', dtype='datetime64[D]')",
        "np.arange('2019-11', '2021', 5, dtype='datetime64')",
        "np.arange(t[0, 0], t[0, 0] + 2, np.timedelta64(7, 'h'))",
        "np.arange(u[1], 3)",
        "np.arange(e[2], e[0], -np.timedelta64(2, 's'))",
        "np.arange(3, dtype='m8[D]')",
        "np.datetime_as_string(t)",
        "np.datetime_as_string(u, 'ms', 'UTC')",
        "np.datetime_as_string(t, 'M', 'UTC')",
        "np.issubdtype(t.dtype, np.datetime64) and not np.issubdtype(s.dtype, np.number)",
        "t.dtype.kind + d.dtype.kind + s.dtype.kind + np.datetime_data(u.dtype)[0]",
        "t[1] = u; t[0, :2] = '2001-02-03'; t[[2], [2]] = 'NaT'; t",
        "d[d > 0] = 5; d += d; d",
        "np.array([['a', 'ü'], ['', 'a' * 4096]])",
        "np.full(3, 'a long string, repeated')",
        "s == 'pear'",
        "'fig' < s",
        "np.where(s == 'pear', 'fruit', s) + w",
        "np.isin(s, ['fig', 'plum'])",
        "np.searchsorted(w, 'c')",
        "np.arange(-2, 12).astype(str)",
        "np.array([' 12', '-3', '+4']).astype(np.int8)",
        "np.array(['1e3', 'nan', '-inf', '.5'], float)",
    ],
)
def test_programs(db, program):
    check(db, program)


def test_dates_compare_with_iso_strings(db):
    t, noon = EVERYTHING["t"], np.datetime64("2000-01-01T12")
    for program, expected in {
        "t < '2000-01-01T12'": t < noon,
        "'2000' == t": t == np.datetime64("2000"),
        "where(isnat(t), '2000-01-01T12', t)": np.where(np.isnat(t), noon, t),
        "isin(t, ['2020-02-29', '1970'])": np.isin(t, np.array(["2020-02-29", "1970"], "M8")),
        "searchsorted(u, ['2020-02', '2020-03'])": [1, 2],
        "digitize(t[1], u)": [1, 2, 0],
    }.items():
        assert_same(db.evaluate(program, EVERYTHING), expected, program)


@pytest.mark.parametrize("unit", UNITS)
def test_each_unit_is_printed_read_and_converted(db, unit):
    counts = np.r_[np.random.default_rng(0).integers(-(10**4), 10**4, 99), -(2**63), -1, 0]
    counts[:99] *= 10 ** max(UNITS.index(unit) - 3, 0)
    values = {"t": counts.view(f"M8[{unit}]"), "d": counts.view(f"m8[{unit}]")}
    for program in ["t.astype(str)", "t.astype(str).astype(t.dtype)"]:
        check(db, program, values)
    # NumPy finds no factor between units that are further apart.
    for other in UNITS[max(UNITS.index(unit) - 4, 0) :][:6]:
        check(db, f"t.astype('M8[{other}]')", values)
        check(db, f"d.astype('m8[{other}]')", values)


def test_the_fields_of_a_date_are_pythons(db):
    t = np.random.default_rng(0).integers(-6 * 10**10, 25 * 10**10, 3000).view("M8[s]")
    t[:3] = ["2000-12-31T23:59:59", "1900-03-01", "1969-12-31T23:59:59"]
    fields = "t.year, t.month, t.day, t.hour, t.minute, t.second, t.weekday, t.dayofyear"
    found = db.evaluate(f"stack([{fields}], 1)", {"t": t})
    assert found.tolist() == [list(one.timetuple()[:8]) for one in t.tolist()]


def test_casting_rules(db):
    dtypes = ["M8[D]", "M8[s]", "M8[Y]", "m8[Y]", "m8[M]", "m8[s]", "m8[D]", "int32", "float64"]
    rules = ["safe", "same_kind"]
    check(db, f"[np.can_cast(a, b, rule) for a in {dtypes} for b in {dtypes} for rule in {rules}]")


def test_totals_of_durations_are_exact_or_refused(db):
    values = {"d": np.array([2**62, 2**62 + 3, 2**62 + 4, -(2**62)], "m8[ns]")}
    assert db.evaluate("d[:3].mean()", values) == np.timedelta64(2**62 + 2, "ns")
    for program in ["d[:2].sum()", "d.cumsum()", "d + d", "d * 2", "d * 2.0"]:
        db.query(program, values).fails("type_error", "range")


def test_copyto_takes_a_string_as_a_value(db):
    check(db, "np.copyto(x, 'int8'); x", {"x": np.array(["one", "three"])})


def test_nat_and_nan_become_one_another(db):
    assert_array_equal(db.evaluate("d[0].astype(float)", EVERYTHING), [7, -7, np.nan])


@pytest.mark.parametrize("kind", SAMPLES)
def test_labels_of_groups(db, kind):
    labels = SAMPLES[kind]["x"].ravel()
    keys, inverse = np.unique(labels, return_inverse=True)
    found = db.query("list(groupby(arange(9.0), k, 'sum'))", {"k": labels}, format="npz").array()
    found_keys, sums = found.values()
    assert_same(found_keys, keys, "keys")
    assert_same(sums, np.bincount(inverse, np.arange(9.0)), "sums")


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[ns]"])
def test_groups_of_times(db, dtype):
    # Beyond what float64 holds exactly. The first column's last group has only NaT.
    x = (np.arange(12).reshape(6, 2) * 7 % 11 + 2**60).astype(dtype)
    x[[0, 5], 0] = "NaT"
    values = {"x": x, "k": np.array([0, 1, 0, 1, 0, 2])}
    for op in ["min", "max", "nanmin", "nanmax", *(["sum", "mean"] if dtype[0] == "m" else [])]:
        expected = numpys(f"np.stack([np.{op}(x[k == i], 0) for i in range(3)])", values)
        assert_same(db.evaluate(f"groupby(x, k, '{op}').values", values), expected, op)
        empty = np.array([0, 0] if op == "sum" else ["NaT"] * 2, dtype)
        assert_same(db.evaluate(f"scatter_reduce(x, k, '{op}', 4)[3]", values), empty, op)
    counts = db.evaluate("groupby(x, k, 'count').values", values)
    assert_same(counts, [[2, 3], [2, 2], [0, 1]], "count")
    db.query("groupby(x, k, 'var')", values).fails("type_error", "'min' or 'max'")


@pytest.mark.parametrize(
    "expression",
    [
        "w[1].upper() + w[0]",
        "[len(w[2]), w[2][1:], w[2][-1], 'br' in w[2], 'fig' in w, 'fi' in w, w[0] * 2]",
        "{name: k for k, name in enumerate(w)}[w[1]]",
        "[', '.join(w), '-'.join([w[0], w[1]]), f'{w[1]:>5}|{w[0]}', str(w[0]), w[1].item()]",
        "[w.tolist(), sorted(s[2]), isinstance(w[0], str), 'a fig'.endswith(w[1])]",
        "[w[0] == 5, w[0] != 5, w[1] in [1, 'fig']]",
        "[int(np.array(['12'])[0]), float(np.array(['1.5'])[0]), 1 if w[0] == 'b' else 0]",
        "[str(t[0, 0]), f'{u[0]}', str(d[0, 0]), str(t), str(d), str(s), str(u)]",
    ],
)
def test_elements_serve_as_python_values(db, expression):
    assert db.query(expression, EVERYTHING).json() == numpys(expression, EVERYTHING)


def test_an_element_names_a_stored_tensor(db):
    db.put("fig", [5])
    assert db.query("[load(w[1])[0], db[w[1]][0], w[0] in db]", EVERYTHING).json() == [5, 5, False]


def test_a_local_widens(db):
    program = "w[0] = 'x' * 40; w[[1]] = ['y' * 100]; w[w == 'zebra'] = 'z' * 300; w += '!'; w"
    assert db.evaluate(program, EVERYTHING).tolist() == [
        "x" * 40 + "!",
        "y" * 100 + "!",
        "z" * 300 + "!",
    ]
    assert db.query("w.dtype == s.dtype == 'string'", EVERYTHING).json() is True


def test_a_stored_tensor_wins_over_the_new_names(db):
    names = ["year", "day", "string", "str", "datetime64", "isnat"]
    for name in names:
        db.put(name, [1])
    assert db.evaluate(" + ".join(names)).tolist() == [len(names)]
    assert db.query("str(np.datetime64('2020-03-01').day)").json() == "1"


def test_summaries(db):
    store(db, EVERYTHING)
    assert db.query("[summary(t), summary(e), summary(w), summary(w[:0])]").json() == [
        "Tensor[3, 3] datetime64[D] n=9 x∈[1600-03-01, 2100-12-31] NaT! [['2020-02-29', "
        "'1969-12-31', 'NaT'], ['2000-01-01', '2020-02-29', '1600-03-01'], ['1970-01-01', "
        "'2100-12-31', '1999-07-04']]",
        "Tensor[3] timedelta64[ms] x∈[-1500 milliseconds, 7000 milliseconds] [-1500, 2000, 7000]",
        "Tensor[3] string ['b', 'fig', 'zebra']",
        "Tensor[0] string empty",
    ]
    found = db.query("[summary(x, format='json') for x in (t, d, s)]").json()
    assert [[one[key] for key in ("count", "nan", "min", "max")] for one in found] == [
        [8, 1, "1600-03-01", "2100-12-31"],
        [8, 1, -7, 86_401],
        [9, 0, None, None],
    ]


@pytest.mark.parametrize(
    ("program", "code", "words"),
    [
        ("t + t", "type_error", "add is not defined for datetime64[D] and datetime64[D]"),
        ("t > 5", "type_error", "datetime64[D] and int64"),
        ("t.mean()", "type_error", "mean is not defined for datetime64[D]"),
        ("s @ s", "type_error", "string"),
        ("d.var()", "type_error", "timedelta64[s]"),
        ("t + timedelta64(1, 'M')", "type_error", "no fixed length"),
        ("t.astype('M8[ns]')", "type_error", "1600-03-01 is out of the range of datetime64[ns]"),
        ("t.astype('datetime64[5m]')", "type_error", "multiples"),
        ("t < '31/12/2020'", "type_error", "ISO 8601"),
        ("datetime64('2021-02-29')", "type_error", "ISO 8601"),
        ("datetime64('20200131')", "type_error", "ISO 8601"),
        ("datetime64(5)", "type_error", "unit"),
        ("timedelta64(1.5, 'h')", "type_error", "whole"),
        ("t.year", "type_error", "isnat"),
        ("datetime64(2**63 - 1, 'Y').year", "type_error", "64 bits"),
        ("add(t, 1, dtype=float)", "type_error", "cannot be cast"),
        ("d.year", "type_error", "expected datetime64"),
        ("t.as_sparse()", "type_error", "dense"),
        ("Sparse.zeros([2], 'string')", "type_error", "dense"),
        ("arange(3)[d[0, 0]]", "index_error", "timedelta64[s]"),
        ("zeros(d[0, 0])", "type_error", "integer"),
        ("array(['a', 1])", "type_error", "both string and int64"),
        ("w.astype(int)", "type_error", '"b"'),
        ("array(['300']).astype(int8)", "type_error", "range"),
        ("array(['é' * 2049])", "too_large", "4096"),
        ("array(['a' * 4096]) + 'b'", "too_large", "4096"),
    ],
)
def test_refusals(db, program, code, words):
    db.query(program, EVERYTHING).fails(code, words)


def test_they_have_summaries_but_no_pictures(db):
    store(db, EVERYTHING)
    for name in "tds":
        db.request("GET", f"/v1/tensors/{name}.png").fails("type_error")
        assert db.request("GET", f"/v1/tensors/{name}/summary").status == 200


@pytest.mark.full
def test_wide_strings_are_moved_in_little_memory(serve):
    server = serve("--memory", "64MiB")
    server.query(
        "save('a', arange(250_000).reshape(500, 500).astype(str)); a[0, 0] = 'x' * 2000"
    ).ok()
    server.query("save('b', where(a < '5', a.T, a[::-1])); save('c', sort(a, 0))").ok()
    a = np.arange(250_000).reshape(500, 500).astype(str).astype(object)
    a[0, 0] = "x" * 2000
    for name, expected in {"b": np.where(a < "5", a.T, a[::-1]), "c": np.sort(a, 0)}.items():
        assert (
            server.query(f"{name}[::-37, ::41].tolist()").json() == expected[::-37, ::41].tolist()
        )
    server.assert_peak_under(128 << 20)


def test_a_sort_of_strings_spills(serve):
    server = serve("--memory", "256MiB")
    numbers = np.random.default_rng(0).integers(0, 80_000, 240_000)
    words = np.char.add("a long shared beginning ", numbers.astype("U5"))
    server.put("words", words)
    # One long string makes 240 MiB of them.
    server.query("words[7] = 'a' * 1000").ok()
    words = words.astype(object)
    words[7] = "a" * 1000

    before = server.metrics()["eindb_disk_spilled_bytes_total"]
    assert_array_equal(server.evaluate("argsort(words)"), np.argsort(words, stable=True))
    assert server.metrics()["eindb_disk_spilled_bytes_total"] > before
    keys, inverse = np.unique(words, return_inverse=True)
    assert server.evaluate("unique(words)[::500]").tolist() == keys[::500].tolist()
    assert_array_equal(server.evaluate("searchsorted(unique(words), words)"), inverse)
    server.assert_peak_under(400 << 20)
