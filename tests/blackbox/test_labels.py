"""Programs know the names, coordinates and attrs of tensors, and never wrong ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.harness import tensor_path

VALUES = np.random.default_rng(0).normal(size=(4, 4, 4))
# Of one length, so that a label on the wrong axis would still fit.
COORDINATES = {"t": [0, 1, 2, 3], "y": [10, 11, 12, 13], "z": [20, 21, 22, 23]}
T, Y, Z = COORDINATES.values()


@pytest.fixture
def lab(db):
    saves = [f"save('lab/{name}', {values}, dims='{name}')" for name, values in COORDINATES.items()]
    saves.append("save('lab/x', x, dims=('t', 'y', 'z'), attrs={'units': 'K', 'range': [0, 1.5]})")
    db.query("\n".join(saves), {"x": VALUES}).ok()
    return db


def run(db, program, **options):
    return db.query(f"x = db['lab/x']\n{program}", **options)


def labels(db, expression):
    """Each axis's name, with a dot for none, and the coordinates."""
    *steps, last = expression.split("; ")
    report = "[r.dims, r.ndim, {name: c.tolist() for name, c in r.coords.items()}]"
    dims, rank, coordinates = run(db, "\n".join([*steps, f"r = {last}", report])).json()
    return "".join(name or "." for name in dims or [None] * rank), coordinates


ALL = {"t": T, "y": Y, "z": Z}
SURVIVING = [
    *[
        (expression, "tyz", ALL)
        for expression in [
            *["x", "-x", "x * 2 + x", "x > 0", "exp(x)", "where(x > 0, x, 0)", "float32(x)"],
            *["x.astype(int8)", "x.copy()", "x.cumsum('y')", "softmax(x, 'z')", "zeros_like(x)"],
            *["x - x.mean('t')", "x - x.mean('y', keepdims=True)", "x + ones((4, 4, 4))"],
            *["rolling(x, 2, 'sum', 't')", "gradient(x, axis='y')", "as_sparse(x)", "modf(x)[1]"],
            *["add(x, 1, where=x > 0, out=x.copy())", "x += 1; x", "x[0] = 1; x", "x.fill(0); x"],
            *["(lambda v: [v])(x)[0]", "x[::-1][::-1] + x", "x[[0, 1, 2, 3]] + x"],
            *["concatenate([x[:1], x[1:]], 't')", "np.add.accumulate(x, 'y')"],
        ]
    ],
    ("x.sum('t')", "yz", {"y": Y, "z": Z}),
    ("x.max(('z', 't'))", "y", {"y": Y}),
    ("x.mean(dim='y')", "tz", {"t": T, "z": Z}),
    ("x.sum(['t', 1], where=x > 0)", "z", {"z": Z}),
    ("np.add.reduce(x, 'y')", "tz", {"t": T, "z": Z}),
    ("x.std('y', keepdims=True)", "tyz", {"t": T, "z": Z}),
    ("quantile(x, [0.1, 0.2, 0.3, 0.4], 't')", ".yz", {"y": Y, "z": Z}),
    ("trapezoid(x)", "ty", {"t": T, "y": Y}),
    ("x.sum()", "", {}),
    ("x[1]", "yz", {"t": 1, "y": Y, "z": Z}),
    ("[row for row in x][2].sum('y')", "z", {"t": 2, "z": Z}),
    ("x[1:, None, ::-2, -1]", "t.y", {"t": T[1:], "y": Y[::-2], "z": 23}),
    ("x[:, [3, 0]]", "tyz", {**ALL, "y": [13, 10]}),
    ("x[0, :, [3, 0, 1, 1]]", "zy", {"t": 0, "y": Y, "z": [23, 20, 21, 21]}),
    ("x[x.coords['t'] > 1]", "tyz", {**ALL, "t": [2, 3]}),
    ("x[argsort(-x.coords['t'])]", "tyz", {**ALL, "t": T[::-1]}),
    ("x[:, [0, 1, 2, 3], [0, 1, 2, 3]]", "t.", {"t": T}),
    ("x[x[..., 0] < 99]", ".z", {"z": Z}),
    ("x[0, 0][x.coords['t'][::-1]]", "t", {"t": T[::-1], "y": 10}),
    ("x.take([2, 1], 'z')", "tyz", {**ALL, "z": [22, 21]}),
    ("x.take([5], 'z', mode='wrap')", "tyz", {"t": T, "y": Y}),
    ("compress(x.coords['z'] > 21, x, 'z')", "tyz", {**ALL, "z": [22, 23]}),
    ("x.T", "zyt", ALL),
    ("x.transpose('y', 'z', 't')", "yzt", ALL),
    ("moveaxis(x, 't', -1)", "yzt", ALL),
    ("swapaxes(x, 't', 'y')", "ytz", ALL),
    ("flip(x, 'y')", "tyz", {**ALL, "y": Y[::-1]}),
    ("rot90(x, 1, ('t', 'y'))", "ytz", {**ALL, "y": Y[::-1]}),
    ("np.split(x, 2, 'z')[1]", "tyz", {**ALL, "z": Z[2:]}),
    ("x[:1].squeeze('t')", "yz", {**ALL, "t": 0}),
    ("x.expand_dims('m')", "mtyz", ALL),
    ("stack([x, 2 * x], 'm')", "mtyz", ALL),
    ("stack([x, x], 1)", "t.yz", ALL),
    ("concatenate([x[2:], x[:1]])", "tyz", {**ALL, "t": [2, 3, 0]}),
    ("diff(x, axis='t')", "tyz", {**ALL, "t": T[1:]}),
    ("x[0] @ x[:, 0].T", "yt", {"t": T, "y": Y}),
    ("x @ ones(4)", "ty", {"t": T, "y": Y}),
    ("einsum('ijk,k->ji', x, ones(4))", "yt", {"t": T, "y": Y}),
    # A name stays where a coordinate would be wrong.
    *[
        (expression, "tyz", {"y": Y, "z": Z})
        for expression in [
            *["sort(x, 't')", "roll(x, 1, 't')", "x[1:] - x[:-1]", "x[::-1] + x + x"],
            *["pad(x, [(1, 0), (0, 0), (0, 0)])", "repeat(x, 2, 't')", "topk(x, 4, 't')[0]"],
            *["concatenate([x, ones((1, 4, 4))])", "shuffle(x); x", "x[2:] + x[1:-1] + x[:-2]"],
        ]
    ],
    # And these would be wrong names.
    ("x + x.T", ".y.", {"y": Y}),
    ("x - x.mean('z')", "t..", {"t": T}),
    ("x[:1] + ones((4, 4, 4))", ".yz", {"y": Y, "z": Z}),
    ("v = x.sum((1, 2)); v[:, None] * v", "..", {}),
    ("fft(x, axis='t')", ".yz", {"y": Y, "z": Z}),
    ("groupby(x, [3, 2, 1, 0], 'sum', 'y').values", "t.z", {"t": T, "z": Z}),
    ("x.reshape(4, 16)", "..", {}),
    ("inv(x)", "...", {}),
    ("where(x[0, 0] < 99)[0]", ".", {}),
    ("unique(x.sum((1, 2)))", ".", {}),
]


