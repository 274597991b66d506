"""The server's format `pack`, in which any reply has its tensors in binary."""

from __future__ import annotations

import json
from typing import Any

from eindb._arrays import Values, receive, to_scipy, unwrap
from eindb._http import Response

MEDIA_TYPE = "application/x-eindb-pack"
_SIGNATURE_BYTES = 8


def read_value(response: Response) -> Any:
    """The reply, as Python's and NumPy's values."""
    length = int.from_bytes(response.read(_SIGNATURE_BYTES + 8)[_SIGNATURE_BYTES:], "little")
    value = _filled(json.loads(response.read(length)), response)
    response.read_all()
    return value


def _filled(outline: Any, response: Response) -> Any:
    if isinstance(outline, list):
        return [_filled(item, response) for item in outline]
    if not isinstance(outline, dict):
        return outline
    if "items" in outline:
        return {key: _filled(item, response) for key, item in outline["items"]}
    shape, dtype = tuple(outline["shape"]), outline["dtype"]
    if outline["layout"] == "sparse":
        coords = receive(response, (len(shape), outline["nnz"]), "int64")
        return to_scipy(Values(receive(response, (outline["nnz"],), dtype), shape, dtype, coords))
    return unwrap(receive(response, shape, f"U{outline['width']}" if dtype == "string" else dtype))
