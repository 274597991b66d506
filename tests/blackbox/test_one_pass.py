"""Groups and rolling windows, spelled as xarray spells them, take one pass over tiles."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

MEBIBYTE = 2**20
RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 9, 14))
X[RNG.random(X.shape) < 0.1] = np.nan
X[:, 2, 3] = np.nan
X[7, 0, 0], X[9, 0, 1], X[10, 0, 1] = np.inf, np.inf, -np.inf
TENSORS = {
    "x": X,
    "f": X.astype(np.float32),
    "n": RNG.integers(-(2**31), 2**31, X.shape, dtype=np.int32),
    "big": RNG.integers(2**55, size=X.shape),
    "w": RNG.random((9, 1)),
}
GROUPS = {
    "cyclic": "[list(range(i, 40, 6)) for i in range(6)]",
    "runs": "[slice(0, 1), slice(1, 13), slice(13, 30), slice(30, 40)]",
    "ragged": "[[39, 2, 5], slice(20, 10, -3), [7], [5, 6], [0, 9, 18]]",
}


@pytest.fixture(params=["rows", "4,4,8"])
def stored(db, request):
    for name, values in TENSORS.items():
        db.put(name, values, chunks=request.param if values.ndim == 3 else None)
    return db


def check(db, program, rule, applies=True):
    scope = {"np": np, "windows": np.lib.stride_tricks.sliding_window_view, **TENSORS}
    with warnings.catch_warnings(action="ignore"):
        expected = eval(program, scope)
    # `pad` computes its widths, at which an explanation would stop.
    context = db.request("POST", "/v1/contexts").json()["id"]
    db.query(f"windows = np.sliding_window_view; result = {program}", context=context).ok()
    plan = db.query("result", context=context, explain=True).json()["plan"]
    found = db.evaluate("result", context=context)
    db.request("DELETE", f"/v1/contexts/{context}").ok()
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), program
    if expected.dtype.kind == "f":
        tolerance = 1000 * np.finfo(expected.dtype).eps
        assert_allclose(found, expected, rtol=tolerance, atol=tolerance, err_msg=program)
    else:
        assert_array_equal(found, expected, program)
    assert any(f"rule '{rule}' applied" in step for step in plan) == applies, (program, plan)


REDUCTIONS = [
    nan + name for nan in ("", "nan") for name in ("sum", "mean", "min", "max", "var", "std")
]


@pytest.mark.parametrize("groups", GROUPS)
def test_a_stack_of_reductions_is_one_scatter(stored, groups):
    parts = [
        *[f"np.{name}({x}[g], 0)" for name in [*REDUCTIONS, "prod"] for x in "xf"],
        *[f"np.{name}(x[g], 0, ddof={ddof})" for name in ["std", "nanvar"] for ddof in [1, 2]],
        *[f"np.{name}(x[g], (0, 2))" for name in ["sum", "mean", "max", "nanmean", "nansum"]],
        *["big[g].sum(0)", "big[g].max(0)", "n[g].mean(0)", "(f[g] > 0).any(0)", "n[g].all(0)"],
        "np.logical_not(np.isnan(f[g])).sum(0)",
        "(lambda s: np.where(np.isnan(s), np.zeros_like(s), s).sum(0))(f[g])",
        "(x[g] * w + f[g]).sum(0) / w",
        "x[g, 1:, ::-2].mean(0).T",
        "x.T[:, :, g].sum(-1)",
        "x[:, 0, 5][g].max()",
    ]
    for number, part in enumerate(parts):
        program = f"np.stack([{part} for g in {GROUPS[groups]}], {-(number % 2)})"
        check(stored, program, "group in one pass")


def test_concatenated_groups_and_parts_of_the_result(stored):
    means = f"np.concatenate([x[g].mean(0, keepdims=True) for g in {GROUPS['cyclic']}])"
    days = "np.stack([np.nanmean(x[i::20], 0) for i in range(20)])"
    for program in [means, f"{means}[1::2, 3:, 5]", f"{days}[3]", f"{days}[3:5, ::2]"]:
        check(stored, program, "group in one pass")
    check(stored, f"x - {days}[np.arange(40) % 20]", "group in one pass")
    check(stored, f"(x - {days}[np.arange(40) % 20])[5:30:7, 4, 2:]", "group in one pass")


@pytest.mark.parametrize(
    "parts",
    [
        "x[:9].sum(0), x[9:].mean(0)",
        "x[:9].sum(0), f[9:].astype(float).sum(0)",
        "x[:9, :4].sum(0), x[9:, 4:8].sum(0)",
        "(x[:9] * 2).sum(0), (x[9:] * 3).sum(0)",
        "x[:9].sum(0) + 1, x[9:].sum(0) - 1",
        "x[:9].var(0), x[9:].var(0, ddof=1)",
        "x[:9].sum(0), x[9:9].sum(0)",
        "np.median(x[:9], 0), np.median(x[9:], 0)",
        "*[x[:i].sum(0) for i in range(1, 40)]",
    ],
)
def test_parts_that_are_not_alike_are_left_alone(stored, parts):
    check(stored, f"np.stack([{parts}])", "group in one pass", applies=False)


def test_a_reduction_of_padded_windows_rolls(stored):
    def padded(x, value, widths=(4, 0), axis=0):
        all_widths = [widths if one == axis else (0, 0) for one in range(3)]
        return f"windows(np.pad({x}, {all_widths}, constant_values={value}), 5, {axis})"

    for program in [
        *[f"np.{name}({padded(x, 'np.nan')}, -1)" for name in REDUCTIONS for x in "xf"],
        *[f"np.{name}({padded('x', 1.5, (2, 2), 2)}, -1)" for name in ["sum", "min", "var"]],
        *[f"np.{name}({padded('x', 'np.nan')}, -1, ddof=2)" for name in ["nanvar", "std"]],
        f"{padded('x', '-np.inf', (1, 2), 1)}.max(-1, keepdims=True)[::3, 2:]",
        f"{padded('~np.isnan(x)', False)}.sum(-1)",
        f"{padded('x > 0', False)}.any(-1)",
        f"{padded('n', 7, (0, 4))}.sum(-1)",
        "windows(x, 16, 0).mean(-1)",
        "windows(x, 40, 0).max(-1)",
        "windows(np.pad(x, 20, 'edge'), 16, 0).sum(-1)",
        "windows(np.pad(x, 20), 16, 2).sum(-1)",
        "windows(np.pad(x[0, 0], (30, 9), constant_values=2), 40).sum(-1)",
        "windows(np.pad(x[0, 0], (3, 9), constant_values=(1, 2)), 16).sum(-1)",
        "windows(np.pad(x, [(0, 0), (2, 0), (1, 1)]), (3, 3), (1, 2)).sum((-2, -1))",
    ]:
        nansum_of_few = "nansum" in program
        check(stored, program, "roll in one pass", applies=not nansum_of_few)
    for program in [
        f"{padded('big', 0)}.sum(-1)",
        f"{padded('x', 0)}.sum(0)",
        f"({padded('x', 0)} * np.arange(5)).sum(-1)",
        "windows(x, (4, 4), (0, 1)).var((-2, -1))",
    ]:
        check(stored, program, "roll in one pass", applies=False)


def test_gradients_see_the_program_as_it_was_written(db):
    x = RNG.normal(size=(6, 2, 2))
    program = "grad(stack([x[g].mean(0) for g in ([0, 2, 4], [1, 5])]).sum(), x)"
    assert_allclose(db.evaluate(program, {"x": x})[:, 1, 0], [1 / 3, 1 / 2, 1 / 3, 0, 1 / 3, 1 / 2])


def cube(shape):
    """A cube whose elements can be worked out one by one, and that hardly compresses."""
    return f"sin(arange({np.prod(shape)}).reshape({shape}) * 0.7).astype(float32)"


def columns_of_cube(shape, lat, lon):
    numbers = np.ravel_multi_index((np.arange(shape[0])[:, None], lat, lon), shape)
    return np.sin(numbers * 0.7).astype(np.float32)


def traffic_of(server, program, **options):
    """What was read from files and written to them, from a cold cache."""
    server.restart()
    before = server.file_traffic()
    server.query(program, **options).ok()
    after = server.file_traffic()
    return after.read - before.read, after.written - before.written


def check_anomaly(server, shape, year, chunks):
    """The cube is read twice, and the climatology goes once through a spill."""
    size = 4 * np.prod(shape)
    program = f"""
