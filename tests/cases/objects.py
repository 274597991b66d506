from tests.cases import Case, Rounding

LIMITS = "It reads no tensor; test_numpy_objects.py checks every member."

CASES = [
    Case("finfo", not_drawn=LIMITS, at_scale=None, arguments=None),
    Case("iinfo", not_drawn=LIMITS, at_scale=None, arguments=None),
    Case(
        "ix_",
        "{x}[np.ix_({positions}, {positions})]",
        at_scale="x[ix_(x[0] > 0.5, x[1] > 0.5)]",
        arguments="i[0], i[1]",
    ),
    Case(
        "apply_along_axis",
        "np.apply_along_axis(np.flip, {axis}, {x})",
        gradient="apply_along_axis(lambda v: outer(v, v), 0, x)",
        at_scale="apply_along_axis(cumsum, 1, x[:20])",
        arguments="np.sum, 0, m",
    ),
    Case(
        "apply_over_axes",
        "np.apply_over_axes(np.max, {x}, {axis})",
        gradient="apply_over_axes(prod, x, [0, 1])",
        at_scale="apply_over_axes(sum, x, 0)",
        arguments="np.sum, m, 0",
    ),
    Case(
        "fromfunction",
        "np.fromfunction(lambda *axes: axes[0] + axes[-1], {larger}, dtype={dtype})",
        at_scale="fromfunction(lambda i, j: i - j, x.shape)",
        arguments="np.add, (2, 3)",
    ),
    Case(
        "piecewise",
        "np.piecewise({x}, [{x} == {alike}], [1, lambda v: v * v])",
        Rounding.RESULT,
        gradient="piecewise(x, [x < 0.5], [sin, lambda v: v * v])",
        at_scale="piecewise(x[::20], [x[::20] < 0.5], [sin, 2])",
        arguments="m, [m > 1], [np.sqrt, 7]",
    ),
    Case(
        "vectorize",
        "np.vectorize(lambda a, b: a == b, [bool])({x}, {y})",
        at_scale="vectorize(abs)(x[0, :100])",
        arguments=None,
    ),
]
