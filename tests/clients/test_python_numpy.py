"""NumPy's functions on the Python client's tensors mean what they mean on arrays."""

import itertools
import warnings
from fractions import Fraction

import eindb
import numpy as np
import pytest
import scipy.sparse
from eindb import Dense, Sparse, errors
from numpy.testing import assert_allclose, assert_array_equal

X = np.array([[1000.0, -2000.0, 3.0], [4.0, 50.0, 6.0]], np.float32)
MASK = np.array([True, False, True])


@pytest.fixture
def x(client):
    return client.put("x", X)


TAKE_A_DTYPE = [
    lambda xp, x, dtype: x.astype(dtype),
    lambda xp, x, dtype: x.astype(dtype=dtype),
    lambda xp, x, dtype: x.sum(0, dtype),
    lambda xp, x, dtype: np.astype(x, dtype),
    lambda xp, x, dtype: np.sum(x, dtype=dtype),
    lambda xp, x, dtype: np.sum(x, dtype=dtype, where=MASK, initial=1),
    lambda xp, x, dtype: np.cumsum(x, 1, dtype),
    lambda xp, x, dtype: np.linalg.trace(x, dtype=dtype),
    lambda xp, x, dtype: np.full_like(x, 7, dtype),
    lambda xp, x, dtype: np.stack([x > 9, x > 5], dtype=dtype),
    lambda xp, x, dtype: np.add(x > 9, x > 5, dtype=dtype),
    lambda xp, x, dtype: np.asarray(x, dtype),
    lambda xp, x, dtype: xp.ones(2, dtype),
    lambda xp, x, dtype: xp.array([1, 2], dtype=dtype),
]


@pytest.mark.parametrize("dtype", ["i8", "u8", "<i8", "=u4", "i2", "f4", "f8", "c16", "l", "float"])
def test_dtype_strings_mean_what_numpy_means(x, dtype):
    for compute in TAKE_A_DTYPE:
        actual, expected = compute(eindb, abs(x), dtype), compute(np, abs(X), dtype)
        assert_array_equal(np.asarray(actual), expected, strict=True)


def test_the_servers_short_dtypes_still_count_bits_where_numpy_has_no_say(client, x):
    assert [x.astype(name).dtype for name in ("f32", "i16", "bf16")] == ["f4", "i2", "bfloat16"]
    for tensor in (
        client.put("a", [1], dtype="i8"),
        client.put("b", x * 0, dtype="i8"),
        client.query('x.astype("i8")'),
        x.cast("i8"),
        Dense.zeros([1], "i8"),
        Sparse.zeros([1], dtype="i8"),
    ):
        assert tensor.dtype == np.int8


@pytest.mark.parametrize("dtype", ["f16", "U8", "O", "S3"])
def test_a_dtype_that_only_numpy_has_is_refused(x, dtype):
    with pytest.raises(errors.TensorTypeError, match="full name"):
        x.astype(dtype)


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex64"])
def test_questions_about_type_and_shape_fetch_nothing(client, downloads, dtype):
    array = np.ones((3, 3), dtype)
    tensor = client.put("a", array)
    for ask in (
        np.result_type,
        lambda a: np.result_type(a, np.float16, 1, a),
        np.iscomplexobj,
        np.isrealobj,
        np.common_type,
        np.min_scalar_type,
        lambda a: np.can_cast(a, "f4"),
        lambda a: (np.shape(a=a), np.ndim(a=a), np.size(a), np.size(a, -1), np.size(a, (0, 1))),
        lambda a: (a.itemsize, np.iterable(a), np.iterable(a[0, 0])),
        lambda a: (np.may_share_memory(a, X), np.shares_memory(X, a)),
        lambda a: np.triu_indices_from(a, 1),
        np.tril_indices_from,
        np.diag_indices_from,
        lambda a: np.einsum_path("ij,jk,kl", a, a, a)[0],
        lambda a: np.ones_like(a, order="F", subok=False),
    ):
        np.testing.assert_equal(ask(tensor), ask(array))
    assert downloads == []


def test_questions_about_a_tensor_that_no_array_could_hold(client):
    huge = client.put("huge", Sparse.zeros([10**9] * 3))
    assert (np.size(huge), np.size(huge, 1), np.result_type(huge)) == (10**27, 10**9, np.float32)
    with pytest.raises(IndexError):
        np.size(huge, 3)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float64"])
@pytest.mark.parametrize("function", [np.sum, np.nansum, np.prod, np.max, np.min, np.any, np.all])
def test_reductions_take_where_and_initial_on_the_server(client, downloads, function, dtype):
    array = np.array([[3, -2, 0], [1, 5, 4]]).astype(dtype)
    tensor = client.put("a", array)
    initial = {} if function in (np.any, np.all) else {"initial": 2}
    masks = [(MASK, MASK), (tensor > 0, array > 0), (False, False), (True, True)]
    for (mask, local_mask), axis in itertools.product(masks, [None, 0]):
        downloads.clear()
        lazy = function(tensor, axis, keepdims=True, where=mask, **initial)
        assert isinstance(lazy, eindb.Tensor) and downloads == []
        expected = function(array, axis, keepdims=True, where=local_mask, **initial)
        assert_array_equal(lazy.numpy(), expected, strict=True)


def test_a_mean_of_a_part_neither_overflows_nor_sees_the_rest(client):
    lazy = np.mean(client.put("a", np.float16([60000, np.nan, 50016])), where=MASK)
    assert_array_equal(lazy.numpy(), np.float16(55008), strict=True)


