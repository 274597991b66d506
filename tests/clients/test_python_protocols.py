"""The Python client's tensors among Python's own values and other libraries' arrays."""

import math
import operator

import eindb
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

X = np.array([[1.0, 2.0], [3.0, 5.0]])
OPERATIONS = [operator.add, operator.sub, operator.pow, operator.lt, operator.eq, np.maximum]


@pytest.fixture
def x(client):
    return client.put("x", X)


def test_an_integer_of_rank_0_is_an_index(x):
    last = x[0].argmax()
    assert (operator.index(last), "ab"[last], [7, 8][:last], list(range(last))) == (
        1,
        "b",
        [7],
        [0],
    )
    assert np.zeros(last).shape == (1,) and X[last].tolist() == [3, 5]
    for not_an_index in (x[0, 0], x[0, 0] > 0, last[None]):
        with pytest.raises(TypeError, match="index"):
            operator.index(not_an_index)
    assert X[last[None]].shape == (1, 2) and X[x > 2].tolist() == [3, 5]


@pytest.mark.parametrize("number", [-2.5, 2.5, 2**63 - 1, 2**64 - 1, True])
def test_a_tensor_of_rank_0_converts_as_its_number_does(client, number):
    tensor = client.put("n", number)
    for convert in (bool, int, float, complex, math.floor, math.ceil, math.trunc, "{:.1f}".format):
        assert convert(tensor) == convert(number) and type(convert(tensor)) is type(convert(number))


def test_conversions_that_would_lose_something_are_refused(x):
    for convert in (bool, int, float, complex, math.floor, "{:.1f}".format):
        with pytest.raises(ValueError, match="single element"):
            convert(x)
    for convert, tensor in ((float, x[0, 0] * 1j), (iter, x.sum()), (len, x.sum())):
        with pytest.raises(TypeError):
            convert(tensor)


def test_divmod_round_and_containers(x):
    assert_array_equal(divmod(x, -2), divmod(X, -2))
    assert_array_equal(divmod(7, x), divmod(7, X))
    assert round(x / 2).tolist() == round(x / 2, None).tolist() == [[0, 1], [2, 2]]
    assert [row.tolist() for row in reversed(x)] == X[::-1].tolist()
    assert 5 in x and [3, 5] in x and 4 not in x and None not in x


def test_dlpack_and_the_array_protocol_give_copies(x):
    assert x.__dlpack_device__() == X.__dlpack_device__()
    for fetch in (np.from_dlpack, lambda x: np.from_dlpack(x, device="cpu", copy=True), np.array):
        array = fetch(x.T)
        assert_array_equal(array, X.T, strict=True)
        array[...] = 0
    assert_array_equal(x, X)
    with pytest.raises(BufferError, match="copy"):
        np.from_dlpack(x, copy=False)
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, copy=False)


@pytest.mark.full
def test_pytorch_takes_a_tensor_through_dlpack(x):
    import torch

    assert torch.equal(torch.from_dlpack(x), torch.from_numpy(X))


@pytest.mark.parametrize("operate", [*OPERATIONS, operator.matmul])
def test_pandas_keeps_its_labels(x, operate):
    frame = pd.DataFrame(X.T, index=["a", "b"], columns=["c", "d"])
    pd.testing.assert_frame_equal(operate(x, frame), operate(X, frame))
    pd.testing.assert_frame_equal(operate(frame, x), operate(frame, X))
    np.testing.assert_equal(repr(operate(x[0], frame.c)), repr(operate(X[0], frame.c)))
    np.testing.assert_equal(repr(operate(frame.c, x[0])), repr(operate(frame.c, X[0])))


def test_pandas_takes_a_tensor_in_place(x):
    frame, series = pd.DataFrame(X, index=["a", "b"]), pd.Series(X[0], index=["a", "b"])
    frame += x[1]
    series *= x[0]
    assert frame.loc["b"].tolist() == [6, 10] and series.to_dict() == {"a": 1, "b": 4}


def test_a_sparse_operand_is_sent_as_it_is(x, downloads):
    matrix = scipy.sparse.csr_array(X.T)
    results = [x + matrix, matrix - x, x * matrix, x @ matrix, np.add(x, matrix)]
    assert downloads == []
    assert_array_equal(results, [X + X.T, X.T - X, X * X.T, X @ X.T, X + X.T])


def test_a_type_with_its_own_rules_is_asked(x):
    class Quantity:
        def __array_ufunc__(self, *arguments, **keywords):
            return "ufunc"

        def __array_function__(self, *arguments):
            return "function"

        def __rmul__(self, other):
            return "product"

    class Aloof:
        __array_ufunc__ = None

        def __gt__(self, other):
            return "comparison"

    answers = [np.add(x, Quantity()), np.stack([x, Quantity()]), x * Quantity(), x < Aloof()]
    assert answers == ["ufunc", "function", "product", "comparison"]


@pytest.mark.full
@pytest.mark.parametrize("operate", [*OPERATIONS, operator.mul])
def test_xarray_keeps_its_labels_and_the_tensor_stays_lazy(x, operate, downloads):
    import xarray

    labelled = xarray.DataArray(X.T, coords={"y": [10, 20], "x": [1, 2]})
    results = operate(x, labelled), operate(labelled, x[...])
    assert downloads == []
    xarray.testing.assert_identical(results[0].as_numpy(), operate(X, labelled))
    xarray.testing.assert_identical(results[1].as_numpy(), operate(labelled, X))


@pytest.mark.full
@pytest.mark.parametrize(
    "operate",
    [*OPERATIONS, operator.matmul, lambda a, b: np.stack([a, b]), lambda a, b: np.where(a, b, 0)],
)
def test_a_dask_array_is_not_computed(client, x, operate, downloads):
    import dask.array

    computed = []
    chunked = dask.array.from_array(X.T, chunks=1)
    chunked = chunked.map_blocks(lambda block: computed.append(1) or block, meta=X[:0, :0])
    results = operate(x, chunked), operate(chunked, x)
    assert computed == downloads == []
    assert_array_equal(results[0].compute(), operate(X, X.T))
    assert_array_equal(results[1].compute(), operate(X.T, X))
    with client.transaction():
        x += 1
        assert_array_equal(operate(x, chunked).compute(), operate(X + 1, X.T))
        assert not isinstance(operate(x, chunked), eindb.Tensor)
