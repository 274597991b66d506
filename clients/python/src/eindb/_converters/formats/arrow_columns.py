"""Arrow's columns as tensors, which have no nulls, categories or lists; and back.

A null becomes NaN, NaT or the empty string, and integers and bools that have nulls become float64.
Where a real value would then pass for a null, or be rounded, the nulls are kept in a mask beside.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eindb._arrays import Array
from eindb._blocks import BLOCK_BYTES, Shape
from eindb._converters.report import Unfit
from eindb._converters.tree import Member
from eindb._progress import Progress

BOOL = np.dtype(bool)
# Few of Arrow's functions take these strings.
_VIEW = pa.string_view()

# Categories are kept for their order, and for those that are unused.
_MOST_CATEGORIES = 10_000


@dataclass(frozen=True)
class Survey:
    """What one pass over a column has shown."""

    element: Any
    inner: Shape
    """The lengths of its lists."""
    dtype: np.dtype[Any]
    nulls: Literal["within", "beside"] | None
    categories: list[Any] | None

    def gather(self, pieces: Iterable[Any], part: int) -> Array:
        """Part 0 is the values, and part 1 where they are null."""
        return np.concatenate([self._split(piece)[part] for piece in pieces])

    def _split(self, array: Any) -> tuple[Array, Array]:
        shape = (len(array), *self.inner)
        elements, present = _flattened(array, list(self.inner))
        values = np.full(math.prod(shape), _stand_in(self.dtype), self.dtype)
        nulls = np.ones(len(values), bool)
        is_valid = np.asarray(elements.is_valid())
        places = np.flatnonzero(present)[is_valid]
        values[places], nulls[places] = _to_numpy(elements.drop_null()), False
        return values.reshape(shape), nulls.reshape(shape)


def survey(kind: Any, batches: Iterable[Any], progress: Progress) -> Survey:
    element, depth = element_of(kind), _depth_of(kind)
    dtype = _to_numpy(pa.array([], element)).dtype
    inner: list[int | None] = [None] * depth
    has_nulls = has_null_rows = is_ambiguous = False
    categories: dict[Any, None] = {}
    for batch in batches:
        if pa.types.is_dictionary(kind) and len(categories) <= _MOST_CATEGORIES:
            categories |= dict.fromkeys(batch.dictionary[: _MOST_CATEGORIES + 1].to_pylist())
        elements, _ = _flattened(batch, inner)
        has_nulls |= elements.null_count > 0 or len(elements) < len(batch) * _size(inner)
        has_null_rows |= batch.null_count > 0
        values = _to_numpy(elements.drop_null())
        if dtype.kind in "iu":
            is_ambiguous |= bool(((values > 2**53) | (values < -(2**53))).any())
        else:
            is_ambiguous |= bool(_is_stand_in(values).any())
        progress.advance(batch.nbytes)

    if has_null_rows and 0 in inner:
        raise Unfit("its lists are empty or null, which a tensor cannot tell apart")
    nulls: Any = ("beside" if is_ambiguous else "within") if has_nulls else None
    if nulls == "within" and dtype.kind in "biu":
        dtype = np.dtype(float)
    is_kept = 0 < len(categories) <= _MOST_CATEGORIES and all(type(c) is str for c in categories)
    # A list that is always null gets one element, to say so.
    shape = _tensor_shape(kind) or tuple(int(has_nulls) if n is None else n for n in inner)
    return Survey(element, shape, dtype, nulls, list(categories) if is_kept else None)


def _size(inner: Iterable[int | None]) -> int:
    return math.prod(1 if extent is None else extent for extent in inner)


def _storage(kind: Any) -> Any:
    return kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not (
        pa.types.is_map(kind)
    )


def _depth_of(kind: Any) -> int:
    return 1 + _depth_of(_storage(kind).value_type) if _is_list(_storage(kind)) else 0


def _tensor_shape(kind: Any) -> Shape | None:
    """Arrow's own tensors are flat lists."""
    if not isinstance(kind, pa.FixedShapeTensorType):
        return None
    order = list(kind.permutation or ())
    return tuple(kind.shape) if order == sorted(order) else None


