"""Fails if a C++ file includes one from a higher layer, or from a room that it may not use."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent

# The layers of each room, lowest first. A layer is a folder with all that is under it, apart from
# the folders that are named here too; "." is the room's own.
LAYERS = {
    "core": """base memory kernels tensor exec/dense exec/sparse exec graph plan ops value inspect
        registry""",
    "storage": "base codec files catalog values commit transactions reclaim backup replication .",
    "protocol": """formats/base formats/io formats/text formats/json formats/binary
        formats/coordinate formats/display formats/table formats
        language/base language/python language/syntax language/labels language/runtime language
        tinychain/state tinychain/methods tinychain/runtime tinychain""",
    "clients/cli": "terminal http actions interactive .",
    "server": "base http following archive/places archive request console routes/common routes .",
}

# The other rooms that each may use.
USES = {
    "core": [],
    "storage": ["core"],
    "protocol": ["core"],
    "clients/cli": [],
    "server": ["core", "storage", "protocol", "clients/cli"],
}


class Layer(NamedTuple):
    room: str
    height: int


FOLDERS = {
    Path(room, folder): Layer(room, height)
    for room, folders in LAYERS.items()
    for height, folder in enumerate(folders.split())
}


def layer_of(path: Path) -> Layer | None:
    return next((FOLDERS[folder] for folder in path.parents if folder in FOLDERS), None)


def may_include(own: Layer, other: Layer | None) -> bool:
    if other is None:
        return False
    return other.height <= own.height if other.room == own.room else other.room in USES[own.room]


def faults(path: Path) -> Iterator[str]:
    own = layer_of(path)
    if own is None:
        yield f"{path}: its folder has no place in .ci/layers.py"
        return
    for number, line in enumerate((ROOT / path).read_text().splitlines(), 1):
        included = re.match(r'#include "(.*)"', line)
        if included and not may_include(own, layer_of(Path(included[1]))):
            yield f"{path}:{number}: {included[1]} is not below it"


def main() -> int:
    files = [
        file.relative_to(ROOT)
        for room in LAYERS
        for file in sorted((ROOT / room).rglob("*"))
        if file.suffix in (".cpp", ".h")
    ]
    found = [fault for file in files for fault in faults(file)]
    print(*found, f"layers: {len(found)} faults in {len(files)} files", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
