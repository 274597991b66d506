"""A copy of a stored tensor never writes to the original."""

import copy
import operator
import pickle

import eindb
import numpy as np
import pytest
from numpy.testing import assert_array_equal

M = np.array([[300, 280], [290, 273]])

COPIERS = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "deepcopy of a container": lambda m: copy.deepcopy({"weights": [m]})["weights"][0],
    "method": lambda m: m.copy(),
    "np.copy": np.copy,
    "astype": lambda m: m.astype(m.dtype),
    "eindb.array": eindb.array,
}
IN_PLACE = "iadd isub imul ifloordiv imod ipow imatmul iand ior ixor ilshift irshift"


@pytest.fixture
def m(client, db):
    """Checks afterwards that nothing wrote to it."""
    yield client.put("m", M)
    assert_array_equal(db.get("m"), M)
    assert db.info("m")["version"] == 1


@pytest.mark.parametrize("copier", COPIERS)
def test_operators_in_place_change_only_the_copy(m, copier):
    operand = np.array([[1, 2], [3, 1]])
    for name in IN_PLACE.split():
        update = getattr(operator, name)
        assert_array_equal(update(COPIERS[copier](m), operand), update(M.copy(), operand))


@pytest.mark.parametrize("copier", COPIERS)
def test_assigning_into_a_copy_is_refused_with_advice(m, copier):
    with pytest.raises(TypeError, match=r"\.numpy\(\)"):
        COPIERS[copier](m)[0] = 0


def test_a_copy_tells_of_the_original_but_cannot_annotate_it(client, m):
    twin = copy.deepcopy(m)
    assert (twin.name, twin.version, twin.shape) == ("m", 1, (2, 2))
    with pytest.raises(TypeError, match="copied"):
        twin.annotate({"unit": "C"})
    past = copy.deepcopy(client.load("m", version=1))
    past -= 273
    assert_array_equal(past, M - 273)


def test_the_original_and_a_pickled_database_still_write(client):
    w = client.put("w", [1])
    for copier in COPIERS.values():
        copier(w)
    w += 1
    pickle.loads(pickle.dumps(client))["w"] += 1
    assert w.tolist() == [3]


def test_a_deep_copy_reads_inside_the_open_transaction(client):
    with client.transaction():
        w = client.put("w", [1, 2])
        assert copy.deepcopy(w).tolist() == [1, 2] and copy.deepcopy(w * 2).tolist() == [2, 4]


def test_a_deep_copy_of_a_long_chain_needs_no_recursion(m):
    for _ in range(1500):
        m = m + 1
    assert_array_equal(copy.deepcopy(m), M + 1500)


@pytest.mark.full
def test_the_copies_that_xarray_and_dask_make(m):
    import dask.array
    import xarray

    labelled = xarray.DataArray(m, dims=["y", "x"])
    for twin in (
        labelled.copy(),
        copy.deepcopy(labelled),
        labelled.to_dataset(name="m").copy(deep=True)["m"],
        dask.array.from_array(m).copy(),
    ):
        twin -= 273
        assert_array_equal(np.asarray(twin), M - 273)
    with pytest.raises(TypeError, match="copied"):
        labelled.copy()[0] = 0


def test_a_pickled_tensor_writes_as_the_one_that_was_sent(client):
    client["sent"] = np.zeros(2)
    received = pickle.loads(pickle.dumps(client["sent"]))
    received[0] = 5
    received += 1
    assert client["sent"].numpy().tolist() == [6, 1]
    with pytest.raises(TypeError, match="copied"):
        pickle.loads(pickle.dumps(copy.copy(received)))[0] = 7
