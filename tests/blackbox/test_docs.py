"""The docs say what the product does."""

import re

import pytest

from tests import reference
from tests.examples import check_shell_examples, code_blocks, run_script
from tests.harness import ROOT

DOCS = ROOT / "docs"

RUNNABLE_PAGES = [
    "cli.md",
    "../README.md",
    "durability.md",
    "examples.md",
    "http.md",
    "inspection.md",
    "language.md",
    "sparse.md",
]


@pytest.mark.parametrize("page", RUNNABLE_PAGES)
def test_shell_examples(page, serve, tmp_path):
    check_shell_examples(DOCS / page, serve(), tmp_path)


def test_javascript_example(db, tmp_path):
    (script,) = code_blocks(DOCS / "examples.md", "js")
    shown = re.findall(r"^// → (.*)$", script, re.MULTILINE)
    output = run_script(
        ["node", "--no-warnings", "--input-type=module", "-e"], script, db, tmp_path
    )
    assert shown and output.splitlines() == shown


def test_the_reference_is_current(db):
    page = reference.PAGE.read_text(encoding="utf-8")
    assert page == reference.render(db), "run: python -m tests.reference"
