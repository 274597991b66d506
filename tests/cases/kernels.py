"""Elementwise functions and scans that have kernels of their own."""

from tests.cases import Case, Rounding, Sparse

INTEGERS = "(x * 50).astype(int32)"


def elementwise(name, drawn, rounding=Rounding.NONE, **options):
    return Case(name, drawn, rounding, Sparse.IF_ZEROS_STAY, **options)


CASES = [
    elementwise("signbit", "np.signbit({x} + 0)"),
    elementwise("copysign", "np.copysign({x}, {divisor})"),
    elementwise("nextafter", "np.nextafter({x}, {y})"),
    elementwise("spacing", "np.spacing({x})"),
    elementwise("fmin", "np.fmin({x}, {y})"),
    elementwise("fmax", "np.fmax({x}, {y})"),
    elementwise("fmod", "np.fmod({x}, {divisor})", gradient="fmod(x * 7 - 3, x[0] + 0.37)"),
    elementwise("cbrt", "np.cbrt({x})", Rounding.RESULT),
    elementwise("logaddexp2", "np.logaddexp2({x}, {y})", Rounding.SUM),
    elementwise("erf", "erf({x})", Rounding.RESULT),
    elementwise("erfc", "erfc({x})", Rounding.SUM),
    elementwise(
        "gammaln", "gammaln({x})", Rounding.SUM, gradient="gammaln(x); gammaln(x * 50 - 9.3)"
    ),
    elementwise("i0", "i0({x})", Rounding.RESULT, gradient="i0(x - 0.5); log(i0(x * 40))"),
    elementwise("gcd", "np.gcd({x}, {y})", at_scale=f"gcd({INTEGERS}, 6)", arguments="[4, 9], 6"),
    elementwise("lcm", "np.lcm({x}, {y})", at_scale=f"lcm({INTEGERS}, 6)", arguments="[4, 9], 6"),
    elementwise(
        "bitwise_count",
        "np.bitwise_count({x})",
        at_scale=f"bitwise_count({INTEGERS})",
        arguments="[-5, 7]",
    ),
    elementwise(
        "ldexp",
        "np.ldexp({x}, {offset}); np.ldexp({x}, {divisor})",
        gradient="ldexp(x, arange(4) - 2)",
        at_scale="ldexp(x, 3)",
        arguments="m, 3",
    ),
    elementwise("frexp", "np.frexp({x})[{flag}]", gradient="frexp(x)[0]", at_scale="frexp(x)[1]"),
    Case(
        "gelu",
        "gelu({x}); gelu({x}, 'tanh')",
        Rounding.SUM,
        gradient="gelu(x * 4 - 2); gelu(x * 4 - 2, 'tanh')",
    ),
    Case("silu", "silu({x})", Rounding.RESULT),
    Case("log_softmax", "log_softmax({x}, axis={axes})", Rounding.SUM, Sparse.NEVER),
    Case(
        "cumprod",
        "np.cumprod(np.sign({x}), {any_axis}); np.cumprod({x}[..., :3], -1)",
        Rounding.SUM_OF_PRODUCTS,
        Sparse.NEVER,
        gradient="cumprod(x); cumprod(x * (x > 0.3), 1); cumprod(x + 1j * x[0], 1).imag",
        at_scale="cumprod(x + 0.5, 0)",
    ),
    Case(
        "accumulate",
        ";".join(
            f"accumulate({{x}}, '{op}', {{axis}})"
            for op in ["maximum", "minimum", "logical_and", "logical_xor", "bitwise_or", "gcd"]
        ),
        sparse=Sparse.NEVER,
        gradient="accumulate(x, 'maximum', 1); accumulate(x.flatten(), 'logaddexp'); "
        "accumulate(x, 'subtract')",
        at_scale="accumulate(x, 'maximum')",
    ),
]
