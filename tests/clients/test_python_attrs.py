"""Attrs keep their values and types on the way through a server's JSON."""

import datetime

import numpy as np
import pytest
from eindb import _attrs

VALUES = [
    *["K", "NaN", "", "\udc80\\", b"\xff\0a", 1, 2**64 - 1, -(2**70), 1.0, -0.0, True, None],
    *[np.nan, -np.inf, complex(1, np.inf), [1, "a", None], (1, (np.nan,)), [], np.dtype(">i2")],
    *[{"a": {"b": np.int8(1), "c": None}}, {}, datetime.date(2020, 2, 29)],
    datetime.datetime(2020, 2, 29, 1, 2, 3, 4, datetime.timezone.utc),
    *[np.float32(0.1), np.float16(np.nan), np.uint64(2**64 - 1), np.bool_(True), np.str_("é")],
    *[np.bytes_(b"\xe9"), np.complex64(1 - 2j), np.datetime64("2020-01-01T00:00:00.000000001")],
    *[np.timedelta64("NaT", "s"), np.array(2.5), np.zeros((0, 3), "i2"), np.array([b"a", b"bc"])],
    *[np.array([[1, np.nan], [np.inf, 4]], "f4"), np.array(["a", "NaN"]), np.array([1j, np.nan])],
    *[np.array(["a", None], object), np.array(["2020-01", "NaT"], "M8[M]"), np.ones(1, ">f8")],
]


def test_values_come_back_as_they_were(client):
    attrs = {f"a{number}": value for number, value in enumerate(VALUES)}
    tensor = client.put("t", 0)
    tensor.annotate(_attrs.to_json(attrs))
    restored = _attrs.from_json(tensor.attrs)
    assert {name: repr(value) for name, value in restored.items()} == {
        name: repr(value) for name, value in attrs.items()
    }


def test_other_clients_see_plain_json():
    plain = {"units": "K", "levels": [1, 2.5], "by": {"name": "x"}}
    assert _attrs.to_json(plain) == plain
    stored = _attrs.to_json({"range": np.array([0, 9], "i2"), "limit": np.float32("nan")})
    assert (stored["range"], stored["limit"]) == ([0, 9], "NaN")


@pytest.mark.parametrize("new", [1.5, 70000, "high", [1, 2], {"a": 1}])
def test_a_value_that_another_client_changed_loses_its_old_type(new):
    stored = _attrs.to_json({"level": np.int16(3), "gone": np.nan})
    del stored["gone"]
    assert repr(_attrs.from_json(stored | {"level": new})) == repr({"level": new})


@pytest.mark.parametrize("attrs", [{"a": {1}}, {"a": np.zeros(1, "i1,i1")}, {"a": {1: 2}}])
def test_what_json_cannot_hold_is_named(attrs):
    with pytest.raises(TypeError, match="attribute 'a'"):
        _attrs.to_json(attrs)
