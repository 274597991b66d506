from tests.cases import Case, Rounding

CASES = [
    Case(
        "average",
        # A complex64 magnitude may differ in its last bit, which a double result would show.
        "np.average({x}, {axes}, keepdims={flag});np.average({x}, {axis}, abs({alike}.real) + 1.0)",
        Rounding.SUM_OF_PRODUCTS,
        gradient="average(x); average(x, 1, x[0]); average(x, (1, 0), x.T, True)[1]",
        at_scale="average(x, 0, 1.0 + arange(len(x)))",
    ),
    Case(
        "cov",
        "np.cov({x}, rowvar={flag}, bias={flag}); np.cov({x}, {alike}, ddof=0)",
        Rounding.SUM_OF_PRODUCTS,
        gradient="cov(x); cov(x[0], x[1], aweights=x[2], fweights=[1, 2, 3, 1])",
        at_scale="cov(x[:, :20], rowvar=False)",
    ),
    Case(
        "corrcoef",
        "np.corrcoef({x}, rowvar={flag}); np.corrcoef({x}, {alike})",
        Rounding.SUM_OF_PRODUCTS,
        gradient="corrcoef(x)[0, 1:]",
        at_scale="corrcoef(x.reshape(-1, 20), rowvar=False)",
    ),
    Case("ptp", "np.ptp({x}, {axes}, keepdims={flag})"),
    Case("nanprod", "np.nanprod({x}[..., :3], -1, keepdims={flag})", Rounding.SUM_OF_PRODUCTS),
    Case("nanargmin", "np.nanargmin({x}, {any_axis}, keepdims={flag})"),
    Case("nanargmax", "np.nanargmax({x}, {any_axis}, keepdims={flag})"),
    Case("nanmedian", "np.nanmedian({x}, {any_axis})", Rounding.SUM, at_scale="nanmedian(x, 1)"),
    *(
        Case(
            name,
            f"np.{name}(np.where(np.isinf({{x}}), nan, 1.0) * {{x}}, {q}, {{axis}})",
            Rounding.SUM,
            gradient=f"{name}(where(x > 0.8, nan, x), {q}, 1)",
            at_scale=f"{name}(x, {q}, 1)",
            arguments=f"m, {q}",
        )
        for name, q in [("nanquantile", "0.3"), ("nanpercentile", "85")]
    ),
    Case("nancumsum", "np.nancumsum({x}, {any_axis})", Rounding.SUM),
    Case("nancumprod", "np.nancumprod({x}[..., :2], -1)", Rounding.SUM_OF_PRODUCTS),
    *(
        Case(
            name,
            f"np.{name}({{x}}[:2], axis=0, include_initial={{flag}})",
            Rounding.SUM_OF_PRODUCTS,
            gradient=f"{name}(x, axis=1, include_initial=True)",
            at_scale=f"{name}(x, axis=1, include_initial=True)",
            arguments="v",
        )
        for name in ["cumulative_sum", "cumulative_prod"]
    ),
    Case("ediff1d", "np.ediff1d({x}); np.ediff1d({x}, {alike})", gradient="ediff1d(x, x[0])"),
    Case(
        "unwrap",
        "np.unwrap({x}, axis={axis}); np.unwrap({x}, period=4 + {count})",
        Rounding.SUM,
        gradient="unwrap(x * 9)",
    ),
    Case(
        "histogram_bin_edges",
        "np.histogram_bin_edges({x}.real * np.ones(()), 'auto')",
        Rounding.SUM,
        at_scale="histogram_bin_edges(x, 'scott')",
    ),
    Case(
        "histogram2d",
        "np.histogram2d({x}.real.flatten(), {alike}.real.flatten(), 4, [(-8, 8), (0, 2)])[0]",
        at_scale="histogram2d(x.flatten(), x.flatten() ** 2)[0]",
        arguments="v, v",
    ),
    Case(
        "histogramdd",
        "np.histogramdd({x}.real.reshape(-1, 2), [[-3, 0, 1, 9], [-1, 2, 3]])[0]",
        at_scale="histogramdd(x.reshape(-1, 2), 5, [(0, 1)] * 2)[0]",
    ),
]
