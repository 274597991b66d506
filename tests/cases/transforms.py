"""Fourier transforms along one axis."""

from tests.cases import Case, Rounding, Sparse

COMPLEX = "(x + 1j * x[::-1] ** 2)"


def transform(name, operand):
    # NumPy scales float16 in float16, so only the unscaled form takes that.
    unscaled = "'forward'" if name.startswith("i") else "None"
    return Case(
        name,
        f"np.fft.{name}({{x}}, None, {{axis}}, {unscaled});"
        f"np.fft.{name}({{x}} + np.zeros((), float32), 7 * {{count}}, {{axis}}, 'ortho')",
        Rounding.SUM,
        Sparse.NEVER,
        gradient=f"abs({name}({operand}) + 1j); abs({name}({operand}, 7, 0, 'forward') + 1j)",
        at_scale=f"abs({name}(x[:len(x) // 4]))",
    )


CASES = [
    transform("fft", COMPLEX),
    transform("ifft", COMPLEX),
    transform("rfft", "x"),
    transform("irfft", COMPLEX),
]
