from tests.cases import Case, Rounding

CASES = [
    Case(
        "average",
        "np.average({x}, {axes}, keepdims={flag}); np.average({x}, {axis}, abs({alike}) + 1.0)",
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
]
