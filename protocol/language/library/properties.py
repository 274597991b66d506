"""Properties."""

import numpy as np


@other
@property
def itemsize(x):
    """The bytes in one element, or None for strings."""
    return _tensor(x).dtype.itemsize


@other
def array_equiv(a1, a2):
    """Whether the shapes broadcast together, and all the elements are then equal."""
    pairs = zip(np.shape(a1)[::-1], np.shape(a2)[::-1], strict=False)
    return all(m == n or 1 in (m, n) for m, n in pairs) and not np.not_equal(a1, a2).any()
