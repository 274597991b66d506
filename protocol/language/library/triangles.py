"""Diagonals and triangles."""

import numpy as np


def tri(N, M=None, k=0, dtype=float):
    """An N by M matrix with ones on and below the k-th diagonal."""
    rows, columns = max(_integer(N, "N"), 0), max(_integer(N if M is None else M, "M"), 0)
    k = min(max(_integer(k, "k"), -rows), columns)
    return (np.arange(rows)[:, None] >= np.arange(-k, columns - k)).astype(dtype or float)


def _as_matrices(m):
    """As in NumPy, a vector stands for a square matrix with it in each row."""
    m = _of_rank(m, 1)
    return np.broadcast_to(m, m.shape * 2) if m.ndim == 1 else m


def _entry_positions(m, k):
    """The row and the column of each entry of sparse matrices, shifted to be equal on the k-th
    diagonal. Comparing those costs only the entries, unlike a mask from `tri`."""
    rows, columns = m.shape[-2:]
    # Only subtracting cannot overflow at any extent.
    up, left = min(max(-k, 0), rows), min(max(k, 0), columns)
    lines = np.arange(-up, rows - up)[:, None], np.arange(-left, columns - left)
    return [m.astype(bool) * line for line in lines]


@differentiable
def tril(m, k=0):
    """Each matrix with zeros above its k-th diagonal."""
    m = _as_matrices(m)
    if m.layout == "sparse":
        rows, columns = _entry_positions(m, _integer(k, "k") + 1)
        return np.where(rows > columns, m, False)
    return np.where(np.tri(*m.shape[-2:], k, bool), m, False)


@differentiable
def triu(m, k=0):
    """Each matrix with zeros below its k-th diagonal."""
    m = _as_matrices(m)
    if m.layout == "sparse":
        rows, columns = _entry_positions(m, _integer(k, "k") - 1)
        return np.where(rows < columns, m, False)
    return np.where(np.tri(*m.shape[-2:], k - 1, bool), False, m)


@differentiable
def diag(v, k=0):
    """The k-th diagonal of a matrix, or a matrix with a vector on that diagonal."""
    v, k = _of_rank(v, 1, 2), _integer(k, "k")
    if v.ndim == 2:
        return v.diagonal(k)
    n = len(v)
    if v.layout == "sparse":
        # In row-major order, n zeros follow each element of the diagonal.
        square = np.pad(v[:, None], ((0, 0), (0, n))).flatten()[: n * n].reshape(n, n)
    else:
        square = np.where(np.eye(n, dtype=bool), v, False)
    above, below = max(k, 0), max(-k, 0)
    return np.pad(square, ((below, above), (above, below))) if k != 0 else square


@differentiable
def diagflat(v, k=0):
    """A matrix with all the elements of v on its k-th diagonal."""
    return np.diag(np.ravel(v), k)


@several
def diag_indices(n, ndim=2):
    """The indices of the main diagonal, for `ndim` axes of extent n."""
    return (np.arange(n),) * ndim


@several
def diag_indices_from(arr):
    """`diag_indices` for a tensor whose extents are all equal."""
    shape = _of_rank(arr, 2).shape
    if any(n != shape[0] for n in shape):
        raise ShapeError(f"the extents of {shape} are not all equal")
    return np.diag_indices(shape[0], len(shape))


@several
def tril_indices(n, k=0, m=None):
    """The rows and columns on and below the k-th diagonal of an n by m matrix."""
    return np.nonzero(np.tri(n, m, k, bool))


@several
def triu_indices(n, k=0, m=None):
    """The rows and columns on and above the k-th diagonal of an n by m matrix."""
    return np.nonzero(~np.tri(n, m, k - 1, bool))


@several
def tril_indices_from(arr, k=0):
    """`tril_indices` for the shape of a matrix."""
    rows, columns = _of_rank(arr, 2, 2).shape
    return np.tril_indices(rows, k, columns)


@several
def triu_indices_from(arr, k=0):
    """`triu_indices` for the shape of a matrix."""
    rows, columns = _of_rank(arr, 2, 2).shape
    return np.triu_indices(rows, k, columns)


@several
def mask_indices(n, mask_func, k=0):
    """The rows and columns of an n by n matrix that a function such as `triu` keeps."""
    return np.nonzero(mask_func(np.ones((n, n), int), k))
