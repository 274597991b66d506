"""Linear algebra."""

import numpy as np


def _conjugate(x):
    """Unlike `conj`, this keeps bools."""
    return x.conj() if x.dtype.kind == "c" else x


@differentiable
def inner(a, b, /):
    """Sums products over the last axes of both."""
    a, b = _tensor(a), _tensor(b)
    return a * b if a.ndim == 0 or b.ndim == 0 else np.tensordot(a, b, ([-1], [-1]))


@differentiable
def vdot(a, b, /):
    """The sum of conj(a) * b, with both flattened."""
    a, b = _tensor(a), _tensor(b)
    if a.shape == b.shape:
        return np.tensordot(_conjugate(a), b, a.ndim)
    return _conjugate(a).flatten() @ b.flatten()


@differentiable
def vecdot(x1, x2, /, *, axis=-1):
    """The sums of conj(x1) * x2 along an axis, broadcast over the others."""
    a, b = np.moveaxis(_of_rank(x1, 1), axis, -1), np.moveaxis(_of_rank(x2, 1), axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ShapeError(f"the vectors have the lengths {a.shape[-1]} and {b.shape[-1]}")
    return np.einsum("...i,...i->...", _conjugate(a), b)


@differentiable
def matvec(x1, x2, /):
    """Each matrix times a vector, broadcast over leading axes."""
    return (_of_rank(x1, 2) @ _of_rank(x2, 1)[..., None])[..., 0]


@differentiable
def vecmat(x1, x2, /):
    """The conjugate of each vector times a matrix, broadcast over leading axes."""
    return (_conjugate(_of_rank(x1, 1))[..., None, :] @ _of_rank(x2, 2))[..., 0, :]


def _components(x, axis, dtype):
    """Those of vectors in space, or in the plane with None for the third."""
    parts = np.moveaxis(_of_rank(x, 1), axis, 0).astype(dtype)
    if len(parts) not in (2, 3):
        raise ShapeError(f"the vectors have {len(parts)} components, not 2 or 3")
    return [*parts, None][:3]


def _determinant(a, b, c, d):
    """a d - b c, where None is zero."""
    if a is None or d is None:
        return -(b * c)
    return a * d if b is None or c is None else a * d - b * c


@differentiable
def cross(a, b, axisa=-1, axisb=-1, axisc=-1, axis=None):
    """The cross products of vectors along an axis; of two in the plane, only the third part."""
    if axis is not None:
        axisa, axisb, axisc = axis, axis, axis
    dtype = _promoted(_tensor(a), _tensor(b))
    u, v = _components(a, axisa, dtype), _components(b, axisb, dtype)
    if u[2] is None and v[2] is None:
        return _determinant(u[0], u[1], v[0], v[1])
    parts = [_determinant(u[i], u[j], v[i], v[j]) for i, j in ((1, 2), (2, 0), (0, 1))]
    return np.stack(parts, axisc)
