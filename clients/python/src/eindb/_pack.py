"""The server's format `pack`, in which any reply has its tensors in binary."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

from eindb._arrays import Values, bfloat16_bits, receive, row_major_chunks, to_scipy, unwrap
from eindb._http import Body, Chunk, Response

MEDIA_TYPE = "application/x-eindb-pack"
_SIGNATURE = b"\x89EINDB\r\n"


def bfloat16_body(values: Values) -> Body:
    """Keeps every bit, whereas going through float32 would make a signalling NaN quiet."""
    outline: dict[str, object] = {"layout": "dense", "dtype": "bfloat16", "shape": values.shape}
    if values.coords is not None:
        outline |= {"layout": "sparse", "nnz": len(values.data)}
    text = json.dumps(outline).encode()

    def chunks() -> Iterator[Chunk]:
        yield _SIGNATURE + len(text).to_bytes(8, "little") + text
        if values.coords is not None:
            yield from row_major_chunks(values.coords.astype("int64", copy=False))
        yield from row_major_chunks(bfloat16_bits(values.data))

    return Body(chunks, content_type=MEDIA_TYPE)


def _plain(values: Values) -> Any:
    return unwrap(values.data) if values.coords is None else to_scipy(values)


def read_value(response: Response, convert: Callable[[Values], Any] = _plain) -> Any:
    """The reply, as Python's values, with what `convert` makes of each tensor."""
    length = int.from_bytes(response.read(len(_SIGNATURE) + 8)[len(_SIGNATURE) :], "little")
    value = _filled(json.loads(response.read(length)), response, convert)
    response.read_all()
    return value


def _filled(outline: Any, response: Response, convert: Callable[[Values], Any]) -> Any:
    if isinstance(outline, list):
        return [_filled(item, response, convert) for item in outline]
    if not isinstance(outline, dict):
        return outline
    if "items" in outline:
        return {key: _filled(item, response, convert) for key, item in outline["items"]}
    shape, dtype = tuple(outline["shape"]), outline["dtype"]
    if outline["layout"] == "sparse":
        coords = receive(response, (len(shape), outline["nnz"]), "int64")
        return convert(Values(receive(response, (outline["nnz"],), dtype), shape, dtype, coords))
    data = receive(response, shape, f"U{outline['width']}" if dtype == "string" else dtype)
    return convert(Values(data, shape, dtype))
