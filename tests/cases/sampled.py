"""Sampled functions, polynomials and products."""

from tests.cases import Case, Rounding

PRODUCTS = Rounding.SUM_OF_PRODUCTS
# NumPy subtracts and adds small integers in their own dtype, where they wrap.
FLOATS = "({x} * 1.0)"
FEW = "{x}.flatten()[:5]"
FEW_OTHERS = "{alike}.flatten()[:3]"


def product(name, drawn, call, arguments="", at_scale=None):
    return Case(
        name, drawn, PRODUCTS, gradient=call, at_scale=at_scale or call, arguments=arguments
    )


CASES = [
    product(
        "gradient",
        f"np.gradient({FLOATS}, 0.5, axis={{axis}}, edge_order=1 + {{flag}})",
        "gradient(x, x[0].cumsum() + arange(len(x.T)), axis=1, edge_order=2) + gradient(x)[0]",
    ),
    product(
        "trapezoid",
        f"np.trapezoid({FLOATS}, axis={{axis}});"
        # Given two precisions, NumPy does part of the arithmetic in the lower one.
        "np.trapezoid({x} * np.ones(()), {alike} * np.ones(()));"
        "np.trapezoid({x}.real * np.float32(1), {x}.real[::-1] * np.float32(1))",
        "trapezoid(x, x[0])",
    ),
    Case(
        "interp",
        "np.interp({x}, [-3, 0, 0.5, 9], [1, -2, 4, 0], {offset});"
        # With a period, NumPy drops the imaginary parts that it otherwise refuses.
        "np.interp({x}.real, [5, 1, -4], [1, 2j, 0], period=7)",
        PRODUCTS,
        gradient="interp(x, x[0].cumsum() - 0.3, x[1])",
        at_scale="interp(x, linspace(0, 1, len(x)), x[0])",
        arguments="m, [0, 4], v",
    ),
    *(
        product(
            name,
            ";".join(
                f"np.{name}({pair}, '{mode}')"
                for mode, pair in [
                    ("full", f"{{x}}.flatten(), {FEW_OTHERS}"),
                    ("same", "{x}.flatten()[:4], {factor}.flatten()"),
                    ("valid", f"{FEW_OTHERS}, {FEW}"),
                ]
            ),
            f"{name}(x.flatten(), x[0, :3], 'same')",
            "v, v",
        )
        for name in ["convolve", "correlate"]
    ),
    *(
        Case(
            name, f"np.{name}({{offset}} * 4 + {{count}})", Rounding.SUM, at_scale=f"{name}(x.size)"
        )
        for name in ["bartlett", "blackman", "hamming", "hanning"]
    ),
    Case(
        "kaiser",
        "np.kaiser({count} * 4 + {flag}, 2.5)",
        PRODUCTS,
        at_scale="kaiser(len(x), 5)",
        arguments="5, 2",
    ),
    product("inner", "np.inner({x}, {alike})", "inner(x, x[:2])"),
    product("vdot", "np.vdot({x}, {alike}); np.vdot({x}, {alike}.T)", "vdot(x, x * x)"),
    product("vecdot", "np.vecdot({x}, {y}, axis={axis})", "vecdot(x, x[0])"),
    product("matvec", "np.matvec({x}, {factor}.T)", "matvec(x, x[0])"),
    product("vecmat", "np.vecmat({x}, {factor})", "vecmat(x[:, 0], x)"),
    product(
        "cross",
        "np.cross({x}[..., :3], {alike}[..., -3:]); np.cross({x}[:2], {alike}[:3], axis=0)",
        "cross(x.reshape(-1, 3), x[0, 1:4])",
        "[1, 2, 3], [0, 1, 5]",
        "cross(x[:, :3], x[:, 3:6])",
    ),
    product("vander", f"np.vander({FEW}, {{count}} + 1, {{flag}})", "vander(x.flatten(), 3)", "v"),
    product("polyval", "np.polyval({factor}.flatten()[:2], {x})", "polyval(x[0, :4], x)", "v, m"),
    *(
        product(name, f"np.{name}({FEW}, {FEW_OTHERS})", f"{name}(x[0], x[1, :2])", "v, v")
        for name in ["polyadd", "polysub", "polymul"]
    ),
    Case(
        "polydiv",
        f"np.polydiv({FEW}, [2, {{offset}}])[{{flag}}]",
        PRODUCTS,
        at_scale=None,
        arguments="[1, 2, 3], v",
    ),
    product("polyder", f"np.polyder({FEW}, {{count}})", "polyder(x.flatten(), 2)", "v"),
    product("polyint", f"np.polyint({FEW}, {{count}}, 3)", "polyint(x.flatten(), 2, x[0, 0])", "v"),
    Case("poly", "np.poly({x}.flatten()[:2])", PRODUCTS, at_scale=None),
    Case(
        "roots",
        "np.sort(np.roots([0, 1, {offset}, -6, 0])) / 8",
        PRODUCTS,
        at_scale=None,
        arguments="[0, 2, -1, 0]",
    ),
    Case(
        "polyfit",
        "np.polyfit([-2, -1, 0.5, 3], {x}.flatten()[:4], {count})",
        PRODUCTS,
        at_scale="polyfit(x.flatten(), x.flatten() ** 2, 2)",
        arguments="v, m, 1",
    ),
]
