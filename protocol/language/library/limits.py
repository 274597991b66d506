"""Properties."""

import math

import numpy as np

# The bits of the exponent and of the fraction.
_FLOAT_BITS = {"float16": (5, 10), "bfloat16": (8, 7), "float32": (8, 23), "float64": (11, 52)}


@other
def finfo(dtype):
    """The limits of a floating dtype: `eps`, `max`, `min`, `tiny`, `bits` and the rest."""
    dtype = dtype.dtype if isinstance(dtype, np.ndarray) else _as_dtype(dtype)
    if dtype.kind not in "fc":
        raise ValueError(f"{dtype} is not floating; iinfo describes integers")
    dtype = np.zeros((), dtype).real.dtype
    exponent, fraction = _FLOAT_BITS[dtype.name]
    highest = 2 ** (exponent - 1)
    largest = (2 - 2.0**-fraction) * 2.0 ** (highest - 1)
    precision = int(fraction * math.log10(2))
    return _named_tuple(
        dtype=dtype,
        bits=8 * dtype.itemsize,
        eps=dtype.type(2.0**-fraction),
        epsneg=dtype.type(2.0 ** -(fraction + 1)),
        max=dtype.type(largest),
        min=dtype.type(-largest),
        tiny=dtype.type(2.0 ** (2 - highest)),
        smallest_normal=dtype.type(2.0 ** (2 - highest)),
        smallest_subnormal=dtype.type(2.0 ** (2 - highest - fraction)),
        precision=precision,
        resolution=dtype.type(10.0**-precision),
        nexp=exponent,
        nmant=fraction,
        machep=-fraction,
        negep=-fraction - 1,
        maxexp=highest,
        minexp=2 - highest,
    )


@other
def iinfo(int_type):
    """The limits of an integer dtype: `min`, `max` and `bits`."""
    dtype = int_type.dtype if isinstance(int_type, np.ndarray) else _as_dtype(int_type)
    if dtype.kind not in "iu":
        raise ValueError(f"{dtype} is not an integer dtype; finfo describes floats")
    bits = 8 * dtype.itemsize
    lowest = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
    return _named_tuple(dtype=dtype, bits=bits, min=lowest, max=lowest + 2**bits - 1)
