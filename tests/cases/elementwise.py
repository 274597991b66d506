from tests.cases import Case, Rounding


def of_dtypes(name, drawn, arguments=None):
    """A function that reads no elements, and gives a dtype or a bool."""
    return Case(name, drawn, at_scale=None, arguments=arguments)


CASES = [
    *(Case(name, f"np.{name}({{x}})", Rounding.RESULT) for name in ["deg2rad", "rad2deg", "exp2"]),
    *(
        Case(name, f"np.{name}({{x}})")
        for name in ["fabs", "isposinf", "isneginf", "isreal", "iscomplex", "real_if_close"]
    ),
    Case("sinc", "np.sinc({x})", Rounding.SUM),
    Case("float_power", "np.float_power({x}, {y})", Rounding.RESULT),
    Case("heaviside", "np.heaviside({x}, {y})"),
    Case("modf", "np.modf({x})[{flag}]", gradient="modf(x * 7)[0]"),
    Case("divmod", "np.divmod({x}, {divisor})[{flag}]", gradient="divmod(x * 7, x[0] + 0.37)[1]"),
    Case("array_equiv", "np.array(np.array_equiv({x}, {y}))", at_scale="array_equiv(x, x[0])"),
    of_dtypes("itemsize", "np.array({x}.itemsize)"),
    of_dtypes("result_type", "np.zeros(2, np.result_type({x}, {dtype}, {y}))"),
    of_dtypes("promote_types", "np.zeros(2, np.promote_types({dtype}, {dtype}))"),
    of_dtypes("common_type", "np.zeros(2, np.common_type({x}, {alike}))"),
    of_dtypes("min_scalar_type", "np.zeros(2, np.min_scalar_type({y}))"),
    of_dtypes("can_cast", "np.array(np.can_cast({x}, {dtype}))"),
    of_dtypes("issubdtype", "np.array(np.issubdtype({dtype}, np.inexact))"),
    of_dtypes("isdtype", "np.array(np.isdtype({dtype}, ('integral', {dtype})))"),
    of_dtypes("iscomplexobj", "np.array(np.iscomplexobj({y}))"),
    of_dtypes("isrealobj", "np.array(np.isrealobj({y}))"),
    of_dtypes("isscalar", "np.array([np.isscalar({x}[None]), np.isscalar({number})])"),
    of_dtypes("iterable", "np.array(np.iterable({y}))"),
]
