"""Linear algebra."""

import math

import numpy as np

_FEW_TARGETS = 32


def _matrices(a, square=False):
    a = _of_rank(a, 2)
    if square and a.shape[-1] != a.shape[-2]:
        raise ShapeError(f"expected square matrices, but got the shape {a.shape}")
    return a


def _factored_dtype(*tensors):
    """Integers are factored in double precision, and 16-bit floats in single."""
    return _promoted(np.float32, *[x if x.dtype.kind in "fc" else np.float64 for x in tensors])


def _adjoint(a):
    return _conjugate(a).mT


def _singular_values(a, hermitian):
    return abs(np.linalg.eigvalsh(a)) if hermitian else np.linalg.svdvals(a)


@differentiable
@named("np.linalg.outer")
def _outer_of_vectors(x1, x2, /):
    """The matrix of each element of one vector times each element of another."""
    return np.outer(_of_rank(x1, 1, 1), _of_rank(x2, 1, 1))


@differentiable
@named("np.linalg.cross")
def _cross_in_space(x1, x2, /, *, axis=-1):
    """The cross products of the vectors of three elements along an axis."""
    x1, x2 = _tensor(x1), _tensor(x2)
    if any(x.shape[_axis(axis, x.ndim)] != 3 for x in (x1, x2)):
        raise ShapeError(f"axis {axis} must have 3 elements, in {x1.shape} and in {x2.shape}")
    return np.cross(x1, x2, axis=axis)


@differentiable
def matrix_power(a, n):
    """The product of n copies of a square matrix, or for negative n of its inverse."""
    a = _matrices(a, square=True)
    n = _integer(n, "the exponent")
    if n == 0:
        return np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape)
    square, remaining = (a, n) if n > 0 else (np.linalg.inv(a), -n)
    product = None
    while True:
        if remaining % 2 == 1:
            product = square if product is None else product @ square
        remaining //= 2
        if remaining == 0:
            return product
        square = square @ square


def _product_of_run(factors, splits, first, last):
    if first == last:
        return factors[first]
    split = splits[last - first][first]
    left = _product_of_run(factors, splits, first, split)
    return left @ _product_of_run(factors, splits, split + 1, last)


@differentiable
def multi_dot(arrays):
    """The product of a list of matrices, in the cheapest order. The two ends may be vectors."""
    factors = [_tensor(x) for x in arrays]
    count = len(factors)
    if count < 2:
        raise ValueError(f"expected at least two matrices, but got {count}")
    if count == 2:
        return np.dot(*factors)
    for i, x in enumerate(factors):
        if x.ndim != 2 and (x.ndim != 1 or 0 < i < count - 1):
            raise ShapeError(f"factor {i} must be a matrix, but has the shape {x.shape}")

    # Entry [span][i] is for the run of factors from i to i + span.
    extents = [float(math.prod(factors[0].shape[:-1])), *[float(len(x)) for x in factors[1:]]]
    extents.append(float(math.prod(factors[-1].shape[1:])))
    costs, splits = [[0.0] * count], [[]]
    for span in range(1, count):
        choices = [
            [
                costs[j - i][i]
                + costs[i + span - j - 1][j + 1]
                + extents[i] * extents[j + 1] * extents[i + span + 1]
                for j in range(i, i + span)
            ]
            for i in range(count - span)
        ]
        costs.append([min(each) for each in choices])
        splits.append([i + each.index(min(each)) for i, each in enumerate(choices)])
    return _product_of_run(factors, splits, 0, count - 1)


def _as_square(a, rows):
    if rows * rows != a.size:
        raise ShapeError(f"the shape {a.shape} makes no square matrix of {rows} rows")
    return a.reshape(rows, rows)


@differentiable
def tensorinv(a, ind=2):
    """The inverse of a for `tensordot` over `ind` axes."""
    a = _tensor(a)
    if ind <= 0:
        raise ValueError(f"ind must be positive, not {ind}")
    inverse = np.linalg.inv(_as_square(a, math.prod(a.shape[:ind])))
    return inverse.reshape(a.shape[ind:] + a.shape[:ind])


@differentiable
def tensorsolve(a, b, axes=None):
    """The x with `tensordot(a, x, x.ndim) == b`, after moving the given axes of a to its end."""
    a, b = _tensor(a), _tensor(b)
    if axes is not None:
        moved = _axes(axes, a.ndim)
        a = a.transpose([*[i for i in range(a.ndim) if i not in moved], *moved])
    shape = a.shape[b.ndim - a.ndim :]
    return np.linalg.solve(_as_square(a, math.prod(shape)), b.ravel()).reshape(shape)


@differentiable
def vector_norm(x, /, *, axis=None, keepdims=False, ord=2):
    """A norm of the elements along the axes, or of all, taken as one vector."""
    x = _tensor(x)
    axes = _axes(axis, x.ndim)
    if len(axes) == 1:
        return np.linalg.norm(x, ord, axes[0], keepdims)
    kept = [i for i in range(x.ndim) if i not in axes]
    shape = [x.shape[i] for i in kept]
    if ord == 2:
        return norm(x, axes, keepdims)
    rows = x.transpose([*kept, *sorted(axes)])
    norms = np.linalg.norm(rows.reshape([*shape, math.prod(x.shape[i] for i in axes)]), ord, -1)
    return np.expand_dims(norms, axes) if keepdims else norms


