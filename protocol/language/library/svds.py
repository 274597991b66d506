"""Linear algebra."""

# Block Lanczos with thick restarts, on the Gram matrix of the shorter side, which is never formed.
# Vectors are rows. One search finds only part of what is wanted in two cases, and another search
# then goes on at right angles to all that has been found:
#
# - Squaring loses the small singular values beside a large one.
# - A block of b vectors finds at most b copies of a repeated value.

import math

import numpy as np

_LANCZOS_BLOCK = 4
# The smallest eigenvalue that a search is trusted with, as a part of its largest.
_LANCZOS_RANGE = 1e-3


def _orthonormal_rows(rows, basis):
    """Rows at right angles to each other and to `basis`, which with it span the given ones.

    Where those are dependent, random directions make up the number.
    """
    eps = float(np.finfo(rows.dtype).eps)
    for _ in range(8):
        rows = persist(np.linalg.qr(rows.T)[0].T)
        rows = persist(rows - (rows @ _adjoint(basis)) @ basis)
        lengths, turn = np.linalg.eigh(rows @ _adjoint(rows))
        if lengths[0] > 0.25:
            return persist(_adjoint(turn / np.sqrt(lengths)) @ rows)
        rows = rows + (eps / math.sqrt(rows.shape[1]) * randn(*rows.shape)).astype(rows.dtype)
    raise np.linalg.LinAlgError("the search found no new direction")


def _trusted_count(values, wanted, slack):
    """How many of these eigenvalues, largest first, can have no larger one missing before them."""
    count = max(1, sum([1 for value in values[:wanted] if value >= _LANCZOS_RANGE * values[0]]))
    for first in range(count - _LANCZOS_BLOCK):
        if values[first] - values[first + _LANCZOS_BLOCK - 1] <= slack:
            return sum([1 for value in values[:count] if values[first] - value <= slack])
    return count


def _lanczos_search(gram, found, wanted, largest, tol, maxiter):
    """Up to `wanted` leading eigenvectors of `gram` beyond `found`, and the first one's value.

    `largest` is the largest eigenvalue of all, or 0 if it is yet to be found.
    """
    b, n, dtype = _LANCZOS_BLOCK, found.shape[1], found.dtype
    eps = float(np.finfo(dtype).eps)
    room = min(max(5 * wanted, 60), n - len(found) - b)
    blocks = []
    block = _orthonormal_rows(randn(b, n).astype(dtype), found)
    # `gram` as the basis sees it, and the part of the newest block's image that lies in `previous`.
    projection = np.zeros((0, 0), dtype)
    previous, coupling = found[:0], np.zeros((b, 0), dtype)
    for _ in range(maxiter):
        image = persist(gram(block))
        own = persist(image @ _adjoint(block))
        rest = persist(image - own @ block - coupling @ previous)
        blocks.append(block)
        size = len(projection) + b
        border = np.concatenate([np.zeros((b, size - b - len(previous)), dtype), coupling, own], 1)
        widened = np.concatenate([projection, _adjoint(border[:, :-b])], 1)
        projection = persist(np.concatenate([widened, border]))

        previous = block
        block = _orthonormal_rows(rest, np.concatenate([found, *blocks]))
        coupling = persist(block @ _adjoint(rest))
        if size < wanted:
            continue

        values, vectors = np.linalg.eigh(projection)
        values, vectors = values[::-1], vectors[:, ::-1]
        listed = values.tolist()
        # The rounding errors of `gram` are about this large on these vectors.
        top = max(listed[0], eps * eps * largest)
        noise = eps * math.sqrt(top * max(top, largest))
        count = _trusted_count(listed, wanted, 100 * noise)
        leaks = coupling @ vectors[-b:]
        is_done = np.max(norm(leaks[:, :count], 0)) <= max(4 * noise, tol * listed[count - 1])
        if is_done or size + b > room:
            kept = count if is_done else min(wanted + (room - wanted) // 4, room - 2 * b)
            previous = persist(_adjoint(vectors[:, :kept]) @ np.concatenate(blocks))
            if is_done:
                return previous, top
            blocks, coupling = [previous], persist(leaks[:, :kept])
            projection = persist(np.eye(kept, dtype=dtype) * values[:kept])
    raise np.linalg.LinAlgError(
        f"the singular values did not converge in {maxiter} steps; raise maxiter or tol"
    )


@pieces
def svds(x, k=6, *, tol=0.0, maxiter=10000, seed=None):
    """`[U, s, Vt]` for the k largest singular values, largest first, of a dense or sparse matrix of
    any size. By default they are as accurate as the dtype allows.
    """
    a = _of_rank(x, 2, 2)
    k, n = _integer(k, "k"), min(a.shape)
    if not 1 <= k <= n:
        raise ValueError(f"k must be from 1 to {n} for the shape {a.shape}, not {k}")
    a = a.astype(_factored_dtype(a))
    a = persist(a) if a.layout == "sparse" else a
    scale = float(np.max(abs(a)))
    if not math.isfinite(scale):
        raise FloatingPointError("the matrix holds a NaN or an infinity")
    if n <= 2 * k + 6 * _LANCZOS_BLOCK:
        u, s, vt = np.linalg.svd(a.as_dense(), False)
        return [u[:, :k], s[:k], vt[:k]]
    if scale == 0:
        u, vt = np.eye(len(a), k, dtype=a.dtype), np.eye(k, a.shape[1], dtype=a.dtype)
        return [u, np.zeros(k, a.real.dtype), vt]

    is_tall = a.shape[1] == n
    tall = a if is_tall else a.T

    def gram(rows):
        columns = persist(tall @ persist(_adjoint(rows)) / scale)
        return (tall.T @ _conjugate(columns)).T / scale

    found, largest = np.zeros((0, n), a.dtype), 0.0
    while len(found) < k:
        rows, top = _lanczos_search(gram, found, k - len(found), largest, tol, maxiter)
        found, largest = persist(np.concatenate([found, rows])), max(largest, top)

    # This sees the values unsquared.
    u, s, turn = np.linalg.svd(persist(tall @ _adjoint(found)), False)
    vt = turn @ found
    return [u, s, vt] if is_tall else [vt.T, s, u.T]
