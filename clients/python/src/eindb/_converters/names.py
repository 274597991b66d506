"""A file's names as parts of tensors' names, and back.

What a name cannot hold is percent-encoded: "km/h" becomes "km%2Fh", and "a.csv" becomes "a%2Ecsv".
"""

import re
from urllib.parse import unquote

from eindb._formats import URL_ENDINGS
from eindb._groups import GROUP

MOST_NAME_BYTES = 255

_EMPTY = "%"
_ENDINGS = "|".join(ending[1:] for ending in URL_ENDINGS)
_FORBIDDEN = re.compile(
    rf"[/\x00-\x1f\x7f-\x9f\udc80-\udcff]|\.(?=({_ENDINGS})\Z)|\A\.(?=\.?\Z)|\A_(?={GROUP[1:]}\Z)"
)


def escaped(name: str) -> str:
    """Two names never give the same."""
    if _FORBIDDEN.search(name) or original(name) != name:
        return _FORBIDDEN.sub(_percents, name.replace("%", "%25"))
    return name or _EMPTY


def original(name: str) -> str:
    """Undoes `escaped`, and leaves any other name as it is."""
    if name == _EMPTY:
        return ""
    decoded = unquote(name, errors="surrogateescape")
    return decoded if decoded != name and escaped(decoded) == name else name


def _percents(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogateescape"))