def element_of(kind: Any) -> Any:
    kind = _storage(kind)
    return element_of(kind.value_type) if _is_list(kind) or pa.types.is_dictionary(kind) else kind


def _flattened(array: Any, inner: list[Any]) -> tuple[Any, Array]:
    """The elements of the lists that are not null, and which places of the tensor they fill.

    The extents that `inner` lacks are filled in.
    """
    present = np.ones(len(array), bool)
    for axis in range(_depth_of(array.type)):
        is_tensor = _tensor_shape(array.type) is not None
        array = array.storage if isinstance(array, pa.ExtensionArray) else array
        lengths = pc.unique(pc.list_value_length(array).drop_null()).to_pylist()
        if pa.types.is_fixed_size_list(array.type):
            lengths = [array.type.list_size]
        if is_tensor or (inner[axis] is None and lengths):
            inner[axis] = lengths[0]
        if set(lengths) - {inner[axis]}:
            raise Unfit("its lists differ in length")
        present[present] = np.asarray(array.is_valid())
        present, array = np.repeat(present, inner[axis] or 0), array.flatten()
    array = array.storage if isinstance(array, pa.ExtensionArray) else array
    array = array.cast(pa.large_string()) if array.type == _VIEW else array
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array, present


def _to_numpy(elements: Any) -> Array:
    """None of them is null."""
    kind, types = elements.type, pa.types
    if types.is_null(kind):
        return np.empty(0)
    if types.is_decimal(kind):
        # Through text, each is rounded correctly.
        floats = elements.cast(pa.string()).cast(pa.float64())
        if not floats.cast(pa.string()).cast(kind, safe=False).equals(elements):
            raise Unfit("float64 would round its decimals")
        elements = floats
    elif types.is_time(kind):
        counts = elements.view(pa.int32() if types.is_time32(kind) else pa.int64())
        elements = counts.cast(pa.int64()).cast(pa.duration(kind.unit))
    elif not (types.is_primitive(kind) or kind in (pa.string(), pa.large_string(), _VIEW)):
        raise Unfit(f"no tensor holds values of the type {kind}")
    return np.asarray(elements.to_numpy(zero_copy_only=False))


def _stand_in(dtype: np.dtype[Any]) -> Any:
    return {"f": np.nan, "m": "NaT", "M": "NaT", "O": ""}.get(dtype.kind, 0)


def _is_stand_in(values: Array) -> Array:
    return np.asarray(values == "" if values.dtype == object else values != values)


def type_for(member: Member, zone: object) -> Any:
    dtype = _in_arrows_units(member.dtype)
    if dtype.kind == "c":
        raise ValueError("Parquet has no complex numbers")
    kind = pa.string() if dtype.kind == "O" else pa.from_numpy_dtype(dtype)
    if pa.types.is_timestamp(kind) and isinstance(zone, str):
        kind = pa.timestamp(kind.unit, zone)
    for extent in reversed(member.shape[1:]):
        kind = pa.list_(kind, extent or -1)
    return kind


def _in_arrows_units(dtype: np.dtype[Any]) -> np.dtype[Any]:
    unit = np.datetime_data(dtype)[0] if dtype.kind in "mM" else None
    if dtype.kind == "M" and unit in ("Y", "M", "W", "D"):
        return np.dtype("M8[D]")
    return np.dtype(f"{dtype.kind}8[s]") if unit in ("W", "D", "h", "m") else dtype


