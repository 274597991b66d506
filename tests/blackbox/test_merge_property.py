"""Random edits to a fork and its origin, merged again and again, against a merge in NumPy."""

import os
from dataclasses import replace

import numpy as np
import pytest

from tests import three_way
from tests.harness import tensor_path
from tests.three_way import State

NUMBERS = [
    "bool",
    "int8",
    "uint16",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
    "complex64",
]
OTHERS = ["datetime64[s]", "timedelta64[ms]", "string"]
SHAPES = [(), (0, 3), (5,), (700,), (90, 7), (40, 33), (14, 6, 9)]
NAMES = "pqr"


class Editor:
    """Makes the same random edits to the tensors under a prefix and to their model."""

    def __init__(self, db, random, prefix, states):
        self.db, self.random, self.prefix, self.states = db, random, prefix, dict(states)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def values(self, dtype, shape, layout):
        """Few distinct ones, so that the two sides often make the same change."""
        if dtype == "string":
            pool = np.array(["", "a", "zoë", self.pick(["b", "b", "c" * 20, "d" * 70])])
        elif np.dtype(dtype).kind in "mM":
            pool = np.array([0, 1, -5, 2**40, "NaT"], dtype)
        elif np.dtype(dtype).kind in "iu":
            pool = np.array([0, 0, 1, 2, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
        elif np.dtype(dtype).kind == "c":
            pool = np.array([0, 1, 1j, 3 - 4j, complex(np.nan, 1)], dtype)
        else:
            pool = np.array([0, 0 if layout == "sparse" else -0.0, 1, -2.5, np.nan, np.inf]).astype(
                dtype
            )
        if self.random.random() < 0.15:
            pool = pool[:1]
        return np.asarray(pool[self.random.integers(len(pool), size=shape)])

    def packing(self, state):
        options = {"compression": self.pick([None, None, "none", "auto"])}
        if state.layout == "dense" and state.values.ndim > 0:
            tile = ",".join(str(self.pick([4, 8, 16])) for _ in state.values.shape)
            options["chunks"] = self.pick([None, "rows", "auto", tile, tile])
        return options

    def send(self, method, name, suffix, body=None, **parameters):
        self.db.request(method, tensor_path(self.prefix + name, suffix), body, **parameters).ok()

    def put(self, name, values, layout):
        old = self.states.get(name, State(values))
        dims = old.dims if old.values.ndim == values.ndim else None
        state = self.states[name] = State(values, layout, old.attrs, dims)
        chain = self.pick([None, None, "block"])
        self.send("PUT", name, "", values, layout=layout, chain=chain, **self.packing(state))

    def create(self, name):
        layout = self.pick(["dense", "dense", "sparse"])
        dtype = self.pick(NUMBERS + (OTHERS * 2 if layout == "dense" else []))
        self.put(name, self.values(dtype, self.pick(SHAPES), layout), layout)

    def edited(self, state):
        """A random box, new values for it, and all the values that result."""
        starts = [self.random.integers(extent) for extent in state.values.shape]
        box = tuple(slice(start, start + self.pick([1, 2, 5, 300])) for start in starts)
        part = self.values(state.dtype, state.values[box].shape, state.layout)
        values = state.values.astype(np.result_type(state.values, part))
        values[box] = part
        return ",".join(f"{s.start}:{s.stop}" for s in box), part, values

    def write(self, name, state):
        if state.values.size > 0:
            box, part, values = self.edited(state)
            self.send("PATCH", name, "", part, slice=box or None)
            self.states[name] = replace(state, values=values)

    def upload_again(self, name, state):
        if state.values.size > 0:
            self.put(name, self.edited(state)[2], state.layout)

    def append(self, name, state):
        if state.values.ndim > 0:
            shape = (self.pick([1, 1, 3, 20]), *state.values.shape[1:])
            rows = self.values(state.dtype, shape, state.layout)
            self.send("POST", name, "/append", rows)
            self.states[name] = replace(state, values=np.concatenate([state.values, rows]))

    def reshape(self, name, state):
        shorter = state.values[:-3] if state.values.ndim > 0 else state.values
        self.put(name, self.pick([state.values.reshape(-1), shorter]), state.layout)

    def rechunk(self, name, state):
        options = self.packing(state)
        self.send(
            "POST", name, "/rechunk", **options | {"compression": self.pick(["none", "auto"])}
        )

    def annotate(self, name, state):
        key, value = self.pick("xy"), self.pick([1, 2, [1, {"a": 2}], None])
        self.send("PATCH", name, "/info", {"attrs": {key: value}})
        attrs = {k: v for k, v in (state.attrs | {key: value}).items() if v is not None}
        self.states[name] = replace(state, attrs=attrs)

    def name_axes(self, name, state):
        stem = self.pick(["i", "j", None])
        dims = [f"{stem}{axis}" for axis in range(state.values.ndim)] if stem else None
        self.send("PATCH", name, "/info", {"dims": dims or None})
        self.states[name] = replace(state, dims=dims or None)

    def remove(self, name, state):
        self.send("DELETE", name, "", force=True)
        del self.states[name]

    def edit(self, count):
        often = [self.write] * 8 + [self.append] * 4 + [self.upload_again, self.annotate] * 2
        seldom = [self.reshape, self.rechunk, self.name_axes, self.remove, None]
        for _ in range(count):
            name, change = self.pick(NAMES), self.pick(often + seldom)
            if name in self.states and change:
                change(name, self.states[name])
            else:
                self.create(name)

    def check(self):
        assert self.db.names(prefix=self.prefix) == [self.prefix + n for n in sorted(self.states)]
        for name, expected in self.states.items():
            info = self.db.info(self.prefix + name)
            values = self.db.get(self.prefix + name, layout="dense")
            found = State(values, info["layout"], info["attrs"], info["dims"])
            assert three_way.same(found, expected), f"{name}: {found} is not {expected}"


def check_diff(db, before, after, **states):
    expected = three_way.diff(before, after, states["prefix"])
    for entry in expected["changed"]:
        if entry["max_abs"]:
            entry["max_abs"] = pytest.approx(entry["max_abs"], rel=1e-15)
    assert db.request("GET", "/v1/diff", **states).json() == expected


def follow_numpy(db, seed):
    random = np.random.default_rng([seed, int(os.environ.get("EINDB_SEED", 0))])
    origin = Editor(db, random, "a/", {})
    for name in NAMES:
        origin.create(name)
    origin.edit(3)
    origin.create("p")
    db.request("POST", "/v1/fork", prefix="a/", to="b/").ok()
    fork = Editor(db, random, "b/", origin.states)
    base = dict(fork.states)

    for _ in range(4):
        fork.edit(random.integers(1, 7))
        origin.edit(random.integers(0, 5))
        check_diff(db, base, fork.states, prefix="b/")
        check_diff(db, origin.states, fork.states, prefix="b/", from_prefix="a/")

        prefer = origin.pick(["fork", "origin"])
        merged, conflicts = three_way.merge(
            base, origin.states, fork.states, "a/", prefer == "fork"
        )
        reply = db.request("POST", "/v1/merge", prefix="b/")
        if conflicts:
            assert reply.fails("conflict")["conflicts"] == conflicts
            origin.check()
            reply = db.request("POST", "/v1/merge", prefix="b/", prefer=prefer)
        report, effect = reply.json(), three_way.diff(origin.states, merged, "a/")
        assert report["conflicts"] == conflicts
        assert (report["added"], report["removed"]) == (effect["added"], effect["removed"])
        assert report["changed"] == [entry["name"] for entry in effect["changed"]]

        origin.states, base = merged, dict(fork.states)
        origin.check()
    fork.check()
    db.request("DELETE", "/v1/fork", prefix="b/", drop=True, force=True).ok()
    for name in origin.states:
        db.request("GET", tensor_path("a/" + name, "/verify")).ok()


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.full] * (n >= 30)) for n in range(600)]
)
def test_merges_and_diffs_are_numpys(db, seed):
    follow_numpy(db, seed)
