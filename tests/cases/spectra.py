"""What numpy.fft composes of the transforms along one axis."""

from tests.cases import Case, Rounding, Sparse

# NumPy scales float16 in float16.
X = "{x} + np.zeros((), float32)"


def transform(name, *arguments):
    return Case(
        name,
        ";".join(f"np.fft.{name}({X}, {each})" for each in arguments),
        Rounding.SUM,
        Sparse.NEVER,
        gradient=f"abs({name}(x) + 1j)",
        at_scale=f"abs({name}(x[:len(x) // 4]))",
    )


def shift(name):
    drawn = f"np.fft.{name}({{x}}, {{permutation}}[:2]); np.fft.{name}({{x}}, {{axis}})"
    return Case(name, drawn, gradient=f"{name}(x)")


CASES = [
    *(transform(name, "None, {axis}", "7, {axis}, 'forward'") for name in ["hfft", "ihfft"]),
    *(
        transform(name, "None", "(5, -1), ({axis}, {axis}), 'ortho'")
        for name in ["fftn", "ifftn", "rfftn", "irfftn"]
    ),
    *(transform(name, "None", "(3, 6)") for name in ["fft2", "ifft2", "rfft2", "irfft2"]),
    *(shift(name) for name in ["fftshift", "ifftshift"]),
    *(
        Case(name, f"np.fft.{name}(5 * {{count}}, 0.3)", at_scale=f"abs({name}(x.size))")
        for name in ["fftfreq", "rfftfreq"]
    ),
]
