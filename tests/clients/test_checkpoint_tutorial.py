"""The tutorial on checkpoints does what it says, to the bit."""

import re
import sys

import pytest
from safetensors.numpy import load, load_file

from tests.examples import code_blocks, run_script
from tests.harness import ROOT

SAVE_THE_TUNED = """
from safetensors.torch import save_file
save_file(sailor.encoder.layer[5].state_dict(), "5.safetensors")
save_file(cook.encoder.layer[4].state_dict(), "4.safetensors")
"""


def bits(tensors):
    return {name: (x.dtype, x.shape, x.tobytes()) for name, x in tensors.items()}


@pytest.mark.full
def test_the_tutorial(serve, tmp_path, monkeypatch):
    from huggingface_hub import hf_hub_download

    monkeypatch.setenv("PYTHONPATH", str(ROOT / "clients/python/src"))
    server = serve()
    script = "".join(code_blocks(ROOT / "docs/checkpoint-tutorial.md", "python"))
    output = run_script([sys.executable, "-c"], script + SAVE_THE_TUNED, server, tmp_path)
    assert output.splitlines() == re.findall(r"^# → (.*)$", script, re.MULTILINE)

    file = hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors")
    published = bits(load_file(file))
    tuned = {
        f"encoder.layer.{layer}.{name}": value
        for layer in (4, 5)
        for name, value in bits(load_file(tmp_path / f"{layer}.safetensors")).items()
    }
    present = server.request("GET", "/v1/export.safetensors", prefix="minilm/").ok().body
    assert bits(load(present)) == published
    assert bits(load_file(tmp_path / "minilm-v2.safetensors")) == published | tuned
    assert any(tuned[name] != published[name] for name in tuned)
