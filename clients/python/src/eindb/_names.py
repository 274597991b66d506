"""A name in a URL. The server checks names; here is only what a URL cannot carry to it."""

from contextlib import suppress
from urllib.parse import quote

from eindb import errors
from eindb._formats import URL_ENDINGS


def tensor_path(name: str, rest: str = "") -> str:
    if not isinstance(name, str):
        reason = "a name is a string"
    elif name in ("", ".", ".."):
        reason = "in a URL it would mean a folder"
    elif name.endswith(URL_ENDINGS):
        reason = f"in a URL, the ending .{name.rpartition('.')[2]} picks a format"
    else:
        with suppress(UnicodeEncodeError):
            return f"/v1/tensors/{quote(name, safe='')}{rest}"
        reason = "it is not valid Unicode"
    raise errors.BadRequestError(f"{name!r} cannot name a tensor: {reason}")


def tag_path(name: str) -> str:
    if not isinstance(name, str) or name in ("", ".", ".."):
        raise errors.BadRequestError(f"{name!r} cannot name a tag")
    return f"/v1/tags/{quote(name, safe='', errors='surrogatepass')}"
