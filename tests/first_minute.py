"""What a newcomer types first."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from tests.harness import Client
from tests.wire import curl


def check_first_minute(server: Client, folder: Path) -> None:
    w = np.random.default_rng(0).normal(size=(600, 500)).astype(np.float32)
    np.save(folder / "big.npy", w)

    curl(server, "/v1/tensors/a", "-X", "PUT", "-d", "[[1,2,3],[4,5,6]]").ok(201)
    curl(server, "/v1/tensors/w", "-T", folder / "big.npy").ok(201)
    product = curl(server, "/v1/query", "-d", 'einsum("ij,kj->ik", a, a)')
    assert product.text == '{"layout":"dense","dtype":"int64","shape":[2,2],"data":[14,32,32,77]}\n'

    curl(server, "/v1/query", "-d", 'save("z", (w - w.mean(0)) / w.std(0))').ok()
    curl(server, "/v1/tensors/z.npy?slice=0:100,::2", "-o", folder / "part.npy").ok()
    expected = (w - w.mean(0)) / w.std(0)
    assert_allclose(np.load(folder / "part.npy"), expected[0:100, ::2], atol=1e-5)
