"""The keywords, odd arguments and refusals of the library's functions, against NumPy."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.oracle import DTYPES, assert_like_numpy, assert_same, check

RANDOM = np.random.default_rng(3)
VALUES = {
    "m": RANDOM.normal(size=(4, 5)),
    "cube": RANDOM.integers(-9, 9, (2, 3, 4)).astype(np.int16),
    "v": RANDOM.normal(size=9),
    "t": np.array([0, 0.5, 2, 2.25, 3, 4, 6, 6.5, 9]),
    "k": np.array([0, 0, 3, 1, 0, 3, 2, 0]),
    "gaps": np.array([[1, np.nan, 3, 8], [np.nan] * 4, [2, 2, np.nan, -1], [4, 3, 2, 1]]),
    "many": RANDOM.gamma(2, size=300),
}

METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf weibull
    closest_observation interpolated_inverted_cdf hazen median_unbiased normal_unbiased"""
RULES = "auto doane fd rice scott sqrt stone sturges"
PAD_MODES = "constant edge linear_ramp maximum mean median minimum reflect symmetric wrap"

CALLS = {
    "padding": [
        *(
            f"np.pad({x}, {widths}, '{mode}')"
            for mode in PAD_MODES.split()
            for x, widths in [("m", "((1, 11), (14, 0))"), ("cube", "(2, 1)"), ("v[:1]", "3")]
        ),
        *(
            f"np.pad({x}, (13, 17), '{mode}', reflect_type='odd')"
            for mode in ["reflect", "symmetric"]
            for x in ["m", "k", "v[:2]", "v[:1]"]
        ),
        """np.pad(m, 2, constant_values=((1, 2), (3, 4))); np.pad(k, 1, constant_values=2.7)
        np.pad(m, 2, 'linear_ramp', end_values=(5, -1)); np.pad(cube, 1, 'mean', stat_length=2)
        np.pad(m, 1, 'maximum', stat_length=((1, 2), (9, 3))); np.pad(m, {1: 2, -2: (0, 1)})
        np.pad(m, [[1], [2]]); np.pad(m[:0], 1); np.pad(m[:0], {1: 2}, 'edge'); np.pad(m[0, 0], 1)
        np.pad(m, 1, 'empty')[1:-1, 1:-1]; np.pad(m[:0], 1, 'edge'); np.pad(m, -1); np.pad(m, 1.5)
        np.pad(m, 1, 'mirror'); np.pad(m, 1, 'edge', stat_length=1); np.pad(m, [1, 2, 3])
        np.pad(m, 1, 'minimum', stat_length=0); np.pad(k, 1, constant_values=nan)""",
    ],
    "joining": [
        """np.insert(m, 1, v[:4], 1); np.insert(m, [1], m[:, :2], 1); np.insert(v, 2, [7, 8])
        np.insert(m, [3, 0, 3], m[:3], 0); np.insert(k, [8, -8], [1.5, 2.5]); np.insert(v, [], 1)
        np.insert(v, slice(1, 6, 2), 0); np.insert(k, k > 2, 9); np.insert(cube, 1, cube[0], 0)
        np.insert(v, 10, 0); np.insert(v, [1, 10], 0); np.insert(v, [[1]], 0); np.insert(v, 1.5, 0)
        np.insert(m, 1, v, 0); np.delete(v, slice(None, None, -2)); np.delete(m, v[:5] > 0, 1)
        np.delete(v, []); np.delete(v, [1, 1, -1]); np.delete(v, 9); np.delete(v, [0, 9])
        np.delete(v, [True]); np.delete(v, 1.0); np.block([1, v, 2]); np.block([[m], [v[:5]]])
        np.block([[[1]], [[2]]]); np.block(m); np.block([m, [m]]); np.block([]); np.block((m, m))
        np.array_split(v, 4)[1]; np.array_split(v, 11)[10]; np.array_split(v, 0); np.hsplit(v, 3)[1]
        np.vsplit(v, 3); np.column_stack([1, 2]); np.dstack([v, v]); np.row_stack([v, v])""",
    ],
    "rearranging": [
        """np.roll(cube, 1, (0, 2)); np.roll(m, (1, 2), 0); np.roll(m, (1, 2)); np.roll(m[0, 0], 3)
        np.roll(m, (1, 2, 3), (0, 1)); np.roll(m, 1, 2); np.rot90(v); np.rot90(m, 1, (0, -2))
        np.resize(m[:0], 3); np.resize(m, -1); np.resize(m, ()); np.trim_zeros(k, 'B')
        np.trim_zeros(k * 0); np.trim_zeros(k, 'x'); np.trim_zeros(np.pad(m, 1), 'f', 1)
        np.tril(v); np.diag(cube); np.diag(m, 7); np.tri(3, k=10); np.diag(v[:0], 2); np.fliplr(v)
        np.packbits(cube > 0, 1, 'little'); np.packbits(m); np.unpackbits(k); np.atleast_3d(2)
        np.unpackbits(k.astype(uint8), count=70); np.unpackbits(k.astype(uint8), count=-65)
        np.array(np.broadcast_shapes((2, 1), 3, ())); np.broadcast_shapes((2,), (3,))""",
    ],
    "constructors": [
        """np.array(v, ndmin=3, copy=True); np.zeros(2, int, 'F'); np.asanyarray(k, order='C')
        m.astype(float32, order='C').copy(order='F'); np.ones_like(m, order='C'); np.fix(m * 3)
        np.linspace(0, v, 4, False, True)[1]; np.linspace(0, 1, 1, retstep=True)[1]
        np.array(np.size(cube, -1)); np.logspace([0, 1], 2, 3, base=[2, 3], axis=1)
        np.logspace(0, 2, 3, base=[[2], [3]]); np.logspace(0, 3, 4, dtype=int)
        np.geomspace(-1, [-8, -1000], 4, axis=-1); np.geomspace(1j, 1000j, 4); np.geomspace(0, 1)
        np.geomspace(-1 + 0j, 1, 5); np.array(np.meshgrid(v, k, [1, 2], indexing='ij'))
        np.meshgrid(v, indexing='yx'); np.indices((2, 3), float32, True)[1]; np.indices(())
        np.fromiter([1, 2], int, 3); np.asarray_chkfinite(gaps); np.ascontiguousarray(3)""",
    ],
    "indexing": [
        """np.array(np.unravel_index(k * 7, (2, 3, 4), 'F')); np.unravel_index(24, (2, 3, 4))
        np.unravel_index(-1, 3); np.unravel_index(v, 3)
        np.ravel_multi_index((k, 1), (4, 2), order='F')
        np.ravel_multi_index((k, k), (3, 4)); np.ravel_multi_index((k,), (4, 4))
        np.ravel_multi_index((0, 0), (2**40, 2**40)); np.choose(k, m[:, :1]); np.choose(k, [1, 2])
        np.choose(k[:5, None], m); np.choose(k - 1, [5, v[:8]], mode='clip'); np.choose(v, [1])
        np.compress([0, 0, 0, 0, 1], m, 0); np.compress([[1]], m); m.compress([1, 0, 1], 1)
        np.select([k], [k]); np.select([], []); np.select([k > 1, k > 0], [1, 2.5], nan)""",
    ],
    "writing": [
        """put(v, [1, -1, 1], [7, 8]); -put(k, 9, 1); put(k, [9, -2], 1.5, 'clip'); put(v, [0], [])
        copyto(k, v[:8]); copyto(k, v[:8], 'unsafe'); copyto(v, m); copyto(v, 1, where=v)
        copyto(cube, 2**20); copyto(v, v[None] * 2); putmask(v, k, 1); putmask(k, k, v)
        place(k, k, []); place(k, k * 0, []); fill_diagonal(v, 0); fill_diagonal(cube, 0)
        fill_diagonal(cube[:, :2, :2], [7, 8]); fill_diagonal(m.reshape(10, 2), t, True)
        put_along_axis(m, k, 1, None); put_along_axis(m, k, 1, 0); fill(k, 2.5); fill(k, k)""",
    ],
    "quantiles": [
        *(
            f"np.{call}, method='{method}')"
            for method in METHODS.split()
            for call in [
                "quantile(m, [0, 0.1, 0.25, 0.5, 0.625, 0.8, 1], 0",
                "percentile(cube, 37.5, (0, 2)",
                "nanquantile(gaps, [0, 0.3, 0.5, 1], 1",
            ]
        ),
        *(
            f"np.{call}, method='inverted_cdf')"
            for call in [
                "quantile(v[:8], [0, 0.2, 0.5, 1], weights=k",
                "percentile(m, [10, 70], 0, weights=abs(m), keepdims=True",
                "quantile(m, 0.4, 1, weights=t[:5]",
                "nanquantile(gaps[::2], [0.5, 1], 1, weights=abs(m[:2, :4])",
                "quantile(v, 0.5, weights=-t",
                "quantile(v, 0.5, weights=t * 0",
                "quantile(v, 0.5, weights=k",
            ]
        ),
        """np.quantile(v, 0.5, weights=t); np.quantile(v, 0.5, method='best'); np.nanmedian(gaps)
        np.nanmedian(gaps, 1, keepdims=True); np.median(m, overwrite_input=False)
        np.nanpercentile(cube, [5, 50]); np.nanargmax(gaps, 0); np.nanargmin(gaps, 1)""",
    ],
    "histograms": [
        *(
            f"np.histogram_bin_edges({x}, '{rule}'{limits})"
            for rule in RULES.split()
            for x, limits in [("many", ""), ("many", ", (1, 5)"), ("cube", ""), ("k * 0", "")]
        ),
        """np.histogram(many, 'auto')[0]; np.histogram(v[:0], 'fd')[1]; np.histogram(v, 'best')
        np.histogram(v, 'auto', weights=v); np.histogram2d(v, t, (2, 3), weights=t)[0]
        np.histogram2d(v, t, [-1, 0, 0.5, 7], density=True)[0]; np.histogram2d(v, t, [t, 2])[1]
        np.histogram2d(v, k); np.histogramdd(many.reshape(-1, 3), (2, 3, 4))[0]
        np.histogramdd([v, t], 2, [None, (0, 3)])[1][1]; np.histogramdd(v)[0]
        np.histogramdd(m, [2, 2]); np.histogramdd(v, [[2, 1]])""",
    ],
    "sampled functions": [
        """np.array(np.gradient(m, t[:4], 2)); np.gradient(v, t, edge_order=2); np.gradient(k)
        np.array(np.gradient(cube, 2, axis=(2, 0))); np.gradient(v[:1]); np.gradient(m, 1, 2, 3)
        np.gradient(gaps[0], [1, 3, 5, 7])
        np.gradient(v, k); np.gradient(v, edge_order=3); np.gradient(v[:2], edge_order=2)
        np.trapezoid(m, t[:4], axis=0); np.trapezoid(k, dx=2); np.trapezoid(v[:0])
        np.interp(t, t, v); np.interp(gaps, t, v, -1, 5); np.interp(v, [0], [3], 1)
        np.interp(2, t, v); np.interp(v * 3, [-inf, 0, 1, inf], [7, 2, 3, 9])
        np.convolve(v, gaps[0]); np.convolve([1, 2, inf], v, 'same'); np.convolve(k, gaps[2])
        np.correlate(gaps[2], gaps[2], 'full'); np.correlate(gaps[0], v, 'same')
        np.interp(t, [0, 2, 2, 5], [1, inf, 3, 4]); np.interp(v, t, k); np.interp(v, [], [])
        np.interp(v, t, v, period=0); np.convolve(v, []); np.convolve(m, v); np.convolve(2, k)
        np.convolve(v, k, 'circular'); np.correlate(v[:4] * 1j, v + 1j, 'same'); np.hanning(4.5)
        np.unwrap(t * 3, 5); np.unwrap(k * 2, period=4); np.ediff1d(k, [1, 2], 3); np.ediff1d(k, v)
        np.cumulative_sum(m); np.cumulative_prod(3, include_initial=True); np.corrcoef(v)
        np.cross(m[:, :2], m[:, 2:4]); np.cross(m, m); np.cross(m[:3], m[1, :3], 0, 0, 0)
        np.vecdot(v, v[:1]); np.vdot(v, k); np.inner(m, v)""",
    ],
    "polynomials": [
        """np.polyfit(t, v, 3); np.polyfit(t[:4], m, 1, w=t[1:5]); np.polyfit(t, v, 2, cov=True)[1]
        np.polyfit(t[:4], m, 1, cov='unscaled')[1]; np.polyfit(t[:4], m, 1, cov=True)[1]
        np.polyfit(t, v, 2, full=True)[1]; np.polyfit(t, v, 2, full=True)[3]; np.polyfit(t, k, 1)
        np.polyfit(t, v, -1); np.polyfit(t[:2], v[:2], 1, cov=True); np.polyval([], v)
        np.polyval(m, v[:5]); np.polyval(k, 2); np.sort(np.roots(v[:5])); np.roots([0, 0])
        np.roots([3, 0, 0]); np.roots(m); np.poly(m[:, :4]); np.poly([1j, -1j, 2]); np.poly([])
        np.poly(m); np.polydiv(v, t[1:4])[1]; np.polydiv([1, 3, 2], [1, 1])[1]
        np.polydiv([1], k[2:])[0]
        np.polyder(k, 9); np.polyder(k, -1); np.polyint(k, 2, [1, 2]); np.polyint(k, 3, [1, 2])
        np.polymul(k, k); np.polymul(k * 0, v); np.vander(k, 0); np.vander(m)""",
    ],
    "sets and order": [
        """np.isin(gaps, gaps[0]); np.isin(k, []); np.isin(3, k); np.isin(k, [0.5, 3], kind='x')
        np.isin(np.array([2**62 + 1], uint64), [2**62, -1]); np.setdiff1d([5, 1, 3], k, True)
        np.setxor1d([], []); np.union1d(gaps, k); np.intersect1d(gaps, gaps); np.lexsort(cube[0])
        np.lexsort((v, k)); np.lexsort(()); np.partition(v, 9); np.partition(v, 1.5)
        np.partition(m, [2, 7], None)[[2, 7]]; np.digitize(v, [0, 2, 1]); np.digitize(v, [])
        np.digitize(gaps, [1, 3]); np.digitize(v * 1j, [0])""",
    ],
}


