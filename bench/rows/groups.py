"""Groups, windows, counts and sorts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import flox
import numpy as np
import pandas as pd

from bench.harness import Bench
from tests.harness import Server


def run(bench: Bench) -> None:
    server = bench.serve()
    climatology(bench, server)
    size = bench.scaled(10**7)
    x, numbers = bench.random.standard_normal(size), bench.random.integers(0, 1000, size)
    narrow = x.astype(np.float32)
    for name, values in {"x": x, "narrow": narrow, "numbers": numbers}.items():
        server.put(name, values)

    series = pd.Series(x)
    for window in (30, size // 100):
        peers = {"pandas": partial(rolling_mean, series, window)}
        work = f"`rolling` mean of {size:,} float64, window of {window:,}"
        bench.query(server, f"rolling(x, {window}, 'mean')[{window}:]", peers, 2, work=work)
    cases: list[tuple[Callable[..., Any], str, Any]] = [
        (np.bincount, "numbers", numbers),
        (np.unique, "numbers", numbers),
        (np.unique, "x", x),
        (np.sort, "x", x),
        (np.sort, "narrow", narrow),
        (np.median, "x", x),
        (np.median, "narrow", narrow),
    ]
    for function, name, values in cases:
        kind = "int64 below 1,000" if values is numbers else values.dtype
        work = f"`{function.__name__}` of {size:,} {kind}"
        program = f"{function.__name__}({name})"
        bench.query(server, program, {"NumPy": partial(function, values)}, 1, work=work)


def rolling_mean(series: Any, window: int) -> Any:
    return series.rolling(window).mean().to_numpy()[window:]


def climatology(bench: Bench, server: Server) -> None:
    days, places = 16384, bench.scaled(4096)
    work = f"`groupby` mean of {days:,} × {places:,} float32 by 365 labels"
    if not bench.wants(work):
        return
    a, labels = bench.random.random((days, places), dtype=np.float32), np.arange(days) % 365
    server.put("a", a)
    server.put("labels", labels)
    # flox groups along the last axis, so it gets the data laid out either way.
    layouts = {"": a.T, ", days last": np.ascontiguousarray(a.T)}

    def by_flox(values: Any, engine: Any) -> Any:
        return flox.groupby_reduce(values, labels, func="mean", engine=engine)[0].T

    peers = {
        f"flox ({engine}{layout})": partial(by_flox, values, engine)
        for engine in ("flox", "numbagg")
        for layout, values in layouts.items()
    }
    bench.query(server, "groupby(a, labels, 'mean')[1]", peers, 2, work=work, rounds=3)
