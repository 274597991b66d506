"""Elementwise."""

import numpy as np


def _as_floats(*operands):
    """Each in the smallest inexact dtype that holds them all, as `sqrt` would take one."""
    dtype = _promoted(*operands)
    if dtype.kind not in "fc":
        dtype = np.float64 if dtype.itemsize == 8 else _promoted(np.float16, *operands)
    return [_converted(x, dtype) for x in operands]


def _as_real_floats(*operands):
    return [_real_tensor(x) for x in _as_floats(*operands)]


def _scaled(x, factor):
    """The factor would lose too many digits in a float of 16 bits."""
    [x] = _as_real_floats(x)
    return (x.astype(_promoted(x, np.float32)) * factor).astype(x.dtype)


@differentiable
def fabs(x):
    """The absolute value of a real number, as a float."""
    return np.abs(*_as_real_floats(x))


@differentiable
@named("deg2rad", "radians")
def deg2rad(x):
    """An angle in degrees as radians."""
    return _scaled(x, np.pi / 180)


@differentiable
@named("rad2deg", "degrees")
def rad2deg(x):
    """An angle in radians as degrees."""
    return _scaled(x, 180 / np.pi)


@differentiable
def exp2(x):
    """2 to the power of x."""
    [x] = _as_floats(x)
    if x.dtype.kind == "c" or x.dtype == np.float64:
        return np.power(2, x)
    # The wider exponential has digits to spare, and is much quicker than a power.
    return np.exp(x.astype(np.float64) * np.log(2.0)).astype(x.dtype)


@differentiable
def float_power(x, y):
    """x ** y, in float64 or complex128."""
    dtype = _promoted(np.float64, x, y)
    return np.power(_converted(x, dtype), _converted(y, dtype))


def heaviside(x, y):
    """0 where x is negative, 1 where it is positive, and y where it is zero."""
    x, y = _as_real_floats(x, y)
    return np.where(x == 0, y, np.where(np.isnan(x), x, x > 0))


@differentiable
def sinc(x):
    """sin(pi x) / (pi x), and 1 at 0."""
    x = _tensor(x) * 1.0
    wide = x.astype(_promoted(x, np.float32))
    angle = np.pi * np.where(wide == 0, 1, wide)
    # A finite number whose angle overflows is whole.
    overflows = np.isinf(angle) & np.isfinite(wide)
    return np.where(wide == 0, 1, np.where(overflows, 0, np.sin(angle) / angle)).astype(x.dtype)


@differentiable
@several
def modf(x):
    """The fractional and the whole part, both with the sign of x."""
    [x] = _as_real_floats(x)
    whole = np.trunc(x)
    return np.where(x == whole, np.copysign(0, np.detach(x)), x - whole), whole


@differentiable
@several
@named("divmod")
def quotient_and_remainder(x, y):
    """`(x // y, x % y)`."""
    return np.floor_divide(x, y), np.mod(x, y)


def isposinf(x):
    """Whether x is positive infinity."""
    return _real_tensor(x) == np.inf


def isneginf(x):
    """Whether x is negative infinity."""
    return _real_tensor(x) == -np.inf


def isreal(x):
    """Whether the imaginary part is zero."""
    return np.imag(x) == 0


def iscomplex(x):
    """Whether the imaginary part is not zero."""
    return np.imag(x) != 0


@differentiable
def real_if_close(a, tol=100):
    """The real parts if each imaginary one is below `tol` epsilons, or below a `tol` up to 1."""
    a = _tensor(a)
    if a.dtype.kind != "c":
        return a
    bound = tol * np.finfo(a.dtype).eps if tol > 1 else tol
    return a.real if (np.abs(a.imag) < bound).all() else a
