"""Checks a block chain over HTTP, from nothing but the bytes that docs/disk-format.md gives.

Usage: python check_chain.py http://localhost:8702/v1/tensors/NAME
"""

import hashlib
import io
import json
import struct
import sys
from datetime import datetime, timedelta, timezone
from typing import Any
from urllib.request import urlopen

import numpy as np

CHUNK = 4096
EPOCH = datetime.fromtimestamp(0, timezone.utc)

# A dense tensor's chunks or strings, or a sparse tensor's entries, by position.
Pieces = dict[tuple[int, ...], bytes]


def fetch(url: str) -> bytes:
    with urlopen(url) as response:
        return bytes(response.read())


def text(value: str) -> bytes:
    return struct.pack("<I", len(value.encode())) + value.encode()


def pieces_of(url: str, info: Any) -> Pieces:
    if info["dtype"] == "string":
        strings = np.load(io.BytesIO(fetch(f"{url}.npy?version={info['version']}")))
        return {(at,): text(one) for at, one in enumerate(strings.ravel().tolist())}
    if info["layout"] == "dense":
        data = fetch(f"{url}.bin?version={info['version']}")
        return {(at // CHUNK,): data[at : at + CHUNK] for at in range(0, len(data), CHUNK)}
    entries = np.load(io.BytesIO(fetch(f"{url}.npz?version={info['version']}")))
    # An npz file holds bfloat16 as float32, whose upper half it is.
    skipped = 2 if info["dtype"] == "bfloat16" else 0
    values = (value.tobytes()[skipped:] for value in entries["data"])
    return dict(zip(map(tuple, entries["coords"].T.tolist()), values, strict=True))


def digest_changes(before: Pieces, after: Pieces) -> bytes:
    digest = hashlib.sha256()
    for position in sorted(before.keys() | after.keys()):
        new = after.get(position) or bytes(len(before[position]))
        if new != before.get(position, b"").ljust(len(new), b"\0"):
            digest.update(struct.pack(f"<{len(position)}q", *position) + new)
    return digest.digest()


def digest_version(version: Any, info: Any, changes: bytes) -> str:
    time = datetime.fromisoformat(version["time"].replace("Z", "+00:00"))
    microseconds = (time - EPOCH) // timedelta(microseconds=1)
    shape, dims, message = info["shape"], info["dims"], version["message"]
    attrs = json.dumps(info["attrs"], sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    fields = [
        bytes.fromhex(version["previous"] or "00" * 32),
        struct.pack("<QQq", version["version"], version["commit"], microseconds),
        text(info["layout"]) + text(info["dtype"]),
        struct.pack(f"<B{len(shape)}q", len(shape), *shape),
        text(attrs),
        b"\0" if dims is None else b"\1" + b"".join(map(text, dims)),
        b"\0" if message is None else b"\1" + text(message),
        bytes([version["whole"]]) + changes,
    ]
    return hashlib.sha256(b"".join(fields)).hexdigest()


def check_chain(url: str) -> int:
    """Returns how many hashes were recomputed. Raises ValueError at the first that differs."""
    page = json.loads(fetch(f"{url}/history"))
    versions = page["versions"]
    while page["next"] is not None:
        page = json.loads(fetch(f"{url}/history?before={page['next']}"))
        versions += page["versions"]

    checked, last_hash = 0, None
    before: Pieces = {}
    for version in reversed(versions):
        info = json.loads(fetch(f"{url}/info?version={version['version']}"))
        after = pieces_of(url, info)
        # The first version left by pruning has nothing to be compared with, unless it is whole.
        if last_hash is not None or version["whole"]:
            changes = digest_changes({} if version["whole"] else before, after)
            linked = last_hash in (None, version["previous"])
            if not linked or digest_version(version, info, changes) != version["hash"]:
                raise ValueError(f"version {version['version']} does not match its hash")
            checked += 1
        before, last_hash = after, version["hash"]
    return checked


if __name__ == "__main__":
    print(check_chain(sys.argv[1]), "versions match their hashes")
