"""Sets."""

import numpy as np


def unique_values(x):
    """The sorted distinct elements, with each NaN on its own."""
    return np.unique(x, equal_nan=False)


@several
def unique_counts(x):
    """`unique_values`, and how often each occurs."""
    values, counts = np.unique(x, return_counts=True, equal_nan=False)
    return _named_tuple(values=values, counts=counts)


@several
def unique_inverse(x):
    """`unique_values`, and which of them each element is."""
    values, inverse = np.unique(x, return_inverse=True, equal_nan=False)
    return _named_tuple(values=values, inverse_indices=inverse)


@several
def unique_all(x):
    """`unique_values`, where each first is, which of them each element is, and their counts."""
    values, firsts, inverse, counts = np.unique(x, True, True, True, equal_nan=False)
    return _named_tuple(values=values, indices=firsts, inverse_indices=inverse, counts=counts)


def isin(element, test_elements, assume_unique=False, invert=False, *, kind=None):
    """Whether each element is among the test elements."""
    x, known = _tensor(element), np.array(test_elements).flatten()
    if kind is not None:
        _check_choice(kind, "kind", ("sort", "table"))
    if x.dtype.kind in "iu" and known.dtype.kind in "iu" and _promoted(x, known).kind == "f":
        # That float could not tell large integers apart.
        limits = np.iinfo(x.dtype)
        known = known[(known >= limits.min) & (known <= limits.max)].astype(x.dtype)
    if x.dtype.kind == "M" and known.dtype.kind == "U":
        known = known.astype(np.datetime64)
    if len(known) == 0:
        return np.full(x.shape, bool(invert))
    known = np.sort(known)
    nearest = np.take(known, np.searchsorted(known, x), mode="clip")
    return nearest != x if invert else nearest == x


def _as_set(x, assume_unique):
    return np.ravel(x) if assume_unique else np.unique(x)


def union1d(ar1, ar2):
    """The sorted distinct elements of either."""
    return np.unique(np.concatenate([_tensor(ar1), _tensor(ar2)], None))


@several
def intersect1d(ar1, ar2, assume_unique=False, return_indices=False):
    """The sorted distinct elements of both; if asked, with where each first is in each."""
    if not return_indices:
        both = np.sort(np.concatenate([_as_set(x, assume_unique) for x in (ar1, ar2)]))
        return both[:-1][both[1:] == both[:-1]]
    (a, a_firsts), (b, b_firsts) = np.unique(ar1, True), np.unique(ar2, True)
    joined = np.concatenate([a, b])
    order = np.argsort(joined)
    both = joined[order]
    pairs = np.flatnonzero(both[1:] == both[:-1])
    return both[pairs], a_firsts[order[pairs]], b_firsts[order[pairs + 1] - len(a)]


def setdiff1d(ar1, ar2, assume_unique=False):
    """The sorted distinct elements of the first that are not in the second."""
    values = _as_set(ar1, assume_unique)
    return values[np.isin(values, ar2, invert=True)]


def setxor1d(ar1, ar2, assume_unique=False):
    """The sorted distinct elements that are in just one of the two."""
    both = np.sort(np.concatenate([_as_set(x, assume_unique) for x in (ar1, ar2)]))
    if len(both) == 0:
        return both
    differs = np.pad(both[1:] != both[:-1], 1, constant_values=True)
    return both[differs[1:] & differs[:-1]]
