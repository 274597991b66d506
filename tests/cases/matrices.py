"""What numpy.linalg composes of the factorisations. test_matrices.py goes further."""

from tests.cases import Case, Rounding, Sparse
from tests.cases.factorizations import COMPLEX, SQUARE, STACK, TALL, finite

PRODUCTS = Rounding.SUM_OF_PRODUCTS
INVERTIBLE = finite("invertible")

CASES = [
    Case(
        "np.linalg.outer",
        "np.linalg.outer({x}, {factor})",
        PRODUCTS,
        gradient="np.linalg.outer(x[0], x[:, 1])",
        at_scale="np.linalg.outer(x[0], x[1])",
    ),
    Case(
        "np.linalg.cross",
        "np.linalg.cross({x}, {alike}, axis={axis})",
        PRODUCTS,
        gradient="np.linalg.cross(x, x[:, :1] ** 2, axis=0)",
        at_scale="np.linalg.cross(x[:3], x[3:6], axis=0)",
        arguments="[1, 2, 3], [4, 6, 5]",
    ),
    Case(
        "matrix_power",
        "np.linalg.matrix_power({x}[..., :2, :2], {count});"
        f"np.linalg.matrix_power({INVERTIBLE}, -3)",
        PRODUCTS,
        gradient=f"matrix_power({SQUARE}, 3); matrix_power({SQUARE}, -2)",
        at_scale=f"matrix_power({STACK}, 5)",
    ),
    Case(
        "multi_dot",
        "np.linalg.multi_dot([{x}, {factor}]);"
        "np.linalg.multi_dot([np.eye(3, dtype=int8), {x}, {factor}])",
        PRODUCTS,
        gradient="multi_dot([x[:, 0], x, x.T, x])",
        at_scale="multi_dot([x, x, x[0]])",
    ),
    Case(
        "tensorinv",
        f"np.linalg.tensorinv({INVERTIBLE}[None], 2)",
        PRODUCTS,
        gradient=f"tensorinv({SQUARE}, 1)",
        at_scale="tensorinv((x[:6, :6] + 6 * eye(6)).reshape(2, 3, 6))",
        arguments="m, 1",
    ),
    Case(
        "tensorsolve",
        f"np.linalg.tensorsolve({INVERTIBLE}[None], {finite('x')}[None])",
        PRODUCTS,
        gradient=f"tensorsolve({SQUARE}, x[:, 3], (0,))",
        at_scale="tensorsolve((x[:6, :6] + 6 * eye(6)).reshape(6, 2, 3), x[6, :6])",
        arguments="m, v",
    ),
    Case(
        "vector_norm",
        "np.linalg.vector_norm({x} + np.zeros(()), axis={axes}, keepdims={flag});"
        "np.linalg.vector_norm({x}, axis={axes}, keepdims={flag}, ord=1)",
        Rounding.SUM,
        gradient="vector_norm(x); vector_norm(x, axis=(1, 0), ord=3); vector_norm(x, axis=0)",
        at_scale="vector_norm(x, ord=1)",
    ),
    Case(
        "matrix_norm",
        "np.linalg.matrix_norm({x}, keepdims={flag}, ord=1);"
        f"np.linalg.matrix_norm({finite('x')}, ord='nuc')",
        Rounding.SUM,
        gradient="matrix_norm(x); matrix_norm(x, ord=inf)",
        at_scale="matrix_norm(x)",
    ),
    Case(
        "matrix_rank",
        f"np.linalg.matrix_rank({finite('x')}, rtol=0.0123); np.linalg.matrix_rank({INVERTIBLE})",
        at_scale=f"matrix_rank({TALL})",
    ),
    Case(
        "np.linalg.cond",
        f"np.linalg.cond({INVERTIBLE}); np.linalg.cond({INVERTIBLE}, 1)",
        PRODUCTS,
        gradient=f"np.linalg.cond(x); np.linalg.cond({SQUARE}, 'fro')",
        at_scale=f"np.linalg.cond({STACK}, 1)",
    ),
    Case(
        "np.linalg.pinv",
        f"np.linalg.pinv({INVERTIBLE}[None], np.array([1e-3])); pinv({INVERTIBLE})",
        PRODUCTS,
        gradient="np.linalg.pinv(x); np.linalg.pinv(x[None], [1e-6])",
        at_scale=f"np.linalg.pinv({STACK}, rtol=None)",
    ),
    Case(
        "lstsq",
        f"np.linalg.lstsq({INVERTIBLE}, {finite('x')})[0];"
        f"np.linalg.lstsq({finite('x')}, {finite('alike')}, 0.0123)[3]",
        PRODUCTS,
        Sparse.NEVER,
        gradient="lstsq(x.T[:, :2], x[2])[0]; lstsq(x.T[:, :2], x[2])[1]; "
        f"lstsq(x, x[:, 0] ** 2)[0]; abs(lstsq({COMPLEX}.T[:, :2], x[2])[0])",
        at_scale=f"lstsq({TALL}[:, :3], {TALL}[:, 3])[0]",
    ),
    Case("persist", "persist({x}); persist([{x}, -{alike}])[1]", at_scale="persist(x)"),
    Case(
        "svds",
        f"svds({finite('x')}, 1)[1]",
        Rounding.SUM,
        Sparse.NEVER,
        at_scale="svds(x, 1, seed=1)[1]",
    ),
]