@pytest.mark.parametrize(("expression", "dims", "coordinates"), SURVIVING)
def test_what_survives(lab, expression, dims, coordinates):
    assert labels(lab, expression) == (dims, coordinates)


@pytest.mark.parametrize(
    "call",
    [
        *[f"{name}(x, axis=Y)" for name in ["argmax", "median", "nanstd", "ptp", "sort", "cumsum"]],
        *["trace(x, 0, T, Z)", "diagonal(x, axis1=Z, axis2=T)", "average(x, Y, arange(4))"],
        *[
            "tensordot(x, x.T, ([T, Y], [2, Y]))",
            "apply_along_axis(cumsum, Y, x)",
            "delete(x, 1, Z)",
        ],
        *[
            "sliding_window_view(x, (2, 3), (Z, T))",
            "fftn(x, axes=(T, Y)).real",
            "insert(x, 1, 0, Y)",
        ],
        *["np.linalg.norm(x, axis=Y)", "np.maximum.reduceat(x, [0, 2], Z)", "append(x, x, Y)"],
    ],
)
def test_a_name_means_its_position(lab, call):
    call = f"np.{call}" if call.startswith("append") else call
    by_name = lab.evaluate(f"x = db['lab/x']; T, Y, Z = 'tyz'; {call}")
    assert_array_equal(by_name, lab.evaluate(f"T, Y, Z = 0, 1, 2; {call}", {"x": VALUES}))


