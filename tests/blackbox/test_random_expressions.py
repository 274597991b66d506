"""Random programs, run by NumPy and by eindb, must agree in values, shape, dtype and layout.

Values are small whole numbers and only the last step may round, so that no rounding error can tip
a comparison. The server's blocks are 1 KiB, so the longer axes cross their edges.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

DTYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]
EXTENTS = [3, 1, 2, 5, 0, 17, 37]
MOST_ELEMENTS = 20_000


@dataclass
class Value:
    name: str
    array: np.ndarray
    # None where the rules do not say, which is after a sparse tensor meets a computed number.
    sparse: bool | None = False
    is_number: bool = False


def all_sparse(operands):
    layouts = [x.sparse for x in operands]
    return False if False in layouts else None if None in layouts else True


def any_sparse(operands):
    layouts = [x.sparse for x in operands]
    return True if True in layouts else None if None in layouts else False


def never_sparse(operands):
    return False


def if_zeros_stay(template):
    """The rule for elementwise operations: try it on the value of an unfilled cell."""

    def rule(operands):
        layout = all_sparse([x for x in operands if np.ndim(x.array) > 0])
        if layout and any(np.ndim(x.array) == 0 and not x.is_number for x in operands):
            return None
        zeros = [x.array if x.is_number else np.zeros((), x.array.dtype) for x in operands]
        return layout and not in_numpy(template, zeros)

    return rule


def in_numpy(template, arrays):
    names = [f"x{i}" for i in range(len(arrays))]
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return eval(template.format(*names), {"np": np, **dict(zip(names, arrays, strict=True))})


def axis_of(draw, x):
    return draw(st.integers(-x.ndim, max(x.ndim - 1, 0)))


def axes_of(draw, x):
    axes = tuple(draw(st.permutations(range(x.ndim)))[: draw(st.integers(0, x.ndim))])
    axis = draw(st.sampled_from([axes, None, axes[0] if axes else None]))
    return f"axis={axis}, keepdims={draw(st.booleans())}"


def subscripts_of(draw, x):
    def one(extent):
        bound = st.sampled_from(["", "", 0, 1, -1, 2, extent // 2, extent + 1])
        step = st.sampled_from(["", -1, 2, -3])
        choices = [st.builds("{}:{}:{}".format, bound, bound, step), st.just(":, None")]
        if extent > 0:
            index = st.integers(-extent, extent - 1)
            choices += [index.map(str), st.lists(index, min_size=2, max_size=2).map(str)]
        return draw(st.one_of(choices))

    return ", ".join([*map(one, x.shape[: draw(st.integers(0, x.ndim))]), "..."])


def elementwise(draw, x):
    template = draw(
        st.sampled_from(
            [
                "{0} + {1}",
                "{1} - {0}",
                "{0} * {1}",
                "{0} < {1}",
                "{0} == {1}",
                "{1} >= {0}",
                "{0} & {1}",
                "{0} ^ {1}",
                "np.maximum({0}, {1})",
                "np.minimum({1}, {0})",
                "np.logical_or({0}, {1})",
                "np.where({0} != 1, {0}, {1})",
                "-{0}",
                "~{0}",
                "np.square({0})",
                "np.conj({0})",
                "np.real({0})",
                "np.logical_not({0})",
            ]
        )
    )
    if "where" in template:
        return template, lambda operands: None if any_sparse(operands) is not False else False
    return template, any_sparse if "*" in template or "&" in template else if_zeros_stay(template)


def conversion(draw, x):
    # What a negative float becomes as an unsigned integer is not defined.
    dtypes = [d for d in DTYPES if x.dtype.kind not in "fc" or not d.startswith("u")]
    return f"{{0}}.astype(np.{draw(st.sampled_from(dtypes))})", all_sparse


def rearrangement(draw, x):
    axis = axis_of(draw, x)
    templates = [
        lambda: f"{{0}}[{subscripts_of(draw, x)}]",
        lambda: f"{{0}}.transpose({draw(st.permutations(range(x.ndim)))})",
        lambda: f"{{0}}.reshape({draw(st.permutations(x.shape))})",
        lambda: f"np.broadcast_to({{0}}, {(2, *(3 if n == 1 else n for n in x.shape))})",
        lambda: f"np.tile({{0}}, {draw(st.lists(st.integers(0, 2), min_size=1, max_size=3))})",
        lambda: f"np.repeat({{0}}, 2, {axis})",
        lambda: f"np.flip({{0}}, {axis})",
        lambda: f"np.concatenate([{{0}}, {{1}}], {axis})",
        lambda: f"np.stack([{{1}}, {{0}}], {axis})",
        lambda: f"np.diagonal({{0}}, {draw(st.integers(-2, 2))}, {axis}, {axis_of(draw, x)})",
        lambda: "np.ravel({0})",
    ]
    return draw(st.sampled_from(templates))(), all_sparse


def reduction(draw, x):
    name = draw(st.sampled_from(["sum", "min", "max", "any", "all", "count_nonzero"]))
    return f"np.{name}({{0}}, {axes_of(draw, x)})", all_sparse


def ordering(draw, x):
    templates = ["np.argmax({0}, {axis})", "np.cumsum({0}, {axis})", "np.sort({0}, {axis})"]
    return draw(st.sampled_from(templates)).replace("{axis}", str(axis_of(draw, x))), never_sparse


def contraction(draw, x):
    labels = "abcdefghij"[: x.ndim]
    other = "".join(draw(st.sampled_from([label, label, label.upper()])) for label in labels)
    kept = draw(st.permutations(sorted(set(labels + other))))[: draw(st.integers(0, 3))]
    templates = [
        f"np.einsum('{labels},{other}->{''.join(kept)}', {{0}}, {{1}})",
        "{0} @ np.swapaxes({1}, -1, -2)",
        "np.tensordot({0}, {1}, (-1, -1))",
    ]
    return draw(st.sampled_from(templates)), all_sparse


def rounding(draw, x):
    statistic = f"np.{draw(st.sampled_from(['mean', 'var', 'std']))}({{0}}, {axes_of(draw, x)})"
    function = draw(st.sampled_from(["np.sqrt({0})", "np.abs({0})", "np.arctan({0}.real)"]))
    choices = [(statistic, all_sparse), (function, all_sparse), ("{0} / 3", all_sparse)]
    return draw(st.sampled_from(choices))


EXACT_STEPS = [elementwise, rearrangement, reduction, contraction, conversion, ordering]


def is_exact(array):
    """Whether sums and products of such values still fit the significand."""
    if array.dtype.kind not in "fc" or array.size == 0:
        return True
    return np.abs(array.astype(complex)).sum() < 2.0 ** np.finfo(array.dtype).nmant


class RandomProgram:
    def __init__(self, draw):
        self.draw = draw
        self.lines = []
        self.parameters = {}
        shape = draw(st.lists(st.sampled_from(EXTENTS), max_size=3))
        self.values = [self.leaf(shape)]

    def leaf(self, shape):
        dtype = self.draw(st.sampled_from(DTYPES))
        random = np.random.default_rng(self.draw(st.integers(0, 9)))
        array = random.choice([0, 0, 0, 1, 2, 3, 1 if dtype[0] == "u" else -2], size=[2, *shape])
        array = np.asarray(array[0] + 1j * array[1] if dtype[0] == "c" else array[0]).astype(dtype)

        name = f"v{len(self.parameters)}"
        self.parameters[name] = array
        sparse = bool(shape) and self.draw(st.integers(0, 2)) == 2
        if sparse:
            self.lines.append(f"{name} = as_sparse({name})")
        if self.draw(st.booleans()):
            self.lines.append(f"save('{name}', {name}); {name} = db['{name}']")
        return Value(name, array, sparse)

    def partner(self, x, may_be_number):
        """An earlier value, a Python number, or a new tensor that broadcasts with x."""
        kind = self.draw(st.sampled_from(["same", "smaller", "earlier", "number"]))
        if kind == "earlier":
            return self.draw(st.sampled_from(self.values))
        if kind == "number" and may_be_number:
            number = self.draw(st.sampled_from([2, 0, -1, True, 2.0, 1j]))
            return Value(f"({number})", number, is_number=True)
        shape = x.shape if kind == "same" else x.shape[self.draw(st.integers(0, x.ndim)) :]
        return self.leaf([self.draw(st.sampled_from([n, n, n, 1])) for n in shape])

    def extend(self, step):
        """Adds one operation on the last value, unless NumPy refuses it or it would be inexact."""
        operands = [self.values[-1]]
        template, layout = step(self.draw, operands[0].array)
        if "{1}" in template:
            operands.append(self.partner(operands[0].array, step is elementwise))
        sizes = [np.size(x.array) for x in operands]
        if step is contraction and sizes[0] * sizes[1] > 100 * MOST_ELEMENTS:
            return
        try:
            array = np.asarray(in_numpy(template, [x.array for x in operands]))
        except (ValueError, TypeError, IndexError, OverflowError):
            return
        if array.size > MOST_ELEMENTS or (step is not rounding and not is_exact(array)):
            return
        result = Value(f"r{len(self.values)}", array, array.ndim > 0 and layout(operands))
        self.lines.append(f"{result.name} = {template.format(*(x.name for x in operands))}")
        self.values.append(result)


def check_sparse_listing(reply, expected):
    coordinates = [tuple(entry[0]) for entry in reply["data"]]
    assert coordinates == sorted(set(coordinates))
    assert all(entry[1] not in (0, [0, 0]) for entry in reply["data"])
    assert expected is None or len(coordinates) == np.count_nonzero(expected)


def check_random_program(db, draw):
    program = RandomProgram(draw)
    for step in draw(st.lists(st.sampled_from(EXACT_STEPS), min_size=1, max_size=6)):
        program.extend(step)
    operand = program.values[-1].array
    rounds = draw(st.booleans()) and is_exact(operand.astype(np.result_type(operand, np.float16)))
    if rounds:
        program.extend(rounding)
    result = program.values[-1]
    text = "\n".join([*program.lines, result.name])
    note(text)
    note(program.parameters)

    actual = db.evaluate(text, program.parameters, dry_run=True)
    if rounds and result.array.dtype.kind in "fc":
        tolerance = 50 * np.finfo(result.array.dtype).eps
        assert_allclose(actual, result.array, rtol=tolerance, atol=tolerance, strict=True)
    else:
        assert_array_equal(actual, result.array, strict=True)

    if any("as_sparse" in line for line in program.lines):
        options = {"dry_run": True, "scalar": "object", "nonfinite": "string"}
        reply = db.query(text, program.parameters, **options).json()
        assert result.sparse in (None, reply["layout"] == "sparse")
        if reply["layout"] == "sparse":
            check_sparse_listing(reply, None if rounds else result.array)


@pytest.mark.parametrize("count", [300, pytest.param(20_000, marks=pytest.mark.full)])
def test_random_programs_agree_with_numpy(db, count):
    @settings(
        max_examples=count,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def check(data):
        check_random_program(db, data.draw)

    check()