means = stack([nanmean(x[list(range(day, len(x), {year})), ...], axis=0) for day in range({year})])
save("anomaly", x - means[arange(len(x)) % {year}], chunks={chunks!r})"""
    read, written = traffic_of(server, program)
    spilled = server.metrics()["eindb_disk_spilled_bytes_total"]
    assert spilled < 1.3 * size * year / shape[0]
    assert written < 1.1 * size + spilled
    # Each day of each year also reads its mean back from the spill.
    assert read < 3.5 * size

    lat, lon = RNG.integers(shape[1], size=9), RNG.integers(shape[2], size=9)
    years = columns_of_cube(shape, lat, lon).reshape(-1, year, 9)
    found = server.evaluate(
        f"stack([anomaly[:, i, j] for i, j in zip({lat.tolist()}, {lon.tolist()})], 1)"
    )
    assert_allclose(found, (years - years.mean(0)).reshape(-1, 9), atol=1e-5)


SHAPE = (360, 128, 256)
SIZE = 4 * np.prod(SHAPE)


@pytest.fixture
def tiled(serve):
    """A cube of three times the memory, whose climatology does not fit in the working half."""
    server = serve("--memory", "16MiB", "--block-size", "16KiB", "--threads", "2")
    server.query(f"save('x', {cube(SHAPE)}, chunks='auto', compression='none')").ok()
    return server


def test_an_anomaly_is_stored_in_two_passes(tiled):
    for chunks in ["auto", "rows"]:
        check_anomaly(tiled, SHAPE, 90, chunks)


def test_tiles_are_read_about_once(tiled):
    windows = "sliding_window_view(pad(x, [(4, 0), (0, 0), (0, 0)]), 5, 0)"
    for program, share in [
        # Runs and windows that cross from one layer of tiles to the next share those layers.
        ("stack([nanmax(x[i : i + 5], 0) for i in range(0, 360, 5)])", 1.5),
        (f"{windows}.sum(-1).max()", 1.5),
        ("stack([x[list(range(i, 360, 12))].std(0) for i in range(12)])", 1.2),
        (f"n = {windows}.sum(-1); where(n > 0, n, 0).max()", 1.5),
        ("x[arange(360) % 3 == 0].sum()", 1.5),
        ("x[[5, 200]].sum()", 0.1),
        ("x[:, :, [5, 200, 6]].sum()", 0.3),
        ("x[permutation(360)][:, :9, :9].sum()", 0.1),
        # Once from its tiles, and once from a spill of single slices.
        ("x[permutation(360)].sum()", 2.5),
    ]:
        read, _ = traffic_of(tiled, program, discard=True)
        assert read < share * SIZE, program


@pytest.mark.full
@pytest.mark.parametrize("chunks", ["auto", "rows"])
def test_the_anomaly_of_two_gibibytes_in_little_memory(serve, chunks):
    shape = (2190, 360, 720)
    server = serve("--memory", "256MiB", "--threads", "2")
    server.query(f"save('x', {cube(shape)}, chunks='auto')").ok()
    check_anomaly(server, shape, 365, chunks)
    server.assert_peak_under(512 * MEBIBYTE)