@pytest.mark.parametrize("topic", CALLS)
def test_calls_mean_what_they_mean_in_numpy(db, topic):
    calls = [call.strip() for call in ";".join(CALLS[topic]).replace("\n", ";").split(";")]
    assert_like_numpy(db, calls, VALUES, ulps=256, scale=1)


def test_one_sparse_observation_has_no_covariance(db):
    assert np.isnan(db.evaluate("cov(m[:, :1].as_sparse()).as_dense()", VALUES)).all()


def test_reduceat_takes_many_runs_of_which_some_are_empty(db):
    x = RANDOM.integers(-2, 9, (2, 90_000))
    starts = np.sort(RANDOM.integers(3, 90_000, 60_000))
    calls = [
        *(f"np.{name}.reduceat(x, starts, -1)" for name in ["add", "minimum", "logical_and"]),
        *(f"np.logical_{name}.reduceat(x[0] < 1, starts)" for name in ["or", "xor"]),
    ]
    assert_like_numpy(db, calls, {"x": x, "starts": starts})


def test_dtypes_relate_as_in_numpy(db):
    calls = [
        f"np.can_cast(np.{a}, np.{b}, '{rule}')"
        for a, b in itertools.product(DTYPES, DTYPES)
        for rule in ["no", "safe", "same_kind"]
    ]
    calls += [
        f"np.result_type(np.{a}, np.{b}, np.{c}).name"
        for a, b, c in itertools.product(DTYPES[1:], DTYPES[5:], DTYPES[9:])
    ]
    numbers = "0 255 256 -128 -129 2**63 -2**31 1e3 7e4 1e39 np.nan 1j 1e39j"
    calls += [f"np.min_scalar_type({number}).name" for number in numbers.split()]
    found = db.query(f"[{', '.join(calls)}]").json()
    assert dict(zip(calls, found, strict=True)) == {call: eval(call) for call in calls}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("corrcoef(array([1, 2, 4]) * 1e300, array([4, 3, 1]) * 1e-300)[0, 1]", -1),
        ("trapezoid([1.5e308, 1.5e308], dx=0.5)", 0.75e308),
        ("trapezoid(array([100, 120], int8), array([-100, 100], int8))", 22000),
        ("gradient([-1.5e308, 0, 1.5e308], 2)", [0.75e308] * 3),
        ("gradient(array([9, 5, 1], uint8))", [-4] * 3),
        ("interp([0, 1e308], [-1.5e308, 1.5e308], [-1.5e308, 1.5e308])", [0, 1e308]),
        ("interp(0.25, [0, 0.5], [-1e308, 1.5e308])", 0.25e308),
        ("polyfit(arange(1, 5) * 1e200, arange(1, 5) ** 2 * 1e300, 2)[0]", 1e-100),
        ("nanmedian([1e308, nan, 1.5e308])", 1.25e308),
        ("linspace(-1e308, 1e308, 5, retstep=True)[1]", 0.5e308),
        ("sinc(1e308)", 0),
    ],
)
def test_nothing_overflows_on_the_way_to_an_answer_that_fits(db, call, expected):
    assert_allclose(db.evaluate(call), expected, rtol=1e-12)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_whole_powers_of_two_are_exact(db, dtype):
    limits = np.finfo(dtype)
    whole = np.arange(limits.minexp - limits.nmant, limits.maxexp + 1)
    x = np.array([*whole, -np.inf, np.inf, np.nan], dtype)
    # NumPy's own exp2 can be an ULP off.
    with np.errstate(over="ignore"):
        exact = np.array([*np.ldexp(np.ones(len(whole), dtype), whole), 0, np.inf, np.nan], dtype)
    assert_same(db.evaluate("exp2(x)", {"x": x}), exact)
    check(db, "np.ldexp(np.full_like(x[3:], 1.5), whole)", x=x, whole=whole)
    check(db, "np.frexp(x)[1]", x=exact)
