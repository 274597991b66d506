"""Signs and order are free, so factors are compared by what they reconstruct."""

from tests.cases import Case, Rounding, Sparse

# Stacks of small matrices at scale, and small ones for gradients.
STACK = "(x[:len(x) // 100].reshape(-1, 10, 10) + 10 * eye(10))"
TALL = "x[:len(x) // 4].reshape(-1, 4)"
SQUARE = "(x[:, :3] + 2 * eye(3))"
COMPLEX = "(x + 1j * x[::-1] ** 2)"
COMPLEX_SQUARE = f"({COMPLEX}[:, 1:] + 2 * eye(3))"


def finite(blank):
    return f"np.nan_to_num({{{blank}}}, posinf=1, neginf=1)"


def factorization(name, drawn, gradient, at_scale):
    return Case(
        name, drawn, Rounding.SUM_OF_PRODUCTS, Sparse.NEVER, gradient=gradient, at_scale=at_scale
    )


CASES = [
    factorization(
        "det",
        "np.linalg.det({invertible}[:2, :2]); np.linalg.det({x}[..., :2, :2])",
        f"det({SQUARE}); det({COMPLEX_SQUARE}).imag",
        f"det({STACK})",
    ),
    factorization(
        "slogdet",
        f"np.linalg.slogdet({finite('invertible')})[{{flag}}]",
        f"slogdet({SQUARE})[1]; slogdet({COMPLEX_SQUARE}).sign.imag",
        f"slogdet({STACK})[1]",
    ),
    factorization(
        "cholesky",
        f"np.linalg.cholesky({finite('invertible')}, upper={{flag}})",
        f"cholesky({SQUARE}); cholesky({COMPLEX_SQUARE}, upper=True).imag",
        f"cholesky({STACK})",
    ),
    factorization(
        "qr",
        f"np.matmul(*np.linalg.qr({finite('x')}));"
        f"np.matmul(*np.linalg.qr({finite('x')}, 'complete'))",
        "qr(x).Q; qr(x).R; qr(x.T).Q; qr(x.T, 'r'); qr(x.T, 'complete').R; "
        f"qr({COMPLEX}).Q.imag; qr({COMPLEX}.T).R.imag; qr({COMPLEX}.T).Q.real",
        f"qr({TALL}).Q",
    ),
    factorization(
        "svd",
        f"np.einsum('...ij,...j,...jk->...ik', *np.linalg.svd({finite('x')}, False));"
        f"np.linalg.svd({finite('x')}).S",
        "svd(x).S; svd(x).U; svd(x).Vh[:3]; svd(x.T, False).U; svd(x.T).Vh; "
        f"abs(svd({COMPLEX}).U); matmul(*svd({COMPLEX}, False)[::2]).imag",
        f"svd({TALL}, False).U",
    ),
    factorization(
        "svdvals",
        f"np.linalg.svdvals({finite('x')})",
        f"svdvals(x); svdvals({COMPLEX}.T)",
        f"svdvals({TALL}.T)",
    ),
    factorization(
        "eigh",
        f"np.linalg.eigh({finite('invertible')}, 'U').eigenvalues",
        f"eigh({SQUARE})[0]; eigh({SQUARE}, 'U')[1] ** 2; abs(eigh({COMPLEX_SQUARE})[1])",
        f"eigh({STACK})[1]",
    ),
    factorization(
        "eigvalsh",
        f"np.linalg.eigvalsh({finite('x')}[..., :2, :2])",
        f"eigvalsh({SQUARE}); eigvalsh({COMPLEX_SQUARE})",
        f"eigvalsh({STACK})",
    ),
    factorization(
        "eig",
        f"np.linalg.eig({finite('invertible')}).eigenvalues.sum().real",
        "",
        f"abs(eig({STACK})[1])",
    ),
    factorization(
        "eigvals",
        f"np.linalg.eigvals({finite('x')}[..., :2, :2]).sum(-1).real",
        "",
        f"abs(eigvals({STACK}))",
    ),
]
