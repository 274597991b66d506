"""Matrix products, einsum and similarity search, beside libraries that have the data in memory."""

from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray

from bench.harness import Bench
from tests.harness import Server


def run(bench: Bench) -> None:
    server = bench.serve("--memory", "8GiB")
    for dtype in (np.float32, np.float64):
        matmul(bench, server, dtype)
    batched, side = bench.scaled(64), bench.scaled(2048, rank=2)
    einsum(bench, server, "bij,bjk->bik", [(batched, 256, 256)] * 2, 0.8)
    einsum(bench, server, "ij,jk,kl->il", [(side, side), (side, side), (side, 16)], 0.7)
    cosine_search(bench, server)


def store(
    bench: Bench, server: Server, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    values = bench.random.standard_normal(shape, dtype=np.float32).astype(dtype, copy=False)
    server.put(name, values)
    return values


def matmul(bench: Bench, server: Server, dtype: DTypeLike) -> None:
    side = bench.scaled(2048, rank=2)
    a, b = (store(bench, server, name, (side, side), dtype) for name in "ab")
    ta, tb = torch.from_numpy(a), torch.from_numpy(b)
    peers = {"NumPy": lambda: a @ b, "PyTorch": lambda: ta @ tb}
    bench.query(server, "a @ b", peers, 0.8, work=f"matmul, {side}² {a.dtype}")


def einsum(
    bench: Bench, server: Server, notation: str, shapes: list[tuple[int, ...]], target: float
) -> None:
    names = [f"x{i}" for i in range(len(shapes))]
    arrays = [store(bench, server, name, shape) for name, shape in zip(names, shapes, strict=True)]
    tensors = [torch.from_numpy(array) for array in arrays]
    peers = {
        "NumPy": lambda: np.einsum(notation, *arrays, optimize=True),
        "PyTorch": lambda: torch.einsum(notation, *tensors),
    }
    sizes = ", ".join("×".join(map(str, shape)) for shape in shapes)
    program = f'einsum("{notation}", {", ".join(names)})'
    bench.query(server, program, peers, target, work=f"einsum `{notation}`, {sizes}")


def cosine_search(bench: Bench, server: Server) -> None:
    count = bench.scaled(1_000_000)
    work = f"top 10 by cosine, {count:,} × 384"
    if not bench.wants(work):
        return
    x, q = store(bench, server, "x", (count, 384)), store(bench, server, "q", (384,))
    tx, tq = torch.from_numpy(x), torch.from_numpy(q)

    def numpy() -> NDArray[np.intp]:
        scores = x @ q / (np.linalg.norm(x, axis=1) * np.linalg.norm(q))
        best = np.argpartition(-scores, 10)[:10]
        return best[np.argsort(-scores[best])]

    def pytorch() -> Any:
        return (tx @ tq / (tx.norm(dim=1) * tq.norm())).topk(10).indices

    program = "topk(x @ q / (x.norm(axis=1) * q.norm()), 10)[1]"
    bench.query(server, program, {"NumPy": numpy, "PyTorch": pytorch}, 2, work=work, tolerance=0)
