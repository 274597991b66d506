"""The space that real arrays take, beside Blosc2 and pcodec, and that versions of a model take."""

from collections.abc import Callable
from statistics import geometric_mean
from typing import Any

import blosc2
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pcodec import ChunkConfig, standalone

from bench.datasets import assert_holds, checkpoint, real_arrays, upload
from bench.harness import Bench, BytesRow

BLOCK_BYTES = 256 << 10


def run(bench: Bench) -> None:
    arrays(bench)
    versions(bench)


def blosc2_bytes(values: NDArray[Any]) -> int:
    settings = {"codec": blosc2.Codec.ZSTD, "clevel": 5, "filters": [blosc2.Filter.SHUFFLE]}
    return len(blosc2.compress2(values.view(np.uint8), typesize=values.itemsize, **settings))


def pcodec_bytes(values: NDArray[Any]) -> int:
    """It has no bfloat16, which float16 orders in the same way."""
    numbers = values.view(np.float16) if values.dtype.name == "bfloat16" else values
    return len(standalone.simple_compress(numbers, ChunkConfig(enable_8_bit=True)))


def least_bytes(size_of: Callable[[NDArray[Any]], int], values: NDArray[Any]) -> int:
    """In one piece or in blocks like eindb's, whichever is smaller."""
    flat, step = values.ravel(), BLOCK_BYTES // values.itemsize
    in_blocks = sum(size_of(flat[start : start + step]) for start in range(0, flat.size, step))
    return min(size_of(flat), in_blocks)


def arrays(bench: Bench) -> None:
    work = "stored size of real arrays, geometric mean"
    if not bench.wants(work):
        return
    server = bench.serve()
    peers = {"Blosc2, zstd 5 and shuffle": (blosc2_bytes, 1.25), "pcodec": (pcodec_bytes, 1.05)}
    ours: list[int] = []
    theirs: dict[str, list[int]] = {peer: [] for peer in peers}
    for name, values in real_arrays().items():
        tensor = f"a{len(ours)}"
        ours.append(upload(server, tensor, values)["stored_bytes"])
        assert_holds(server, tensor, values)
        for peer, (size_of, _) in peers.items():
            theirs[peer].append(least_bytes(size_of, values))
        least, best = min((sizes[-1], peer) for peer, sizes in theirs.items())
        bench.report(BytesRow(f"stored size of {name}", ours[-1], best, least, None))
    for peer, (_, target) in peers.items():
        mean = geometric_mean(theirs[peer])
        bench.report(BytesRow(work, geometric_mean(ours), peer, mean, target))


def versions(bench: Bench) -> None:
    """Each import is a version in a `block` chain, and costs what the data folder grows by."""
    work = "disk for a bfloat16 checkpoint"
    if not bench.wants(work):
        return
    server = bench.serve()
    weights = checkpoint()
    weights = dict(list(weights.items())[: bench.scaled(len(weights))])

    def with_noise(values: NDArray[Any]) -> NDArray[Any]:
        wide = values.astype(np.float32)
        noise = 0.01 * wide.std() * bench.random.standard_normal(wide.shape, np.float32)
        return np.asarray(wide + noise).astype(values.dtype)

    noisy = {name: with_noise(values) for name, values in weights.items()}
    steps = [("", weights, 0.75), (", the same again", weights, 0.02), (", 1% noise", noisy, 0.4)]
    for step, tensors, share in steps:
        file, before = safetensors.numpy.save(tensors), server.disk_bytes()
        server.request("POST", "/v1/import", file, chain="block").ok()
        growth = max(server.disk_bytes() - before, 1)
        for name, values in tensors.items():
            assert_holds(server, name, values)
        bench.report(BytesRow(work + step, growth, f"{share:g} of its file", share * len(file), 1))
