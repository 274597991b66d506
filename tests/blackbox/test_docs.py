"""The docs say what the product does."""

import re
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests import reference
from tests.examples import check_shell_examples, code_blocks, run_script
from tests.harness import ROOT

DOCS = ROOT / "docs"

RUNNABLE_PAGES = [
    "arithmetic.md",
    "cli.md",
    "csv.md",
    "../README.md",
    "dates-and-strings.md",
    "durability.md",
    "examples.md",
    "forks.md",
    "formats.md",
    "http.md",
    "inspection.md",
    "labels.md",
    "language.md",
    "linear-algebra.md",
    "numpy-coverage.md",
    "retries.md",
    "running-requests.md",
    "sparse.md",
    "tiles-and-compression.md",
    "transactions.md",
    "versions.md",
]


@pytest.mark.parametrize("page", RUNNABLE_PAGES)
def test_shell_examples(page, serve, tmp_path):
    check_shell_examples(DOCS / page, serve(), tmp_path)


def check_python_example(page, server, folder):
    script = "".join(code_blocks(DOCS / page, "python"))
    with_client = ["env", f"PYTHONPATH={ROOT / 'clients/python/src'}", sys.executable, "-c"]
    output = run_script(with_client, script, server, folder)
    assert script and output.splitlines() == re.findall(r"^# → (.*)$", script, re.MULTILINE)


def test_the_tour(serve, tmp_path):
    server = serve()
    check_shell_examples(DOCS / "tour.md", server, tmp_path)
    check_python_example("tour.md", server, tmp_path)


def test_javascript_example(db, tmp_path):
    (script,) = code_blocks(DOCS / "examples.md", "js")
    shown = re.findall(r"^// → (.*)$", script, re.MULTILINE)
    output = run_script(
        ["node", "--no-warnings", "--input-type=module", "-e"], script, db, tmp_path
    )
    assert shown and output.splitlines() == shown


@pytest.mark.full
def test_the_sentence_embeddings_are_pytorchs(serve, tmp_path, monkeypatch):
    import torch
    from transformers import AutoModel, AutoTokenizer

    monkeypatch.setenv("PYTHONPATH", str(ROOT / "clients/python/src"))
    (script,) = code_blocks(DOCS / "examples.md", "python")
    ending = "\nimport numpy; numpy.savez('result', vectors=vectors, sentences=sentences)"
    output = run_script([sys.executable, "-c"], script + ending, serve(), tmp_path)
    assert output.splitlines() == re.findall(r"^# → (.*)$", script, re.MULTILINE)

    result = np.load(tmp_path / "result.npz")
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    # One at a time, so that PyTorch's answer owes nothing to a mask.
    for sentence, vector in zip(result["sentences"].tolist(), result["vectors"], strict=True):
        with torch.no_grad():
            states = model(**tokenizer(sentence, return_tensors="pt")).last_hidden_state
        expected = torch.nn.functional.normalize(states.mean(1))[0].numpy()
        assert_allclose(vector, expected, rtol=0, atol=1e-5, strict=True)


@pytest.mark.full
@pytest.mark.parametrize("page", ["versions.md", "zarr.md"])
def test_python_examples(page, serve, tmp_path):
    check_python_example(page, serve(), tmp_path)


def test_the_reference_is_current(db):
    page = reference.PAGE.read_text(encoding="utf-8")
    assert page == reference.render(db), "run: python -m tests.reference"


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def links(page):
    """The relative links of a page, as pairs of a file and an anchor."""
    for target in re.findall(r"\]\(([^)\s:]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / (path or page.name)).resolve(), anchor


def anchors(page):
    """Those that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_resolves():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in [ROOT / "README.md", *DOCS.glob("*.md")]
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_contents_list_every_page():
    contents = (DOCS / "README.md").resolve()
    listed = {file for file, _ in links(contents)}
    assert {page.resolve() for page in DOCS.glob("*.md")} - listed == {contents}
