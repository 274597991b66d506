"""Renders the client's tables from the server's listings. `./run generate` writes them."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parent / "src" / "eindb" / "_operations.py"
FORMATS = TABLE.with_name("_formats.py")

HEADER = '''"""The server's operations. Written by `./run generate`; do not edit."""

# ruff: noqa: E501
# fmt: off
from eindb._operation import (
    Eager,
    Gradient,
    Lazy,
    Operation,
    Pieces,
    Property,
    Result,
    Several,
    Spaced,
    Table,
)
'''

NUMPY = """

# Where one of NumPy's prefixes gives a name a meaning of its own; None if the server lacks that.
NUMPY: dict[str, Operation | None] = {{
{}}}
"""

FORMATS_TEXT = '''"""The server's formats. Written by `./run generate`; do not edit."""

# In a URL these pick a format, so the server would take "a.npy" to mean "a".
URL_ENDINGS = (
{in_url})

READABLE_ENDINGS = (
{readable})
'''

CLASSES = {
    "Methods": "What takes a tensor first: `x.f(...)` is `eindb.f(x, ...)`.",
    "Functions": "What makes a tensor from something else.",
    "Dense": "Constructors of dense tensors.",
    "Sparse": "Constructors of sparse tensors.",
}

# These are written by hand, as members of Tensor and of Database.
OF_TENSOR = {"dtype", "itemsize", "layout", "nbytes", "ndim", "nnz", "schema", "shape", "size"}
OF_DATABASE = {"append", "drop", "load", "names", "rechunk", "rename", "save"}
# Python has its own `len`; `seed` and `persist` reach no further than the program that calls them.
# The rest take or give what cannot travel, such as a function; NumPy's own serve instead.
LEFT_OUT = OF_TENSOR | OF_DATABASE | {"len", "persist", "seed"}
LEFT_OUT |= {"default_rng", "finfo", "iinfo", "shuffle"}
LEFT_OUT |= {"apply_along_axis", "apply_over_axes", "fromfunction", "piecewise", "vectorize"}
LEFT_OUT |= {"mask_indices"}
# A lazy tensor has no labels of its own; xarray keeps those.
LEFT_OUT |= {"attrs", "coords", "dims", "isel", "sel"}
# These write in place, which here is done by assignment.
LEFT_OUT |= {"copyto", "fill", "fill_diagonal", "place", "put", "put_along_axis", "putmask"}

KINDS = {"tensor": "Lazy", "several": "Several", "pieces": "Pieces", "other": "Eager"}
OWN_KINDS = {"grad": "Gradient", "linspace": "Spaced"}

TENSOR_PARAMETERS = {"x", "x1", "y", "a", "condition", "loss"}
# As methods, these would take the tensor for their condition.
NO_METHODS = {"compress", "extract"}


def signature(parameters: Iterable[dict[str, Any]]) -> str:
    words: list[str] = []
    for parameter in parameters:
        if parameter["kind"] == "keyword" and not any(word[0] == "*" for word in words):
            words.append("*")
        star = {"variadic": "*", "other_keywords": "**"}.get(parameter["kind"], "")
        default = "" if star or parameter["default"] is None else f"={parameter['default']}"
        words.append(star + "|".join([parameter["name"], *parameter["aliases"]]) + default)
    return ", ".join(words)


def entries(operation: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """For each of the operation's names, where it belongs and its line."""
    main_name, parameters = operation["name"], operation["parameters"]
    if main_name in LEFT_OUT:
        return
    kind = OWN_KINDS.get(main_name, KINDS[operation["gives"]])
    kind = "Property" if operation["property"] else kind
    is_method = bool(parameters) and parameters[0]["name"] in TENSOR_PARAMETERS
    is_method &= main_name not in NO_METHODS
    for name in [main_name, *operation["aliases"]]:
        owner, _, attribute = name.rpartition(".")
        texts = (name, signature(parameters), operation["description"])
        entry = f"{kind}({', '.join(json.dumps(text, ensure_ascii=False) for text in texts)})"
        if owner.startswith("np"):
            yield "NUMPY", f'    "{name}": {entry},\n'
        else:
            yield owner or ("Methods" if is_method else "Functions"), f"    {attribute} = {entry}\n"


def render(operations: Sequence[dict[str, Any]]) -> str:
    lines: dict[str, list[str]] = {owner: [] for owner in [*CLASSES, "NUMPY"]}
    for operation in operations:
        for owner, line in entries(operation):
            lines[owner].append(line)
    homonyms = {name for each in operations for name in each["homonyms"]}
    present = {name for each in operations for name in [each["name"], *each["aliases"]]}
    lines["NUMPY"] += [f'    "{name}": None,\n' for name in homonyms - present]
    classes = "".join(
        f'\n\nclass {owner}(Table[Result]):\n    """{purpose}"""\n\n'
        + "".join(sorted(lines[owner]))
        for owner, purpose in CLASSES.items()
    )
    return HEADER + classes + NUMPY.format("".join(sorted(lines["NUMPY"])))


def render_formats(formats: Sequence[dict[str, Any]]) -> str:
    def endings(flag: str) -> str:
        return "".join(f'    ".{each["name"]}",\n' for each in formats if each[flag])

    return FORMATS_TEXT.format(in_url=endings("url_ending"), readable=endings("read"))


if __name__ == "__main__":
    sys.exit("./run generate starts a server, and writes the tables from its listings")
