"""The Python client leaves the rules for names, and the list of formats, to the server."""

import pytest
from eindb import errors

from clients.python import generate_operations as generator


def test_the_table_of_formats_is_the_servers(db):
    formats = db.request("GET", "/v1/formats").json()["formats"]
    text = generator.FORMATS.read_text(encoding="utf-8")
    assert text == generator.render_formats(formats), "run ./run generate"


@pytest.mark.parametrize(
    "name",
    ["a.csv", "a.parquet", "", "..", "a\0", "a\x85", "a" * 256, "a" * 10**5, "\udc80", None],
    ids=lambda name: ascii(name)[:12],
)
def test_a_name_that_no_tensor_can_have_is_absent_and_refused(client, db, name):
    db.put("a", [1])
    assert name not in client and client.get(name) is None
    for write in (client.drop, lambda name: client.put(name, [2])):
        with pytest.raises(errors.Error):
            write(name)
    assert db.names() == ["a"] and db.get("a").tolist() == [1]


@pytest.mark.parametrize("name", ["air.nc", "a.NPY", "npy", "a.npy.0", "..."])
def test_other_endings_are_part_of_the_name(client, db, name):
    assert client.put(name, [1]).tolist() == [1] and db.names() == [name] and name in client


def test_a_bad_time_is_not_taken_for_a_missing_tensor(client):
    client["a"] = [1]
    with pytest.raises(errors.BadRequestError):
        client.load("a", at="yesterday")
