"""Writes docs/reference.md and the Python client's tables from a server: `./run generate`."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from clients.python import generate_operations as client
from tests.harness import ROOT, Client, Server

PAGE = ROOT / "docs" / "reference.md"

INTRODUCTION = """\
<!-- Generated from the registry by `python -m tests.reference`; edit the registry instead. -->

# Function reference

Each operation on a tensor can be written `f(x, ...)` or `x.f(...)`, and with NumPy's prefixes:
`np.`, `np.linalg.` or `np.random.`. Those shown as `x.name` need no parentheses. `grad` passes
through those marked ∂. `GET /v1/operations` gives the same list as JSON, and
[the language](language.md) describes the rest.
"""


def heading(operation: Any) -> str:
    name = operation["name"]
    return f"`x.{name}`" if operation["property"] else f"`{name}({operation['signature']})`"


def other_names(operation: Any) -> str:
    keywords = [
        f"`{alias}=` for `{parameter['name']}=`"
        for parameter in operation["parameters"]
        if parameter["default"] is not None or parameter is not operation["parameters"][0]
        for alias in parameter["aliases"]
    ]
    return ", ".join([f"`{alias}`" for alias in operation["aliases"]] + keywords)


def table_row(operation: Any) -> str:
    meaning = operation["description"] + (" ∂" if operation["differentiable"] else "")
    cells = [heading(operation), meaning, other_names(operation)]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def render(server: Client) -> str:
    tables: dict[str, str] = {}
    for operation in server.request("GET", "/v1/operations").json()["operations"]:
        tables[operation["family"]] = tables.get(operation["family"], "") + table_row(operation)
    links = " · ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in tables)
    header = "| Operation | Gives | Also |\n| --- | --- | --- |\n"
    sections = "".join(f"\n## {title}\n\n{header}{rows}" for title, rows in tables.items())
    return f"{INTRODUCTION}\n{links}\n{sections}"


def generate(server: Client) -> None:
    operations = server.request("GET", "/v1/operations").json()["operations"]
    formats = server.request("GET", "/v1/formats").json()["formats"]
    PAGE.write_text(render(server), encoding="utf-8")
    client.TABLE.write_text(client.render(operations), encoding="utf-8")
    client.FORMATS.write_text(client.render_formats(formats), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as running:
        generate(running)
