"""The forward pass of all-MiniLM-L6-v2, as the manual writes it, beside Transformers on PyTorch."""

import re
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, logging

from bench.harness import Bench, Work, agree
from tests.harness import ROOT, Server

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"


def run(bench: Bench) -> None:
    server = bench.serve()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    model = AutoModel.from_pretrained(REPOSITORY, add_pooling_layer=False).eval()
    for name, weights in model.state_dict().items():
        server.put(f"minilm/{name}", weights.numpy())
    context = server.request("POST", "/v1/contexts").json()["id"]
    server.query(manuals_program(), context=context).ok()

    # One short pass after a pause would mostly time waking the threads and filling the caches.
    for batch, length, passes in [(1, 16, 20), (bench.scaled(32), 128, 1)]:
        work = f"MiniLM forward, {batch} × {length} tokens" + f", {passes} times" * (passes > 1)
        if not bench.wants(work):
            continue
        tokens = bench.random.integers(1000, 30000, (batch, length))
        # As in a real batch, all but the first sentence are padded.
        lengths = np.linspace(length, length // 2, batch)
        mask = np.arange(length) < lengths[:, None]
        ours = partial(by_eindb, server, context, tokens, mask)
        peer = partial(by_pytorch, model, torch.from_numpy(tokens), torch.from_numpy(mask))
        agree(ours(), peer(), 1e-4)
        bench.compare(
            work, repeated(ours, passes), {"PyTorch": repeated(peer, passes)}, 0.9, rounds=5
        )


def repeated(work: Work, times: int) -> Work:
    return lambda: [work() for _ in range(times)]


def manuals_program() -> str:
    """It defines `embed(tokens, mask)`."""
    page = (ROOT / "docs/examples.md").read_text()
    return str(re.findall(r'^MODEL = """(.*?)"""', page, re.DOTALL | re.MULTILINE)[0])


def by_eindb(server: Server, context: str, tokens: NDArray[Any], mask: NDArray[Any]) -> Any:
    return server.evaluate("embed(tokens, mask)", {"tokens": tokens, "mask": mask}, context=context)


def by_pytorch(model: Any, tokens: Any, mask: Any) -> Any:
    with torch.inference_mode():
        states = model(input_ids=tokens, attention_mask=mask).last_hidden_state
        return torch.nn.functional.normalize((states * mask[..., None]).sum(1))
