from tests.cases import Case, Rounding

CASES = [
    Case(
        "kron",
        "np.kron({x}, {factor})",
        Rounding.RESULT,
        gradient="kron(x, x[:2, 1])",
        at_scale="kron(x, [[1, 2]])",
    ),
]
