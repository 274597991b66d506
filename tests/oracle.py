"""Runs one text both in eindb and in NumPy, and compares what they give."""

import warnings

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

DTYPES = [
    *["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"],
    *["float16", "float32", "float64", "complex64", "complex128"],
]


def sample(shape, dtype, seed=0):
    """Values with many ties, and with the extremes of the dtype among them."""
    random = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    values = random.integers(-40, 40, shape) / (4 if dtype.kind in "fc" else 1)
    if dtype.kind == "b":
        return values > 0
    if dtype.kind == "c":
        return (np.trunc(values / 4) + 1j * random.integers(-3, 3, shape)).astype(dtype)
    if dtype.kind == "f":
        return values.astype(dtype)
    values = values.astype(np.int64).astype(dtype)
    values.flat[1::17], values.flat[5::17] = np.iinfo(dtype).min, np.iinfo(dtype).max
    return values


def in_numpy(program, arrays):
    """The value of the last line."""
    names = {"np": np} | {name: np.array(x) for name, x in arrays.items()}
    *statements, result = program.split("\n")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec("\n".join(statements), names)
        return np.asarray(eval(result, names))


def assert_same(ours, theirs, tolerance=0.0):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    if tolerance:
        assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
    else:
        assert_array_equal(ours, theirs)


def check(db, program, tolerance=0.0, **arrays):
    """Stores `arrays`, so that reads cross the edges of blocks, and compares the last line."""
    for name, x in arrays.items():
        db.put(name, np.asarray(x))
    assert_same(db.evaluate(program), in_numpy(program, arrays), tolerance)
