"""A name of NumPy's means here what it means there, or the error says that it is lacking."""

import re
from types import ModuleType

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.cases import all_cases
from tests.cases.sampling import AT_SCALE
from tests.harness import ROOT

MODULES = {"np": np, "np.linalg": np.linalg, "np.random": np.random, "np.fft": np.fft}
MATRIX = np.array([[2.0, 1.0], [1.0, 3.0]])

# What NumPy's function is tried with. The first that it accepts counts.
ARGUMENTS = ["m", "i", "m, m", "m, 2", "i, i", "[m, m]", "2", "m, 0, 1", "m, 0.5"]
VALUES = {"m": MATRIX, "v": MATRIX[0], "i": np.array([[1, 0], [0, 1]])}
SPECIAL_ARGUMENTS = {
    "np.astype": "m, np.int64",
    "np.broadcast_to": "m, (3, 2, 2)",
    "np.clip": "m, 1.5, 2.5",
    "np.einsum": "'ij->j', m",
    "np.full": "2, 5",
    "np.linalg.outer": "v, v",
    "np.linspace": "0, 1, 3",
    "np.reshape": "m, 4",
    "np.tensordot": "m, m, 1",
    "np.where": "m > 1, m, 0",
}
NOT_COMPARABLE = {
    "np.save": "stores in the database",
    "np.load": "reads from the database",
    "np.dtype": "gives no numbers",
    "np.random": "is a module",
    "np.fft": "is a module",
    "np.empty": "has no defined values",
    "np.empty_like": "has no defined values",
}
for case in all_cases():
    for prefix in [""] if "." in case.name else [f"{module}." for module in MODULES]:
        if case.arguments is None:
            NOT_COMPARABLE[prefix + case.name] = "gives no numbers"
        elif case.arguments:
            SPECIAL_ARGUMENTS.setdefault(prefix + case.name, case.arguments)
# Their values come from streams of our own; test_constructors.py checks the distributions.
RANDOM = "normal permutation rand randint randn random random_sample seed standard_normal uniform"


def public_names(module):
    return [name for name in module.__all__ if not name.startswith("_") and name != "linalg"]


def numpys_result(name):
    for arguments in [SPECIAL_ARGUMENTS[name]] if name in SPECIAL_ARGUMENTS else ARGUMENTS:
        call = f"{name}({arguments})"
        try:
            with np.errstate(all="ignore"):
                return call, eval(call, {"np": np, **{k: v.copy() for k, v in VALUES.items()}})
        except (TypeError, ValueError, IndexError, AttributeError):
            continue
    raise AssertionError(f"no arguments suit {name}")


@pytest.mark.parametrize("prefix", MODULES)
def test_every_name_is_numpys_or_is_said_to_be_lacking(db, prefix):
    for bare in public_names(MODULES[prefix]):
        name = f"{prefix}.{bare}"
        reply = db.query(f"{name}; 0")
        if reply.status == 200:
            assert db.query(f"str({name})").json() in constant_spellings(name), name
        elif "is an operation" not in reply.text:
            reply.fails("bad_request", name, "NumPy has", "lacks")
            db.query(f"{name}(eye(2), 2)").fails("bad_request", name, "lacks")
        elif prefix == "np.random":
            assert bare in RANDOM.split() or {name, bare} & AT_SCALE.keys()
        elif name not in NOT_COMPARABLE:
            call, expected = numpys_result(name)
            is_several = isinstance(expected, tuple | list)
            for part in [f"[{k}]" for k in range(len(expected))] if is_several else [""]:
                found = db.evaluate(call + part, VALUES)
                wanted = eval("expected" + part)
                assert found.shape == np.shape(wanted), call
                assert_allclose(found, wanted, atol=1e-12, err_msg=call)


def constant_spellings(name):
    constant = eval(name)
    if isinstance(constant, ModuleType):
        return [f"<the module '{name}'>"]
    if constant is np.str_:
        return ["string"]
    if isinstance(constant, type):
        is_dtype = constant in np.sctypeDict.values()
        return [np.dtype(constant).name if is_dtype else f"<the type '{constant.__name__}'>"]
    return [str(constant), f"<the indexer '{name.removeprefix('np.')}'>"]


def test_a_lacking_name_gets_no_suggestion_however_it_is_written(db):
    for program in ["savetxt(x)", "np.savetxt(x)", "tobytes(x)", "x.tobytes()"]:
        error = db.query(program, {"x": MATRIX}).fails("bad_request", "lacks")
        assert "did you mean" not in error["message"]
    for attribute in dir(np.ndarray):
        if not attribute.startswith("_"):
            assert "did you mean" not in db.query(f"eye(2).{attribute}").text


def test_other_prefixes_still_reach_an_operation(db):
    for program in ["cond(v, 8, 0)", "np.cond(v, 8, 0)", "np.linalg.power(2 * v, 3)"]:
        assert db.evaluate(f"v = arange(2); {program}").tolist() == [0, 8]
    assert db.evaluate("broadcast(1, (2,)) + np.random.sum([1, 2])").tolist() == [4, 4]


def test_append_is_the_databases_only_with_a_name(db):
    for call in ["np.append(m, 7)", "np.append(m, m, 1)", "np.append(arr=[1], values=v, axis=0)"]:
        assert_array_equal(db.evaluate(call, VALUES), eval(call, {"np": np, **VALUES}), strict=True)
    assert db.names() == []
    db.query("np.append('log', 1); np.append(name='log', x=2)").ok()
    assert db.get("log").tolist() == [1, 2]


def lacking_names(db):
    """The reason that the server gives for each, by its whole name."""
    names = [
        f"{prefix}.{bare}" for prefix, module in MODULES.items() for bare in public_names(module)
    ]
    names += [f"eye(2).{bare}" for bare in dir(np.ndarray) if not bare.startswith("_")]
    replies = {name: db.query(f"{name}; 0") for name in names}
    return {
        name: reply.fails("bad_request")["message"].partition("lacks it: ")[2]
        for name, reply in replies.items()
        if "no operation" in reply.text or "no attribute" in reply.text
    }


def test_the_docs_count_what_there_is_and_give_the_servers_reasons_for_the_rest(db):
    page = (ROOT / "docs" / "numpy-coverage.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(.*)` \| (.*) \|$", page, re.MULTILINE)
    listed = {name: reason for names, reason in rows for name in names.split()}
    lacking = lacking_names(db)
    assert listed == {name.rpartition(".")[2]: reason for name, reason in lacking.items()}

    functions = {
        f"{prefix}.{bare}"
        for prefix in ["np", "np.linalg", "np.fft"]
        for bare in public_names(MODULES[prefix])
        if callable(member := getattr(MODULES[prefix], bare)) and not isinstance(member, type)
    } - {"np.test"}
    present = functions - lacking.keys() - {"np.save", "np.load"}
    assert len(present) >= 350
    assert f"Of the {len(functions)} public functions" in page
    assert f"{len(present)} exist here" in page