def test_a_mask_may_not_enlarge_what_is_reduced(x):
    with pytest.raises(ValueError):
        np.sum(x[0], where=X > 0).numpy()
    with pytest.raises(ValueError, match="initial"):
        np.max(x, where=MASK)


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: np.sum(x, 0, None, None, True),
        lambda x: np.max(x, 1, None, True),
        lambda x: np.std(x, 1, None, None, 1),
        lambda x: np.sum(a=x, out=None),
        lambda x: np.linspace(x[0, 2], 9, 3, True, False, "f8"),
        lambda x: np.concatenate([x, x], 0, None, casting="same_kind"),
        lambda x: np.quantile(x, 0.3, method="lower"),
        lambda x: np.mean(x, 1, where=MASK),
        lambda x: x.sum(1, where=MASK, initial=2),
        lambda x: x.max(axis=0, out=None),
    ],
)
def test_arguments_are_read_in_numpys_order(x, compute):
    assert isinstance(lazy := compute(x), eindb.Tensor)
    assert_allclose(lazy.numpy(), compute(X), rtol=1e-6, strict=True)


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: np.var(x, where=x > 3),
        lambda x: np.nanmax(x, initial=5000),
        lambda x: np.max(x[:0], 0, initial=7),
        lambda x: np.sum(X, where=x > 3),
        lambda x: np.sum(x, 0, None, np.empty(3)),
        lambda x: np.clip(x, 0, 5, np.empty((2, 3))),
        lambda x: np.concatenate([x, x], dtype="i4", casting="unsafe"),
        lambda x: np.add(x, 1, out=np.zeros((2, 3)), where=x > 3),
        lambda x: np.multiply(x, 0.5, dtype="i4", casting="unsafe"),
        lambda x: np.add.reduce(x, 1, initial=1, where=MASK),
        lambda x: np.quantile(x, 0.3, method="hazen"),
        lambda x: np.take(x, [9], mode="wrap"),
        lambda x: np.ravel(x, "F"),
        lambda x: np.histogram(x, bins="sqrt")[0],
        lambda x: np.linalg.cond(x[:, 1:]),
    ],
)
def test_options_that_the_server_lacks_are_left_to_numpy(x, compute):
    assert_allclose(np.asarray(compute(x)), compute(X), rtol=1e-5, strict=True)


@pytest.mark.parametrize(
    "write",
    [
        lambda x: np.clip(X, 0, 5, x),
        lambda x: np.cumsum(X, 0, None, x),
        lambda x: np.copyto(dst=x, src=0),
        lambda x: np.fill_diagonal(a=x, val=0),
        lambda x: np.add(X, 1, x),
        lambda x: np.add.at(x, 0, 1),
    ],
)
def test_a_write_that_would_be_lost_is_refused(x, write):
    with pytest.raises(TypeError, match="cannot write"):
        write(x)


@pytest.mark.parametrize(
    "fetch",
    [np.asarray, np.array2string, np.add.accumulate, lambda x: scipy.sparse.eye_array(2) @ x],
)
def test_a_large_implicit_download_warns_at_the_users_line(x, fetch, monkeypatch):
    monkeypatch.setattr(eindb.settings, "quiet_download_bytes", X.nbytes - 1)
    with pytest.warns(errors.DownloadWarning, match=r"\.numpy\(\)") as caught:
        fetch(x)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        fetch(x[:, :2])
        x.numpy(), x.tolist(), np.from_dlpack(x)


def test_the_warning_comes_before_the_download(client, downloads):
    with warnings.catch_warnings(action="error"), pytest.raises(errors.DownloadWarning, match="8,"):
        np.array2string(eindb.zeros(2**30))
    assert downloads == [] and client.query("1") == 1


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: np.roll(np.pad(x, {1: 2}, "reflect"), 1, axis=1),
        lambda x: np.delete(x, np.s_[np.int64(0) :: 2], 1),
        lambda x: np.compress([False, True], x, axis=0),
        lambda x: np.gradient(x)[1],
        lambda x: np.modf(x / 7)[0],
        lambda x: np.vecdot(x, x, axis=0),
        lambda x: np.meshgrid(x[0], [1, 2])[0],
        lambda x: np.nanpercentile(x, 30, 1, method="hazen"),
        lambda x: np.linspace(x[0], 9, 5, retstep=True)[1],
        lambda x: np.histogramdd(x.T, 2)[1][::-1][0],
        lambda x: np.unique_counts(x).counts,
    ],
)
def test_the_functions_of_the_library_stay_lazy_on_an_array(x, compute):
    assert isinstance(lazy := compute(x.__array_namespace__().asarray(x)), eindb.Tensor)
    assert_allclose(lazy.numpy(), compute(X), rtol=1e-5, strict=True)
    assert_allclose(compute(x), compute(X), rtol=1e-5, strict=True)


def test_a_function_as_an_option_is_left_to_numpy(x):
    def with_sevens(row, widths, axis, options):
        row[: widths[0]] = 7

    assert_array_equal(np.pad(x, 1, with_sevens), np.pad(X, 1, with_sevens))


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: np.compress(x[0] > 0, np.array(["a", "b", "c"])),
        lambda x: np.lexsort((np.array(["b", "a", "c"]), x[0] > 0)),
        lambda x: np.choose(x > 5, ["low", "high"]),
        lambda x: np.column_stack([x[0], ["a", "b", "c"]]),
        lambda x: np.isin(x, [None, 3]),
        lambda x: np.isin(x, {3, 4}),
        lambda x: np.searchsorted(x[1, :2], Fraction(9, 2)),
        lambda x: np.polyadd(np.poly1d([1, 2]), x[0]).coeffs,
    ],
)
def test_an_argument_that_no_tensor_can_hold_is_left_to_numpy(x, compute):
    assert_array_equal(compute(x), compute(X), strict=True)
