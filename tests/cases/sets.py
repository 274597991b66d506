from tests.cases import Case

LABELS = "(x * 50).astype(int8)"

CASES = [
    Case("unique_values", "np.sort(np.unique_values({x}))", at_scale=f"unique_values({LABELS})"),
    Case(
        "unique_counts",
        "np.unique_counts({x}.real).counts",
        at_scale=f"unique_counts({LABELS}).counts",
    ),
    Case(
        "unique_inverse",
        # Here NumPy's sort is not stable, so it numbers several NaNs in any order.
        "np.unique_inverse(np.nan_to_num({x}.real)).inverse_indices",
        at_scale=f"unique_inverse({LABELS}).inverse_indices",
    ),
    Case(
        "unique_all",
        "np.unique_all({x}.real).indices; np.unique_all({x}.real).inverse_indices",
        at_scale=f"unique_all({LABELS}).indices",
    ),
    Case("isin", "np.isin({x}, {factor}, invert={flag})", at_scale="isin(x, x[0])"),
    *(
        Case(name, f"np.{name}({{x}}, {{factor}})", at_scale=f"{name}({LABELS}, [1, 77])")
        for name in ["union1d", "setdiff1d", "setxor1d"]
    ),
    Case(
        "intersect1d",
        "np.intersect1d({x}, {factor}); np.intersect1d({x}, {factor}, False, True)[{count}]",
        at_scale=f"intersect1d({LABELS}, [1, 77])",
    ),
    Case("lexsort", "np.lexsort(({x}, {alike} != 0), {axis})", at_scale="lexsort([x, x > 0.5])"),
    # NumPy leaves open where the other elements go.
    Case(
        "partition",
        "np.partition({x}, 1)[..., 1]",
        gradient="partition(x, 1)",
        at_scale="partition(x, 3)",
        arguments="m, 1",
    ),
    Case(
        "argpartition",
        "np.take_along_axis({x}, np.argpartition({x}, -2), -1)[..., -2]",
        at_scale="argpartition(x, 3)",
        arguments="m, 1",
    ),
    Case("sort_complex", "np.sort_complex({x})", at_scale="sort_complex(x).real"),
    Case(
        "digitize",
        "np.digitize({x}, [-1, 0, 2, 2, 7], {flag}); np.digitize({x}, [7, 0.5, 0, -3], {flag})",
        at_scale="digitize(x, [0.2, 0.5])",
        arguments="m, v",
    ),
]
