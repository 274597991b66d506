"""Shape."""

import numpy as np


def _bit_values(bitorder):
    _check_choice(bitorder, "bitorder", ("big", "little"))
    values = np.array([1, 2, 4, 8, 16, 32, 64, 128], np.uint8)
    return values[::-1] if bitorder == "big" else values


def packbits(a, /, axis=None, bitorder="big"):
    """Each eight elements along an axis as the bits of one uint8."""
    a, axis = _flat_without(axis, _with_rank(a, 1))
    if a.dtype.kind not in "biu":
        raise TypeError(f"expected integers or bools, but got {a.dtype}")
    bits = np.pad(np.moveaxis(a, axis, -1).astype(bool), {-1: (0, -a.shape[axis] % 8)})
    octets = bits.reshape(*bits.shape[:-1], bits.shape[-1] // 8, 8)
    return np.moveaxis((octets * _bit_values(bitorder)).sum(-1, np.uint8), -1, axis)


def unpackbits(a, /, axis=None, count=None, bitorder="big"):
    """The bits of each uint8 along an axis: `count` of them, or all but `-count`."""
    a, axis = _flat_without(axis, _with_rank(a, 1))
    if a.dtype != np.uint8:
        raise TypeError(f"expected uint8, but got {a.dtype}")
    total = 8 * a.shape[axis]
    count = total if count is None else _integer(count, "count")
    if count < -total:
        raise ValueError(f"cannot leave out {-count} of {total} bits")
    octets = np.expand_dims(a, axis + 1) & _on_axis(_bit_values(bitorder), axis + 1, a.ndim + 1)
    bits = (octets != 0).astype(np.uint8).reshape(_with_extent(a.shape, axis, total))
    return _between(np.pad(bits, {axis: (0, max(count - total, 0))}), axis, 0, count)
