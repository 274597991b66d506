"""Random programs over all operations, dtypes and layouts give NumPy's values, shapes and dtypes.

Each step is checked on the operands that eindb itself computed, so that rounding errors cannot pile
up or tip a comparison. Then the last value is asked for alone, which lets the planner fuse the
steps and skip what is not needed, and must come out the same.

EINDB_SEED picks other programs.
"""

import itertools
import os
import re
import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, note, seed, settings

from tests.cases import all_cases
from tests.differential.forms import Rounding, Sparse
from tests.differential.programs import program_of, programs
from tests.harness import Server
from tests.oracle import Answer, answers, difference, in_numpy


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("differential"), "--block-size", "128") as running:
        yield running


def should_be_sparse(step, known):
    if known[step.name].values.ndim == 0:
        return False
    operands = [known[name] for name in step.operands if name in known]
    tensors = [operand for operand in operands if operand.values.ndim > 0]
    match step.form.sparse:
        case Sparse.IF_ALL:
            return bool(tensors) and all(tensor.is_sparse for tensor in tensors)
        case Sparse.IF_ANY:
            return any(tensor.is_sparse for tensor in tensors)
        case Sparse.IF_FIRST:
            return step.operands[0] in known and operands[0].is_sparse
        case Sparse.IF_ZEROS_STAY if all(tensor.is_sparse for tensor in tensors):
            unfilled = {
                name: np.zeros(1, x.values.dtype) if x.values.ndim > 0 else x.values
                for name, x in known.items()
            }
            return not in_numpy(step.text, unfilled).any()
    return step.form.sparse is Sparse.ALWAYS


def expected_values(step, known):
    values = in_numpy(step.text, {name: x.values for name, x in known.items()})
    absorbing = {Sparse.IF_ANY: step.operands, Sparse.IF_FIRST: step.operands[:1]}
    for name in absorbing.get(step.form.sparse, []):
        if name in known and known[name].is_sparse:
            values = np.where(known[name].values == 0, np.zeros_like(values), values)
    return values


def magnitudes(arrays):
    """Those of all the finite elements, and 1."""
    flat = np.concatenate([[1.0], *(np.abs(x.astype(np.complex128)).ravel() for x in arrays)])
    return flat[np.isfinite(flat)]


def values_are_open(step, operands, result):
    """Whether NumPy's own values depend on the platform, or on the order of its arithmetic."""
    arrays = [operand.values for operand in operands]
    is_finite = all(np.isfinite(x).all() for x in arrays)
    largest = magnitudes(arrays).max()
    if re.search(r"irfft|\bhfft|unpackbits", step.text) and arrays[0].size == 0:
        return True  # NumPy gives uninitialised memory.
    if "inner" in step.text and not is_finite and not result.any():
        return True  # NumPy's BLAS skips a factor of zero, so its NaN times 0 is 0.
    if "astype" in step.text and arrays[0].dtype.kind in "fc" and result.dtype.kind in "iu":
        wraps = result.dtype.kind == "u" and (arrays[0].real < 0).any()
        return not is_finite or wraps or largest > np.iinfo(result.dtype).max // 2
    absorbs = step.form.sparse is Sparse.EITHER and any(one.is_sparse for one in operands)
    if absorbs and not is_finite and step.form.rounding is not Rounding.NONE:
        return True
    if step.form.rounding is Rounding.NONE or result.dtype.kind not in "fc":
        return False
    is_complex = "fft" in step.text or any(x.dtype.kind == "c" for x in [result, *arrays])
    is_large_power = "power" in step.text and largest > 20
    if is_complex and (not is_finite or "inf" in step.text or is_large_power):
        return True
    if step.form.rounding is Rounding.RESULT:
        return False
    may_overflow = largest > np.sqrt(float(np.finfo(result.dtype).max)) / 8
    ignores_unfilled = step.form.rounding is Rounding.SUM_OF_PRODUCTS and not is_finite
    is_long_product = step.text.startswith("prod") and arrays[0].size > 20 * max(result.size, 1)
    return may_overflow or ignores_unfilled or is_long_product