@differentiable
def matrix_norm(x, /, *, keepdims=False, ord="fro"):
    """A norm of the last two axes: "fro", "nuc", or plus or minus 1, 2 or inf."""
    return np.linalg.norm(_matrices(x), ord, (-2, -1), keepdims)


def matrix_rank(A, tol=None, hermitian=False, *, rtol=None):
    """How many singular values exceed `tol`, or `rtol` times the largest; by default, rounding."""
    a = _tensor(A)
    if tol is not None and rtol is not None:
        raise ValueError("give tol or rtol, not both")
    if a.ndim < 2:
        return np.any(a != 0).astype(np.int64)
    if 0 in a.shape[-2:]:
        return np.zeros(a.shape[:-2], np.int64)
    values = _singular_values(a, hermitian)
    if tol is None:
        rtol = max(a.shape[-2:]) * np.finfo(values.dtype).eps if rtol is None else rtol
        tol = np.max(values, -1) * rtol
    return np.count_nonzero(values > _tensor(tol)[..., None], -1)


@differentiable
@named("np.linalg.cond")
def _condition_number(x, p=None):
    """The norm of a matrix times that of its inverse; infinite if it has none."""
    x = _matrices(x, square=p not in (None, 2, -2))
    if 0 in x.shape[-2:]:
        raise ShapeError(f"an empty matrix has no condition number; the shape is {x.shape}")
    x = x.astype(_factored_dtype(x))
    if p in (None, 2, -2):
        values = np.linalg.svdvals(x)
        largest, smallest = values[..., 0], values[..., -1]
        return np.where(largest == 0, np.inf, smallest / largest if p == -2 else largest / smallest)

    # One singular matrix in a stack would make `inv` refuse them all.
    finite = np.isfinite(x).all((-2, -1))
    identity = np.eye(x.shape[-1], dtype=x.dtype)
    regular = finite & (np.linalg.slogdet(np.where(finite[..., None, None], x, identity))[0] != 0)
    inverse = np.linalg.inv(np.where(regular[..., None, None], x, identity))
    ratio = matrix_norm(x, ord=p) * matrix_norm(inverse, ord=p)
    return np.where(np.isnan(x).any((-2, -1)), np.nan, np.where(regular, ratio, np.inf))


def _reciprocals_above(values, cutoff):
    kept = values > cutoff
    return np.where(kept, 1 / np.where(kept, values, 1), 0)


@differentiable
@named("np.linalg.pinv")
def _pseudo_inverse(a, rcond=None, hermitian=False, *, rtol=1e-15):
    """As `pinv`, with a cutoff for each matrix if need be; `rtol=None` means rounding errors."""
    a = _matrices(a)
    if rcond is None:
        eps = float(np.finfo(_factored_dtype(a)).eps)
        rcond = max(a.shape[-2:]) * eps if rtol is None else rtol
    if a.size == 0 or (np.ndim(rcond) == 0 and not hermitian):
        return pinv(a, float(rcond) if a.size else 0.0)
    u, values, vh = np.linalg.svd(a, False, True, hermitian)
    scales = _reciprocals_above(values, _tensor(rcond)[..., None] * values[..., :1])
    return (_adjoint(vh) * scales[..., None, :]) @ _adjoint(u)


@differentiable
@several
def lstsq(a, b, rcond=None):
    """`(x, residuals, rank, s)` for the shortest x that minimises `norm(a @ x - b)`. It streams
    a tall matrix, and holds only a square of its width.
    """
    a, b = _of_rank(a, 2, 2), _of_rank(b, 1, 2)
    if len(a) != len(b):
        raise ShapeError(f"a has {len(a)} rows, but b has {len(b)}")
    m, n = a.shape
    dtype = _factored_dtype(a, b)
    real, wide = np.finfo(dtype).dtype, _promoted(dtype, np.float64)
    left, right = a.astype(wide), (b if b.ndim == 2 else b[:, None]).astype(wide)
    # A gap in one column of b spoils only the solution for that column.
    is_finite = np.isfinite(right)
    right, is_whole = np.where(is_finite, right, 0), is_finite.all(0)

    # The triangle of a QR factorisation of both poses the same problem in few rows. It costs the
    # square of their joint width, which does not pay for many columns of b.
    if m > n + right.shape[1] and right.shape[1] <= max(n, _FEW_TARGETS):
        triangle = np.linalg.qr(np.concatenate([left, right], 1), "r")
        left, right = triangle[:, :n], triangle[:, n:]
    u, values, vh = np.linalg.svd(left, False)
    eps = float(np.finfo(np.float64).eps)
    rcond = eps * max(m, n) if rcond is None else (rcond if 0 < rcond < 1 else eps / 2)
    cutoff = rcond * values[:1]
    rank = np.count_nonzero(values > cutoff).astype(np.int32)
    projected = _adjoint(u) @ right
    x = _adjoint(vh) @ (_reciprocals_above(values, cutoff)[:, None] * projected)
    x = np.where(is_whole, x, np.nan)

    residuals = np.zeros(0)
    if m > n and rank == n:
        residuals = np.where(is_whole, (abs(right - u @ projected) ** 2).sum(0), np.nan)
    x = x if b.ndim == 2 else x[:, 0]
    return x.astype(dtype), residuals.astype(real), rank, values.astype(real)