def test_the_line_that_a_scientist_types(db):
    time = pd.date_range("2006-12-01", "2008-01-31")
    values = np.random.default_rng(1).normal(size=(len(time), 3, 2)).astype(np.float32)
    db.put("sst/time", time.to_numpy("datetime64[ns]"))
    db.put("sst/lat", np.array([50.5, 44.5, 30], np.float32))
    db.query("save('sst/t', t, dims=['time', 'lat', 'lon'])", {"t": values}).ok()
    line = 'db["sst/t"].sel(time=slice("2007-01","2007-12"))'
    line += '.sel(lat=45, method="nearest").mean("time")'
    assert_allclose(db.evaluate(line), values[time.year == 2007, 1].mean(0), atol=1e-6)
    db.query("sst/t").fails("not_found", 'db["sst/')


def test_errors_say_what_there_is_or_what_happened(lab):
    run(lab, "x.sum('time')").fails("index_error", "sum", "'time'", "'t', 'y', 'z'")
    run(lab, "x.flatten().sum('t')").fails("type_error", "no axis", "has a name")
    run(lab, "sort(x, 't').sel(t=1)").fails("index_error", "'t'", "lost", "sort")
    run(lab, "(x[1:] - x[:-1]).sel(t=1)").fails("index_error", "'t'", "differ")
    run(lab, "x.sum('t', keepdims=True).coords['t']").fails("index_error", "reduced")
    run(lab, "stack([x, x], 't')").fails("bad_request", "already")
    run(lab, "save('x', x); db['x'].sel(t=1)").fails("index_error", "no vector named 't'")
    run(lab, "save('lab/w', x[1:]); db['lab/w'].sel(t=1)").fails("index_error", "'lab/t'", "3 el")
    run(lab, "save('w', x, dims=['t', 't', 'z']); db['w'].sum('t')").fails("index_error", "2 axes")


def test_a_long_loop_keeps_a_coordinate_or_drops_it(lab):
    assert labels(lab, "s = x; for i in range(1000): s = (s + x[:])[::-1][::-1]; s")[1] == ALL
    loop = "for i in range(5000): x = x[[1, 2, 3, 0]]\nx.coords['t']"
    run(lab, loop).fails("index_error", "more than 256")


def test_attrs_go_with_the_stored_elements(lab):
    attrs = {"units": "K", "range": [0, 1.5]}
    assert lab.info("lab/x")["attrs"] == attrs
    found = run(lab, "[v.attrs for v in (x, x.sel(t=[1]).T, x * x, x.sum(0), ones(2))]").json()
    assert found == [attrs, attrs, {}, {}, {}]
    lab.put("table", "a,b\n1,2\n")
    found = lab.query("[table.attrs, table[:, ::-1].attrs, table.dims]").json()
    assert found == [{"columns": ["a", "b"]}, {}, None]


def test_save_stores_the_names(lab):
    def saved(arguments):
        info = run(lab, f"save('w', {arguments})").json()
        assert info == {**lab.info("w"), "commit": info["commit"], "stored_bytes": None}
        return info["dims"], info["attrs"]

    assert saved("x.sum('y')") == (["t", "z"], {})
    assert saved("ones((2, 2)), attrs={'n': x.ndim, 'm': x.max() > 0}") == (
        ["t", "z"],
        {"n": 3, "m": True},
    )
    assert saved("x[:, :, 0] @ ones((4, 2)), attrs={'m': None}") == (["t", "z"], {"n": 3})
    assert saved("ones((2, 4)) @ x[:, :, 0]")[0] is None
    assert saved("x[0], dims=['a', 'b']")[0] == ["a", "b"]
    assert saved("x[0], dims=[]")[0] is None
    assert run(lab, "db['w'] = x[0].T; db['w'].dims").json() == ["z", "y"]
    run(lab, "save('w', x, dims=['a'])").fails("bad_request", "1 names", "3 axes")
    run(lab, "save('w', x, attrs={'a': nan})").fails("type_error", "JSON")
    run(lab, "save('w', x, attrs=[1])").fails("type_error", "dict")


