"""The standard's extension for linear algebra. Most of it takes stacks of matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from eindb._array import Array
from eindb._tensor import Tensor
from eindb.array_api._calls import Axes, DType, call, call_for_several


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _complex(x: Array) -> Array:
    return call("astype", x, np.promote_types(x.dtype, np.complex64))


def matmul(x1: Tensor, x2: Tensor, /) -> Array:
    """The matrix product."""
    return call("matmul", x1, x2)


def matrix_transpose(x: Tensor, /) -> Array:
    """The last two axes swapped."""
    return call("matrix_transpose", x)


def tensordot(
    x1: Tensor, x2: Tensor, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """Sums products over the last axes of `x1` and the first of `x2`, or over those listed."""
    return call("tensordot", x1, x2, axes)


def vecdot(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Array:
    """The dot products along an axis, with `x1` conjugated."""
    return call("linalg.vecdot", x1, x2, axis=axis)


def cross(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of three elements along an axis."""
    return call("linalg.cross", x1, x2, axis=axis)


def outer(x1: Tensor, x2: Tensor, /) -> Array:
    """The matrix of each element of one vector times each element of another."""
    return call("linalg.outer", x1, x2)


def diagonal(x: Tensor, /, *, offset: int = 0) -> Array:
    """A diagonal of the last two axes."""
    return call("linalg.diagonal", x, offset=offset)


def trace(x: Tensor, /, *, offset: int = 0, dtype: DType | None = None) -> Array:
    """The sum along a diagonal of the last two axes."""
    return call("linalg.trace", x, offset=offset, dtype=dtype)


def matrix_power(x: Tensor, n: int, /) -> Array:
    """The product of n copies of the matrix, or for negative n of its inverse."""
    return call("linalg.matrix_power", x, n)


def matrix_rank(x: Tensor, /, *, rtol: float | Tensor | None = None) -> Array:
    """How many singular values exceed `rtol` times the largest."""
    return call("linalg.matrix_rank", x, rtol=rtol)


def matrix_norm(
    x: Tensor, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] = "fro"
) -> Array:
    """A norm of the last two axes."""
    return call("linalg.matrix_norm", x, keepdims=keepdims, ord=ord)


def vector_norm(
    x: Tensor, /, *, axis: Axes | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """A norm of the elements along the axes, taken as one vector."""
    return call("linalg.vector_norm", x, axis=axis, keepdims=keepdims, ord=ord)


def solve(x1: Tensor, x2: Tensor, /) -> Array:
    """The x with `x1 @ x == x2`."""
    return call("linalg.solve", x1, x2)


def inv(x: Tensor, /) -> Array:
    """The inverse."""
    return call("linalg.inv", x)


def pinv(x: Tensor, /, *, rtol: float | Tensor | None = None) -> Array:
    """The pseudo-inverse, without the singular values up to `rtol` times the largest."""
    return call("linalg.pinv", x, rtol=rtol)


def det(x: Tensor, /) -> Array:
    """The determinant."""
    return call("linalg.det", x)


def slogdet(x: Tensor, /) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*call_for_several("linalg.slogdet", x))


def cholesky(x: Tensor, /, *, upper: bool = False) -> Array:
    """The triangular factor of a positive definite matrix."""
    return call("linalg.cholesky", x, upper=upper)


def qr(x: Tensor, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """An orthonormal and an upper triangular factor."""
    return QRResult(*call_for_several("linalg.qr", x, mode))


def svd(x: Tensor, /, *, full_matrices: bool = True) -> SVDResult:
    """The singular value decomposition."""
    return SVDResult(*call_for_several("linalg.svd", x, full_matrices))


def svdvals(x: Tensor, /) -> Array:
    """The singular values, largest first."""
    return call("linalg.svdvals", x)


def eigh(x: Tensor, /) -> EigResult:
    """The eigenvalues of a Hermitian matrix in ascending order, and its eigenvectors."""
    return EigResult(*call_for_several("linalg.eigh", x))


def eigvalsh(x: Tensor, /) -> Array:
    """The eigenvalues of a Hermitian matrix, in ascending order."""
    return call("linalg.eigvalsh", x)


def eig(x: Tensor, /) -> EigResult:
    """The eigenvalues and eigenvectors. Unlike NumPy's, they are always complex."""
    return EigResult(*map(_complex, call_for_several("linalg.eig", x)))


def eigvals(x: Tensor, /) -> Array:
    """The eigenvalues. Unlike NumPy's, they are always complex."""
    return _complex(call("linalg.eigvals", x))
