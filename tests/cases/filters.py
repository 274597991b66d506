"""Integers are left to test_filters.py, since truncating them magnifies the last bit."""

from tests.cases import Case, Rounding

X = "{x} + np.zeros((), float32)"
MODE = "['reflect', 'mirror', 'wrap', 'nearest', 'constant'][{offset}]"

CASES = [
    Case(
        "gaussian_filter",
        f"gaussian_filter({X}, 1.3, mode={MODE});gaussian_filter({X}, 1, {{count}}, axes={{axis}})",
        Rounding.SUM,
        gradient="gaussian_filter(x, 0.8); gaussian_filter(x, (1, 2), (0, 1), mode='wrap')",
        at_scale="gaussian_filter(x[:len(x) // 4], 0.5)",
    ),
    Case(
        "convolve_nd",
        f"convolve_nd({X}, {{factor}}, mode={MODE}, cval=1.5)",
        Rounding.SUM_OF_PRODUCTS,
        gradient="convolve_nd(x, x[:2, :3], 'mirror')",
        at_scale="convolve_nd(x[:len(x) // 4], [[1, 2], [3, 4]])",
    ),
]