@pytest.mark.parametrize(
    ("program", "is_warned"),
    [
        ("save('lab/w', x[::-1])", True),
        ("db['lab/x'] = x.sel(t=[1, 0, 2, 3])", True),
        ("save('lab/w', sort(x, 't'), dims=x.dims)", True),
        ("save('lab/w', x[::-1]); save('lab/t', x.coords['t'][::-1])", False),
        ("save('lab/t', x.coords['t'][::-1]); save('lab/w', x[::-1])", False),
        ("save('lab/w', x[::-1]); save('lab/w', x + 1)", False),
        ("save('lab/w', x[::-1]); drop('lab/w')", False),
        ("save('lab/w', x[::-1], dims=['a', 'y', 'z'])", False),
        ("save('lab/w', x[[0, 1, 2, 3]].T)", False),
        ("save('lab/w', x[1:])", False),
        ("save('other/w', x[::-1])", False),
    ],
)
def test_saving_beside_another_coordinate_is_warned_of(lab, program, is_warned):
    run(lab, program, explain=True).ok()
    warnings = run(lab, program).ok().headers.get_all("Eindb-Warning", [])
    assert ["'lab/t'" in warning for warning in warnings] == [True] * is_warned


def test_coordinates_that_cannot_be_compared_differ(lab):
    lab.query("save('b/t', ['p', 'q', 'r', 's']); save('b/v', ones(4), dims='t')").ok()
    assert labels(lab, "x.T + db['b/v']") == ("zyt", {"y": Y, "z": Z})


def test_labels_are_not_rounded_or_wrapped_to_the_coordinate(lab):
    lab.put("lab/t", np.arange("2020-01-01", "2020-01-05", dtype="M8[D]"))
    late = "t=array(['2020-01-02T13'])"
    run(lab, f"x.sel({late})").fails("index_error", "2020-01-02T13")
    assert labels(lab, f"x.sel({late}, method='nearest')")[1]["t"] == ["2020-01-03"]
    lab.put("lab/t", np.int8([-100, 100, 101, 102]))
    assert labels(lab, "x.sel(t=int8(90), method='nearest')")[1]["t"] == 100
    run(lab, "x.sel(t=int8(90), method='ffill', tolerance=5)").fails("index_error", "90")
    run(lab, "x.isel(t=True)").fails("index_error", "mask")


def test_coordinates_are_as_they_were_when_the_tensor_was_read(lab):
    both = "[x.coords['t'].tolist(), db['lab/x'].coords['t'].tolist()]"
    assert run(lab, f"db['lab/t'][0] = -1\n{both}").json() == [T, [-1, 1, 2, 3]]
    assert run(lab, f"save('lab/t', {Z})\n{both}").json() == [[-1, 1, 2, 3], Z]

    context = lab.request("POST", "/v1/contexts").json()["id"]
    run(lab, "None", context=context).ok()
    lab.put("lab/t", Y)
    assert lab.query(both, context=context).json() == [Z, Y]
    lab.request("DELETE", f"/v1/contexts/{context}").ok()

    assert run(lab, "drop('lab/t'); x.coords['t'].tolist()").json() == Y


def test_the_past_has_its_own_names_and_coordinates(db):
    db.query("save('t', [1, 2], 'block'); save('x', [5, 6], 'block', dims='t')").ok()
    commit = db.info("x")["commit"]
    db.query("append('t', 3); append('x', 7); t[0] = 0").ok()
    db.request("PATCH", tensor_path("x", "/info"), {"dims": ["u"]}).ok()
    for when in ["version=1", f"commit={commit}"]:
        assert db.query(f"load('x', {when}).sel(t=1).item()").json() == 5


def test_a_coordinate_is_not_touched_until_it_is_needed(lab):
    transaction = lab.begin()
    run(lab, "save('mean', x[1:].mean('t'))", txn=transaction).ok()
    lab.put("lab/t", [1.5])
    lab.request("POST", f"/v1/transactions/{transaction}/commit").ok()


def test_a_local_may_have_the_name_of_a_coordinate(db):
    db.query("save('t', [1, 2]); save('x', [5, 6], dims='t')").ok()
    assert db.query("t = x.coords['t'] * 2; t.tolist()").json() == [2, 4]


def test_gradients_pass_through_names(lab):
    found = lab.evaluate("x = db['lab/x']; grad(x.sel(t=[1, 1], y=12).copy().sum(('t', 'z')), x)")
    expected = np.zeros((4, 4, 4))
    expected[1, 2] = 2
    assert_array_equal(found, expected)