def _rows_per_block(member: Member) -> int:
    return max(1, BLOCK_BYTES // max(1, math.prod(member.shape[1:]) * member.item_size))


def holds(kind: Any, member: Member, nulls: Member | None) -> bool:
    """Whether a type gives the member's values back."""
    if _depth_of(kind) != member.ndim - 1 and _tensor_shape(kind) != member.shape[1:]:
        return False
    dtype = _to_numpy(pa.array([], element_of(kind))).dtype
    is_lossy = pa.types.is_decimal(element_of(kind)) or pa.types.is_null(element_of(kind))
    was_widened = member.dtype == float and dtype.kind in "biu"
    if dtype != member.dtype and not was_widened:
        return False
    # Only what can fail is tried on every row.
    is_certain = not (is_lossy or was_widened or pa.types.is_dictionary(kind))
    length = min(1, member.shape[0]) if is_certain else member.shape[0]
    step = _rows_per_block(member)
    try:
        for start in range(0, length, step):
            array_of(member, nulls, slice(start, min(start + step, length)), kind)
    except pa.ArrowException:
        return False
    return True


def array_of(member: Member, nulls: Member | None, rows: slice, kind: Any) -> Any:
    """Raises Arrow's error if the type would change a value."""
    note, rest = member.notes.get("arrow", {}), [slice(None)] * (member.ndim - 1)
    # Long strings take far more memory in NumPy than in Arrow.
    step = _rows_per_block(member)
    pieces, masks = [], []
    for start in range(rows.start, rows.stop, step):
        region = (slice(start, min(start + step, rows.stop)), *rest)
        values = member[region].astype(_in_arrows_units(member.dtype), copy=False).ravel()
        mask = np.isnat(values) if values.dtype.kind in "mM" else np.zeros(len(values), bool)
        if nulls is not None:
            # A null that has since been given a value is one no longer.
            is_unset = values == 0 if values.dtype.kind in "iu" else _is_stand_in(values)
            mask |= nulls[region].ravel().astype(bool) & is_unset
        elif note.get("nulls") == "within":
            mask |= _is_stand_in(values)
        pieces.append(pa.array(values, pa.string() if values.dtype == object else None, mask=mask))
        masks.append(mask)
    elements = _converted(pa.concat_arrays(pieces), element_of(kind))
    if pa.types.is_dictionary(kind):
        known = pa.array(note.get("categories") or [], elements.type)
        categories = pc.unique(pa.concat_arrays([known, elements.drop_null()]))
        codes = pc.index_in(elements, categories).cast(kind.index_type)
        return pa.DictionaryArray.from_arrays(codes, categories, ordered=kind.ordered)
    shape = (rows.stop - rows.start, *member.shape[1:])
    return _nested(elements, np.concatenate(masks).reshape(shape), kind)


def _converted(elements: Any, kind: Any) -> Any:
    if pa.types.is_decimal(kind):
        return elements.cast(pa.string()).cast(kind)
    if pa.types.is_time(kind):
        counts = elements.cast(pa.int64())
        return counts.cast(pa.int32() if pa.types.is_time32(kind) else pa.int64()).cast(kind)
    if pa.types.is_null(kind) and elements.null_count == len(elements):
        return pa.nulls(len(elements))
    converted = elements.cast(kind)
    if pa.types.is_boolean(kind) and not converted.cast(elements.type).equals(elements):
        raise pa.ArrowInvalid("not all are 0 or 1")
    return converted


def _nested(elements: Any, nulls: Array, kind: Any) -> Any:
    """A list whose elements are all null is null itself."""
    if _tensor_shape(kind):
        nulls = nulls.reshape(len(nulls), -1)
    for axis in reversed(range(1, nulls.ndim)):
        extent, count = nulls.shape[axis], math.prod(nulls.shape[:axis])
        is_null = nulls.reshape(count, math.prod(nulls.shape[axis:])).all(1) & (nulls.size > 0)
        offsets = pa.array(np.arange(count + 1) * extent)
        elements = pa.LargeListArray.from_arrays(offsets, elements)
        if is_null.any():
            elements = elements.take(pa.array(np.arange(count), mask=is_null))
    stored = elements.cast(_storage(kind))
    return pa.ExtensionArray.from_storage(kind, stored) if kind != _storage(kind) else stored
