"""Draws random programs, running NumPy alongside so that each step fits the shapes before it."""

import math
import random
from dataclasses import dataclass, field

import numpy as np
from hypothesis import strategies as st

from tests.differential.forms import GROUPS, Form
from tests.oracle import DTYPES, REFUSALS, in_numpy, random_array

EXTENTS = [3, 2, 1, 4, 5, 7, 17, 3, 2, 33, 0]
NUMBERS = ["2", "0", "1", "(-1)", "3", "0.5", "(-2.5)", "True", "100", "1j", "inf"]
MOST_ELEMENTS = 2000


@dataclass
class Step:
    name: str
    text: str
    form: Form
    operands: list[str]


@dataclass
class Program:
    """Stored tensors, and steps that each bind a local."""

    tensors: dict[str, tuple[np.ndarray, str]] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)

    def text(self):
        return "\n".join(f"{step.name} = {step.text}" for step in self.steps)

    def describe(self):
        stored = (
            f"{name}: {layout} {values.dtype}{list(values.shape)} {values.tolist()}"[:400]
            for name, (values, layout) in self.tensors.items()
        )
        return "\n".join([*stored, self.text()])


class Builder:
    def __init__(self, draw):
        self.draw = draw
        self.program = Program()
        self.values = {}
        self.layouts = self.pick([["dense"], ["dense", "sparse"], ["sparse"]])

    def pick(self, choices):
        return self.draw(st.sampled_from(choices))

    def between(self, low, high):
        return self.draw(st.integers(low, high))

    def shuffled(self, items):
        return self.draw(st.permutations(items))

    def shape(self, ranks=(2, 1, 3, 2, 4, 0)):
        shape = [self.pick(EXTENTS) for _ in range(self.pick(ranks))]
        return tuple(shape if math.prod(shape) <= MOST_ELEMENTS // 4 else shape[:1])

    def store(self, shape, without_zeros=False):
        layout = "dense" if without_zeros or not shape else self.pick(self.layouts)
        rng = np.random.default_rng(self.between(0, 999))
        zeros = 0.6 if layout == "sparse" else 0.1
        dtype = self.pick(["float64", "float32", "int64", *DTYPES])
        values = random_array(rng, dtype, shape, zeros, self.pick([0, 0, 0, 0.1]))
        if without_zeros:
            values[values == 0] = 1
        name = f"t{len(self.program.tensors)}"
        self.program.tensors[name] = (values, layout)
        self.values[name] = values
        return name

    def add_step(self, form=None):
        form = form or self.pick(self.pick(GROUPS))
        steps = self.program.steps
        latest = steps[-1].name if steps else "t0"
        blanks = Blanks(self, self.pick([latest] * 3 * len(self.values) + list(self.values)))
        text = form.text.format_map(blanks)
        try:
            value = in_numpy(text, self.values)
        except REFUSALS:
            self.program.refused.append(text)
            return
        if value.size <= MOST_ELEMENTS and value.ndim <= 6:
            steps.append(Step(f"v{len(steps)}", text, form, blanks.operands))
            self.values[steps[-1].name] = value


class Blanks:
    """Fills in a form around its main operand `x`."""

    def __init__(self, builder, main):
        self.builder = builder
        self.pick = builder.pick
        self.main = main
        self.shape = builder.values[main].shape
        self.rank = len(self.shape)
        self.operands = []

    def __getitem__(self, blank):
        filling = getattr(self, blank)()
        if blank in ("x", "y", "divisor", "alike", "factor"):
            self.operands.append(filling)
        return filling

    def _existing_or_new(self, fits, shape):
        names = [name for name, value in self.builder.values.items() if fits(value.shape)]
        return self.pick(names) if names and self.flag() else self.builder.store(shape)

    def _broadcastable(self):
        shape = [
            self.pick([extent, extent, 1]) if extent != 1 else self.pick([1, 3])
            for extent in self.shape
        ]
        return self.pick([tuple(shape), tuple(shape[1:]), (2, *shape), ()])

    def _integers(self, extent, count):
        return [self.builder.between(-extent, max(extent - 1, 0)) for _ in range(count)]

    def _slice(self, extent):
        start, stop = (self.pick(["", self.builder.between(-extent - 1, extent + 1)]) for _ in "ab")
        return f"{start}:{stop}:{self.pick(['', 2, -1, 3, -2])}"

    def x(self):
        return self.main

    def y(self):
        def fits(shape):
            return all(
                1 in (a, b) or a == b for a, b in zip(shape[::-1], self.shape[::-1], strict=False)
            )

        if self.pick([False, False, True]):
            return self.number()
        return self._existing_or_new(fits, self._broadcastable())

    def divisor(self):
        if self.flag():
            return self.pick(["2", "(-3)", "0.75"])
        return self.builder.store(self._broadcastable(), without_zeros=True)

    def alike(self):
        return self._existing_or_new(lambda shape: shape == self.shape, self.shape)

    def factor(self):
        inner = self.shape[-1:]
        shape = inner + self.builder.shape(ranks=(1, 1, 0))
        return self._existing_or_new(lambda other: other[:1] == inner and len(other) < 3, shape)

    def invertible(self):
        """Its diagonal outweighs the rest, so that rounding errors stay small."""
        size = min(self.shape[-2:][0], 7) if self.shape else 1
        entries = self.builder.store((size, size), without_zeros=True)
        return f"(np.sign({entries}) + 9 * np.eye({size}, dtype=int8))"

    def number(self):
        return self.pick(NUMBERS)

    def dtype(self):
        return self.pick(DTYPES)

    def flag(self):
        return self.pick([False, True])

    def count(self):
        return self.pick([1, 2, 0])

    def offset(self):
        return self.pick([0, 1, -1, 2, -4])

    def fraction(self):
        return self.pick([0.5, 0.3, 0.0, 1.0, [0.25, 0.9]])

    def axis(self):
        return self.builder.between(-self.rank, max(self.rank - 1, 0))

    def any_axis(self):
        return self.pick([self.axis(), self.axis(), None])

    def axes(self):
        some = tuple(axis for axis in self.permutation() if self.flag())
        return self.pick([self.any_axis(), some])

    def permutation(self):
        return self.builder.shuffled(range(self.rank))

    def same_size(self):
        size = math.prod(self.shape)
        first = self.pick([n for n in range(1, 40) if size % n == 0])
        return self.pick([(first, -1), (size // first, 1, first), self.shape[::-1], (-1,)])

    def larger(self):
        return (*self.builder.shape(ranks=(0, 1)), *(n if n != 1 else 3 for n in self.shape))

    def multiples(self):
        return [self.count() or 1 for _ in range(self.builder.between(1, self.rank + 1))]

    def positions(self):
        return self._integers(min(self.shape, default=1), self.pick([3, 1, 9]))

    def basic(self):
        items = [
            self.pick([self._slice(extent), ":", *self._integers(extent, 1)])
            for extent in self.shape[: self.builder.between(min(1, self.rank), self.rank)]
        ]
        items.insert(self.builder.between(0, len(items)), self.pick(["None", "..."]))
        return ", ".join(map(str, items))

    def advanced(self):
        count = self.pick([2, 1, 6])
        items = []
        for extent in self.shape:
            integers = self._integers(extent, count)
            items.append(
                self.pick([integers, self._slice(extent), [[i] for i in integers], integers[0]])
            )
        return ", ".join(map(str, items)) or "()"

    def mask(self):
        shape = self.shape[: self.pick([1, 2, self.rank])]
        chosen = np.random.default_rng(self.builder.between(0, 999)).random(shape) < 0.5
        return f"np.array({chosen.ravel().tolist()}, dtype=bool).reshape({shape})"


@st.composite
def programs(draw):
    builder = Builder(draw)
    builder.store(builder.shape())
    for _ in range(draw(st.integers(2, 8))):
        builder.add_step()
    return builder.program


class SeededBuilder(Builder):
    """Hypothesis spends its first examples on the simplest, which would waste a short run."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        super().__init__(None)

    def pick(self, choices):
        return self.random.choice(choices)

    def between(self, low, high):
        return self.random.randint(low, high)

    def shuffled(self, items):
        return self.random.sample(items, len(items))


def program_of(form, seed):
    """One step of this form, unless NumPy refuses what was drawn."""
    builder = SeededBuilder(seed)
    builder.store(builder.shape())
    builder.add_step(form)
    return builder.program
