"""Parquet, through pyarrow. Each column is a tensor along the axis "row", and a struct a group."""

from __future__ import annotations

import base64
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eindb import _attrs
from eindb._blocks import BLOCK_BYTES, Region
from eindb._converters.formats import arrow_columns
from eindb._converters.report import Report, Unfit, exporting, refusal
from eindb._converters.tree import Member, Node
from eindb._dtypes import STRING_BYTES
from eindb._progress import Progress

ROW = "row"
# The ending of the tensor that says where a column is null, if its values cannot.
NULLS = ".isnull"

# The key of Arrow's metadata for the attrs that are not text.
_TYPED_ATTRS = b"eindb"
_BATCH_BYTES = 4 << 20


class _Column:
    """Gives any rows, cheaply if they are asked for in order."""

    def __init__(self, file: Any, path: tuple[str, ...]) -> None:
        self._file, self._path = file, path
        self._batches: Iterator[Any] = iter(())
        self._held: list[Any] = []
        self._start = math.inf

    def batches(self) -> Iterator[Any]:
        name = ".".join(self._path)
        for index in range(self._file.num_row_groups):
            rows = self._batch_rows(self._file.metadata.row_group(index), name)
            for batch in self._file.iter_batches(rows, [index], [name], use_threads=False):
                array = batch[self._path[0]]
                for field in self._path[1:]:
                    array = array.flatten()[array.type.get_field_index(field)]
                yield array

    @staticmethod
    def _batch_rows(group: Any, name: str) -> int:
        leaves = (group.column(index) for index in range(group.num_columns))
        own = [leaf for leaf in leaves if f"{leaf.path_in_schema}.".startswith(f"{name}.")]
        size = sum(max(16 * leaf.num_values, leaf.total_uncompressed_size) for leaf in own)
        return max(1, min(int(_BATCH_BYTES * group.num_rows // max(1, size)), 1 << 16))

    def rows(self, start: int, stop: int) -> Iterator[Any]:
        """In pieces."""
        if start < self._start:
            self._batches, self._held, self._start = self.batches(), [], 0
        while start < stop:
            batch = self._held.pop() if self._held else next(self._batches)
            first, end = int(self._start), int(self._start) + len(batch)
            if start < end:
                yield batch[start - first : stop - first]
            if stop < end:
                self._held.append(batch)
                return
            start, self._start = max(start, end), end
        if stop == self._file.metadata.num_rows:
            self._batches = iter(())  # Each open column has buffers.


@contextmanager
def read(path: Path, report: Report) -> Iterator[Node]:
    options = {"buffer_size": 1 << 20, "pre_buffer": False, "page_checksum_verification": True}
    with pq.ParquetFile(path, **options) as file:
        yield _node(file, file.schema_arrow, file.schema_arrow.metadata, (), report)


def _node(file: Any, fields: Any, metadata: Any, path: tuple[str, ...], report: Report) -> Node:
    names = [field.name for field in fields]
    node = Node(_attrs_of(metadata)[0])
    if names != sorted(names) or any(pa.types.is_struct(field.type) for field in fields):
        node.notes["order"] = names
    for field in fields:
        own = (*path, field.name)
        if names.count(field.name) > 1:
            raise ValueError(f"it has several columns named {field.name!r}")
        if pa.types.is_struct(field.type):
            node.groups[field.name] = _node(file, field.type, field.metadata, own, report)
            continue
        try:
            values, nulls = _members(_Column(file, own), field, file.metadata.num_rows)
            if nulls is not None and field.name + NULLS in names:
                raise Unfit(f"its nulls need the name {field.name + NULLS!r}, which is taken")
        except Unfit as reason:
            report.leave_out("/".join(own), reason)
            continue
        node.members[field.name] = values
        if nulls is not None:
            node.members[field.name + NULLS] = nulls
    return node


def _members(column: _Column, field: Any, length: int) -> tuple[Member, Member | None]:
    """The values, and where they are null unless the values say so."""
    with closing(Progress(f"checking {field.name!r}", None)) as progress:
        survey = arrow_columns.survey(field.type, column.batches(), progress)
    attrs, kept_dims = _attrs_of(field.metadata)
    inner = [f"{field.name}_dim_{axis}" for axis in range(1, len(survey.inner) + 1)]
    dims = tuple(kept_dims if len(kept_dims) == 1 + len(inner) else [ROW, *inner])
    if zone := getattr(survey.element, "tz", None):
        attrs["timezone"] = zone
    note = {
        "field": base64.b64encode(pa.schema([field.remove_metadata()]).serialize()).decode(),
        "nulls": survey.nulls,
        "categories": survey.categories,
    }

    def reader(part: int) -> Any:
        def read(region: Region) -> Any:
            pieces = column.rows(region[0].start, region[0].stop)
            return survey.gather(pieces, part)[(slice(None), *region[1:])]

        return read

    shape, chunk = (length, *survey.inner), (1, *(max(1, extent) for extent in survey.inner))
    values = Member(shape, survey.dtype, reader(0), attrs, dims, chunk, {"arrow": note})
    nulls = Member(shape, arrow_columns.BOOL, reader(1), {}, dims, chunk)
    return values, nulls if survey.nulls == "beside" else None


def _attrs_of(metadata: Mapping[bytes, bytes] | None) -> tuple[dict[str, Any], list[str]]:
    """And the names of the axes, if an export kept them."""
    pairs = dict(metadata or {})
    typed = json.loads(pairs.pop(_TYPED_ATTRS, "{}"))
    attrs = {_text(key): _text(value) for key, value in pairs.items()}
    return attrs | _attrs.from_json(typed), _attrs.notes_of(typed).get("dims", [])


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _metadata(attrs: Mapping[str, Any], dims: object = None) -> dict[bytes, bytes] | None:
    texts = {key: value for key, value in attrs.items() if isinstance(value, str)}
    typed = _attrs.to_json({k: v for k, v in attrs.items() if k not in texts}, {"dims": dims})
    if typed:
        texts[_TYPED_ATTRS.decode()] = json.dumps(typed)
    raw = {"errors": "surrogateescape"}
    return {key.encode(**raw): value.encode(**raw) for key, value in texts.items()} or None


def write(tree: Node, path: Path, report: Report) -> None:
    members = tree.leaves()
    length = next((member.shape[0] for member in members.values() if member.shape), 0)
    for name, member in members.items():
        if member.shape[:1] != (length,):
            reason = f"a column needs {length:,} rows, but its shape is {list(member.shape)}"
            raise refusal(name, reason)
    row_bytes = sum(
        math.prod(member.shape[1:]) * min(member.item_size, STRING_BYTES)
        for member in members.values()
    )
    step = max(1, BLOCK_BYTES // max(1, row_bytes))

    schema = pa.schema(_fields(tree, ""), _metadata(tree.attrs))
    with (
        pq.ParquetWriter(path, schema, write_page_checksum=True) as writer,
        Progress("writing", length * row_bytes) as progress,
    ):
        for start in range(0, length, step):
            rows = slice(start, min(start + step, length))
            writer.write_table(pa.table(_arrays(tree, schema, rows, ""), schema=schema))
            progress.advance((rows.stop - start) * row_bytes)


def _nulls_of(node: Node, name: str) -> Member | None:
    member, nulls = node.members.get(name), node.members.get(name + NULLS)
    is_beside = member and member.notes.get("arrow", {}).get("nulls") == "beside"
    return nulls if is_beside and member and nulls and nulls.shape == member.shape else None


def _fields(node: Node, path: str) -> list[Any]:
    fields = []
    for name, child in node.children().items():
        if name.endswith(NULLS) and _nulls_of(node, name.removesuffix(NULLS)):
            continue
        with exporting(path + name):
            if isinstance(child, Member):
                fields.append(_field(name, child, _nulls_of(node, name)))
            elif below := _fields(child, f"{path}{name}/"):
                fields.append(pa.field(name, pa.struct(below), metadata=_metadata(child.attrs)))
    return fields


def _field(name: str, member: Member, nulls: Member | None) -> Any:
    """It has the type that the column came with, if that still holds the values."""
    attrs = dict(member.attrs)
    field = pa.field(name, arrow_columns.type_for(member, attrs.get("timezone")))
    if serialized := member.notes.get("arrow", {}).get("field"):
        (old,) = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(serialized)))
        if arrow_columns.holds(old.type, member, nulls):
            field = old.with_name(name)
    if member.dtype.kind == "M" and getattr(arrow_columns.element_of(field.type), "tz", None):
        attrs.pop("timezone", None)
    is_plain = member.dims is None or member.dims[0] == ROW
    return field.with_metadata(_metadata(attrs, None if is_plain else member.dims) or {})


def _arrays(node: Node, fields: Any, rows: slice, path: str) -> list[Any]:
    arrays = []
    for field in fields:
        name = field.name
        if name in node.groups:
            below = _arrays(node.groups[name], field.type, rows, f"{path}{name}/")
            arrays.append(pa.StructArray.from_arrays(below, fields=list(field.type)))
            continue
        with exporting(path + name):
            member, nulls = node.members[name], _nulls_of(node, name)
            arrays.append(arrow_columns.array_of(member, nulls, rows, field.type))
    return arrays
