"""Distinct values, searches, groups and windows."""

from tests.cases import Case, Rounding, Sparse

LABELS = "np.arange({x}.shape[-1]) ** 2 % 5"
STATISTICS = ["sum", "mean", "min", "max", "var", "std"]
NAN_STATISTICS = [f"nan{name}" for name in STATISTICS]
WITH_NAN = "where(x > 0.8, nan, x)"


def each(text, names, separator=";"):
    return separator.join(text.replace("OP", repr(name)) for name in names)


CASES = [
    Case(
        "unique",
        """np.unique({x}); np.unique({x}, True, True, True)[1 + {count}]
        np.unique({x}, return_counts=True, equal_nan=False)[1]
        np.unique({x}[..., :2], True, True, True, {axis})[{count} + {flag}]""",
        sparse=Sparse.NEVER,
        at_scale="unique(x[:len(x) // 8], return_inverse=True)[1]",
    ),
    Case(
        "searchsorted",
        """np.searchsorted(np.sort({x}, None), {y})
        np.searchsorted({x}.flatten(), {y}, 'right', np.argsort({x}, None))""",
        sparse=Sparse.NEVER,
        at_scale="searchsorted(linspace(0, 1, x.size), x[:len(x) // 8])",
        arguments="[1, 2, 4], m",
    ),
    Case(
        "bincount",
        # NumPy refuses complex weights too, but forgets to look when there are none.
        """np.bincount(np.abs({x}).flatten(), minlength={count} * 9)
        np.bincount(np.arange({x}.size) % 3, {x}.real.flatten(), 1) + 0.0""",
        sparse=Sparse.NEVER,
        gradient="bincount([2, 0, 2, 5], x[0])",
        at_scale="bincount((x.flatten() * 50).astype(int32), x.flatten())",
        arguments="[1, 3, 1]",
    ),
    Case(
        "groupby",
        each(f"groupby({{x}}, {LABELS}, OP, -1)[1]", ["count", *STATISTICS, *NAN_STATISTICS]),
        Rounding.SUM_OF_PRODUCTS,
        gradient=each("groupby(x.flatten(), arange(12) % 3, OP)[1]", STATISTICS, "; ")
        + "; "
        + each(f"groupby({WITH_NAN}.flatten(), arange(12) % 2, OP)[1]", NAN_STATISTICS, "; ")
        + "; groupby(as_sparse(x * (x > 0.3)), [5, 1, 5, 5], 'var', 1)[1]",
        at_scale="groupby(x, arange(len(x)) % 12, 'var')[1]",
    ),
    Case(
        "scatter_reduce",
        each(
            f"scatter_reduce({{x}}, {LABELS} - 2, OP, 6, -1)",
            ["sum", "mean", "bitwise_and", "bitwise_or", "bitwise_xor"],
        )
        + f";scatter_reduce(np.sign({{x}}), {LABELS}, 'prod', 5, -1)",
        Rounding.SUM,
        Sparse.NEVER,
        gradient="scatter_reduce(x * (x > 0.2), [1, 1, 0, 1], 'prod', 3, 1)",
        at_scale="scatter_reduce(x[:len(x) // 8].flatten(), arange(len(x) // 8 * len(x)) * 7919 "
        "% len(x) ** 2, 'sum', x.size)",
    ),
    Case(
        "rolling",
        each("rolling({x}, 2 + {count}, OP, {axis}, {flag}, {count})", ["count", *STATISTICS[:-1]]),
        Rounding.SUM_OF_PRODUCTS,
        Sparse.NEVER,
        gradient=each(
            f"nan_to_num(rolling({WITH_NAN}.flatten(), 4, OP, 0, True, 2))",
            ["sum", "mean", "var", "std"],
            "; ",
        ),
        at_scale="rolling(x, 30, 'mean')",
    ),
    Case(
        "sliding_window_view",
        """np.lib.stride_tricks.sliding_window_view({x}, 1 + {count}, {axis})
        np.lib.stride_tricks.sliding_window_view({x}, (2, {count}), (0, {axis}))[::3, ..., ::-1]""",
        sparse=Sparse.NEVER,
        gradient="sliding_window_view(x, (2, 3)); sliding_window_view(x, 2, 0)",
        at_scale="sliding_window_view(x, 3, 0).max(-1)",
    ),
    Case(
        "correlate_valid",
        "correlate_valid({x}, {alike}[1:]); correlate_valid({x}, {alike}[:2, ..., :3])",
        Rounding.SUM_OF_PRODUCTS,
        Sparse.NEVER,
        gradient="correlate_valid(x, x[:2, 1:]); correlate_valid(x * 1j + 1, x[:1, :2] + 1j).imag",
        at_scale="correlate_valid(x, ones((3, 2)))",
    ),
]
