"""A difference and a three-way merge of tensors in NumPy, as docs/forks.md defines them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

ABSENT: Any = object()


@dataclass(frozen=True, eq=False)
class State:
    values: NDArray[Any]
    layout: str = "dense"
    attrs: dict[str, Any] = field(default_factory=dict)
    dims: list[str] | None = None

    @property
    def dtype(self) -> str:
        return "string" if self.values.dtype.kind == "U" else self.values.dtype.name

    @property
    def kind(self) -> tuple[object, ...]:
        """The type, apart from the number of rows."""
        return self.layout, self.dtype, self.values.ndim, self.values.shape[1:]

    @property
    def rows(self) -> NDArray[Any]:
        return np.atleast_1d(self.values)


def differs(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
    if a.dtype.kind == "c":
        return differs(a.real, b.real) | differs(a.imag, b.imag)
    if a.dtype.kind in "mM":
        return np.asarray(a.astype(np.int64) != b.astype(np.int64))
    if a.dtype.kind == "f":
        return np.asarray(
            ((a != b) | (np.signbit(a) != np.signbit(b))) & ~(np.isnan(a) & np.isnan(b))
        )
    return np.asarray(a != b)


def same_values(a: State, b: State) -> bool:
    is_alike = a.kind == b.kind and a.values.shape == b.values.shape
    return is_alike and not differs(a.values, b.values).any()


def same(a: State | None, b: State | None) -> bool:
    if a is None or b is None:
        return a is b
    return same_values(a, b) and (a.attrs, a.dims) == (b.attrs, b.dims)


def changed_attrs(a: State, b: State) -> list[str]:
    return sorted(k for k in a.attrs | b.attrs if a.attrs.get(k, ABSENT) != b.attrs.get(k, ABSENT))


def measure(a: NDArray[Any], b: NDArray[Any]) -> dict[str, Any]:
    changed = differs(a, b)
    a, b = a[changed], b[changed]
    if a.dtype.kind == "U":
        return {"elements": a.size, "max_abs": None if a.size else 0, "non_finite": 0}
    finite = np.isfinite(a) & np.isfinite(b)
    if a.dtype.kind in "mM":
        a, b = a.astype(np.int64), b.astype(np.int64)
    distances = [abs(x - y) for x, y in zip(a[finite].tolist(), b[finite].tolist(), strict=True)]
    largest = float(max(distances)) if distances else None if a.size else 0
    return {"elements": a.size, "max_abs": largest, "non_finite": int((~finite).sum())}


def diff(before: dict[str, State], after: dict[str, State], prefix: str) -> dict[str, Any]:
    changed = []
    for name in sorted(before.keys() & after.keys()):
        a, b = before[name], after[name]
        if same(a, b):
            continue
        entry: dict[str, Any] = dict.fromkeys(["elements", "max_abs", "non_finite"])
        if a.kind == b.kind:
            common = min(len(a.rows), len(b.rows))
            entry = measure(a.rows[:common], b.rows[:common])
        aspects = {
            "shape": (list(a.values.shape), list(b.values.shape)),
            "dtype": (a.dtype, b.dtype),
            "layout": (a.layout, b.layout),
            "dims": (a.dims, b.dims),
        }
        entry |= {what: {"from": x, "to": y} for what, (x, y) in aspects.items() if x != y}
        if attrs := changed_attrs(a, b):
            entry["attrs"] = attrs
        changed.append({"name": prefix + name, **entry})
    return {
        "added": [prefix + name for name in sorted(after.keys() - before.keys())],
        "removed": [prefix + name for name in sorted(before.keys() - after.keys())],
        "changed": changed,
    }


def merge_elements(
    base: State, origin: State, fork: State, fork_wins: bool
) -> tuple[NDArray[Any], list[dict[str, Any]]]:
    b, o, f = base.rows, origin.rows, fork.rows
    both = min(len(o), len(f))
    by_fork, by_origin = np.ones((2, *o[:both].shape), bool)
    by_fork[: len(b)], by_origin[: len(b)] = differs(b, f[: len(b)]), differs(b, o[: len(b)])
    clash = by_fork & by_origin & differs(o[:both], f[:both])
    taken = np.where(clash, fork_wins, by_fork)
    merged = np.concatenate([np.where(taken, f[:both], o[:both]), o[both:], f[both:]])
    if base.values.ndim == 0:
        merged, clash = merged.reshape(()), clash.reshape(())
    if not clash.any():
        return merged, []
    places = np.argwhere(clash)
    box = ",".join(f"{axis.min()}:{axis.max() + 1}" for axis in places.T)
    where = {"elements": len(places), "slice": box, "first": places[:10].tolist()}
    return merged, [{"kind": "elements", **where}]


def merge_tensor(
    base: State | None, origin: State | None, fork: State | None, fork_wins: bool
) -> tuple[State | None, list[dict[str, Any]]]:
    def as_one_thing(kind: str) -> tuple[State | None, list[dict[str, Any]]]:
        if same(base, origin):
            return fork, []
        return fork if fork_wins else origin, [{"kind": kind}]

    if same(base, fork) or same(origin, fork):
        return origin, []
    if base is None or origin is None or fork is None:
        return as_one_thing("added" if base is None else "removed")
    for renamer, reshaper in [(origin, fork), (fork, origin)]:
        has_new_dims = renamer.dims not in (None, base.dims)
        if has_new_dims and renamer.values.ndim == base.values.ndim != reshaper.values.ndim:
            return as_one_thing("type")

    conflicts: list[dict[str, Any]] = []
    if all(side.kind == base.kind and len(side.rows) >= len(base.rows) for side in (origin, fork)):
        values, conflicts = merge_elements(base, origin, fork, fork_wins)
        merged = replace(origin, values=values)
    elif same_values(base, fork) or same_values(origin, fork):
        merged = origin
    elif same_values(base, origin):
        merged = replace(origin, values=fork.values, layout=fork.layout)
    else:
        return as_one_thing("type")

    wanted = set(changed_attrs(base, fork)) & set(changed_attrs(origin, fork))
    if contested := wanted & set(changed_attrs(base, origin)):
        conflicts.append({"kind": "attrs", "attrs": sorted(contested)})
    taken = wanted if fork_wins else wanted - contested
    attrs = {key: value for key, value in origin.attrs.items() if key not in taken}
    attrs |= {key: value for key, value in fork.attrs.items() if key in taken}

    dims = origin.dims
    if fork.dims not in (base.dims, origin.dims):
        if origin.dims != base.dims:
            conflicts.append({"kind": "dims"})
        if origin.dims == base.dims or fork_wins:
            dims = fork.dims
    return replace(merged, attrs=attrs, dims=dims), conflicts


def merge(
    base: dict[str, State],
    origin: dict[str, State],
    fork: dict[str, State],
    prefix: str,
    fork_wins: bool,
) -> tuple[dict[str, State], list[dict[str, Any]]]:
    """The origin after the merge, and the conflicts, whose names start with `prefix`."""
    merged, conflicts = {}, []
    for name in sorted(base | origin | fork):
        state, found = merge_tensor(base.get(name), origin.get(name), fork.get(name), fork_wins)
        if state is not None:
            merged[name] = state
        conflicts += [{"name": prefix + name, **conflict} for conflict in found]
    return merged, conflicts