def tolerance(step, operands, result):
    """The ULPs allowed, and the scale that they are counted on besides the value itself."""
    sizes = magnitudes(operand.values for operand in operands)
    match step.form.rounding:
        case Rounding.RESULT if result.dtype.kind == "c":
            return (512 if "power" in step.text else 8), 1
        case Rounding.RESULT:
            return 4, 0
        case Rounding.SUM:
            return 4, sizes.sum()
        case Rounding.SUM_OF_PRODUCTS:
            return 16, sizes.sum() * sizes.max()
    return 0, 0


def check_step(step, known):
    got = known[step.name]
    operands = [known[name] for name in step.operands if name in known]
    expected = expected_values(step, known)
    if values_are_open(step, operands, expected):
        assert (got.values.dtype, got.values.shape) == (expected.dtype, expected.shape), step.text
    else:
        fault = difference(got.values, expected, *tolerance(step, operands, expected))
        assert fault is None, f"{step.text}: {fault}"
    if step.form.sparse is not Sparse.EITHER:
        assert got.is_sparse == should_be_sparse(step, known), f"the layout of {step.text}"


def check_last_alone(server, program, known):
    last = program.steps[-1].name
    [alone] = answers(server, [last], preamble=program.text())
    # A part of a sum may be added up in another order than the whole.
    has_sums = any(step.form.rounding.name.startswith("SUM") for step in program.steps)
    scale = magnitudes(x.values for x in known.values()).max()
    fault = difference(alone.values, known[last].values, 64 * has_sums, scale)
    assert fault is None, f"{last} alone: {fault}"
    assert alone.is_sparse == known[last].is_sparse


def chunks_for(values, layout):
    """Row-major blocks or tiles, picked by the values so that a failure repeats."""
    random = np.random.default_rng(zlib.crc32(values.tobytes()))
    if layout == "sparse" or values.ndim == 0 or random.random() < 0.5:
        return "rows"
    return ",".join(map(str, random.choice([-1, 1, 2, 3, 5, 16], values.ndim)))


def check_program(server, program):
    known = {}
    for name, (values, layout) in program.tensors.items():
        server.put(name, values, layout=layout, chunks=chunks_for(values, layout))
        known[name] = Answer(values, layout == "sparse")
    for text in program.refused:
        # What NumPy refuses, eindb may refuse or define, but it must not break.
        assert server.query(f"{program.text()}\n{text}").status < 500, text
    if not program.steps:
        return

    names = [step.name for step in program.steps]
    known.update(zip(names, answers(server, names, preamble=program.text()), strict=True))
    for step in program.steps:
        check_step(step, known)
    check_last_alone(server, program, known)


@pytest.mark.parametrize("examples", [400, pytest.param(10_000, marks=pytest.mark.full)])
def test_random_programs_agree_with_numpy(server, examples):
    @seed(int(os.environ.get("EINDB_SEED", 0)))
    @settings(
        max_examples=examples, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    @given(programs())
    def check(program):
        note(program.describe())
        check_program(server, program)

    check()


@pytest.mark.parametrize("examples", [6, pytest.param(150, marks=pytest.mark.full)])
@pytest.mark.parametrize(
    "case", [one for one in all_cases() if one.drawn], ids=lambda one: one.name
)
def test_each_case_agrees_with_numpy(server, case, examples):
    for form in case.forms():
        seeds = (f"{os.environ.get('EINDB_SEED', 0)} {form.text} {i}" for i in range(50 * examples))
        drawn = [program_of(form, next(seeds)) for _ in range(examples)]
        # Most draws may be of shapes that NumPy refuses; go on until enough are not.
        accepted = (program for seed in seeds if (program := program_of(form, seed)).steps)
        drawn += itertools.islice(accepted, sum(not program.steps for program in drawn))
        assert any(program.steps for program in drawn), f"NumPy always refuses {form.text}"
        for program in drawn:
            try:
                check_program(server, program)
            except AssertionError as error:
                raise AssertionError(f"{error}\n{program.describe()}") from None
