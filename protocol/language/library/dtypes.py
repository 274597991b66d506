"""Dtypes."""

import numpy as np

_KINDS_BY_NAME = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}

_KIND_ORDER = ("b", "u", "i", "f", "c")

_CASTINGS = ("no", "equiv", "safe", "same_kind", "unsafe")


def _converted(values, dtype):
    """As `np.array(values, dtype)`, but a tensor keeps its layout."""
    return values.astype(dtype) if isinstance(values, np.ndarray) else np.array(values, dtype)


def _dtype_from(x):
    return x.dtype if isinstance(x, (np.ndarray, list, tuple)) else _as_dtype(x)


def _common(*operands):
    """As `_promoted`, but for times and strings too."""
    dtypes = [x for x in operands if not isinstance(x, (int, float, complex))]
    if all(dtype.kind in "biufc" for dtype in dtypes):
        return _promoted(*operands)
    parts = [np.zeros(0, x if x in dtypes else np.array(x).dtype) for x in operands]
    return np.concatenate(parts).dtype


@other
def result_type(*arrays_and_dtypes):
    """The dtype of arithmetic on these tensors, dtypes and Python numbers."""
    if not arrays_and_dtypes:
        raise ValueError("at least one tensor or dtype is needed")
    numbers = [x for x in arrays_and_dtypes if isinstance(x, (int, float, complex))]
    dtypes = [_dtype_from(x) for x in arrays_and_dtypes if not isinstance(x, (int, float, complex))]
    # Floats come first, since two integers may need more bits together than each does as a float.
    return _common(*sorted(dtypes, key=lambda dtype: dtype.kind not in "fc"), *numbers)


@other
def promote_types(type1, type2, /):
    """The smallest dtype that holds both."""
    return _common(_as_dtype(type1), _as_dtype(type2))


@other
def common_type(*arrays):
    """The inexact dtype that holds all these tensors, with integers as float64."""
    dtypes = [_tensor(x).dtype for x in arrays]
    if any(dtype.kind not in "iufc" for dtype in dtypes):
        raise TypeError("bools, times and strings have no common inexact dtype")
    return _promoted(*[d if d.kind in "fc" else np.float64 for d in dtypes or [np.float16]])


@other
def min_scalar_type(a, /):
    """The smallest dtype of its kind whose range holds a number; of other tensors, their own."""
    x = _tensor(a)
    if x.ndim > 0 or x.dtype == bool:
        return x.dtype
    value = x.item()
    if x.dtype.kind in "iu":
        name, bits = ("uint", 0) if value >= 0 else ("int", 1)
        widths = [n for n in (8, 16, 32, 64) if max(value, -value - 1) < 2 ** (n - bits)]
        return _as_dtype(f"{name}{widths[0]}")
    size = np.maximum(np.abs(x.real), np.abs(x.imag)).item()
    if x.dtype.kind == "c":
        return np.complex64 if size < 3.4e38 else x.dtype
    if size < 65000 or not np.isfinite(size):
        return np.float16
    return np.float32 if size < 3.4e38 and x.dtype.itemsize > 4 else x.dtype


def _counts_months(dtype):
    return np.datetime_data(dtype)[0] in ("Y", "M")


@other
def can_cast(from_, to, casting="safe"):
    """Whether one dtype may be cast to another by this rule."""
    _check_choice(casting, "casting", _CASTINGS)
    source, target = _dtype_from(from_), _as_dtype(to)
    if casting in ("safe", "same_kind") and (source.kind in "MmU" or target.kind in "MmU"):
        if source.kind != target.kind:
            return source.kind in "biu" and target.kind == "m"
        if source.kind == "m" and _counts_months(source) != _counts_months(target):
            return source == np.timedelta64
        return casting == "same_kind" or _common(source, target) == target
    if casting == "same_kind":
        return _KIND_ORDER.index(source.kind) <= _KIND_ORDER.index(target.kind)
    if casting == "safe":
        return _promoted(source, target) == target
    return casting == "unsafe" or source == target


@other
def issubdtype(arg1, arg2):
    """Whether a dtype is another, or belongs to a family such as `np.floating`."""
    return _is_subdtype(_as_dtype(arg1), arg2)


@other
def isdtype(dtype, kind):
    """Whether a dtype is another, or of a kind such as 'integral', or any in a tuple of those."""
    if isinstance(kind, tuple):
        return any(np.isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return _as_dtype(dtype) == _as_dtype(kind)
    _check_choice(kind, "a kind", list(_KINDS_BY_NAME))
    return _as_dtype(dtype).kind in _KINDS_BY_NAME[kind]


@other
def iscomplexobj(x):
    """Whether the dtype is complex."""
    return _tensor(x).dtype.kind == "c"


@other
def isrealobj(x):
    """Whether the dtype is not complex."""
    return _tensor(x).dtype.kind != "c"


@other
def isscalar(element):
    """Whether it is a number, a string or a tensor of rank 0."""
    return isinstance(element, (int, float, complex, str, np.generic))


@other
def iterable(y):
    """Whether a loop can run over it."""
    return isinstance(y, (list, tuple, dict, str)) or (isinstance(y, np.ndarray) and y.ndim > 0)
