"""The table of formats, and the names that its URL endings rule out."""

import pytest

ENDINGS = "arrow bin csv json mtx npy npz parquet png safetensors tns tsv txt"


def test_the_list_of_formats_tells_what_each_does(db):
    formats = db.request("GET", "/v1/formats").json()["formats"]
    # Names with any other ending may be stored, so this set never grows.
    assert sorted(row["name"] for row in formats if row["url_ending"]) == ENDINGS.split()
    db.put("t", [[1.5, 2]])
    for row in formats:
        reply = db.request("GET", "/v1/tensors/t", format=row["name"])
        assert (reply.status == 200) == row["write"]
        if row["write"]:
            assert reply.headers["Content-Type"] == row["media_type"]
        back = {"format": row["name"], "dtype": "float64", "shape": "1,2"}
        assert (db.request("PUT", "/v1/tensors/t", reply.body, **back).status == 200) == row["read"]
        exported = db.request("GET", "/v1/export", format=row["name"])
        assert (exported.status == 200) == row["named_tensors"]


@pytest.mark.parametrize("ending", ["npy", "parquet"])
def test_no_request_makes_a_name_with_a_url_ending(db, ending):
    db.put("t", [1])
    name = f"a.{ending}"
    for program in ('save("{}", 1)', 'append("{}", 1)', 'db["{}"] = 1', 'rename("t", "{}")'):
        for explain in (False, True):
            db.query(program.format(name), explain=explain).fails("bad_request", "picks a format")
    archive = db.query(f'{{"{ending}": 1}}', format="npz").body
    db.request("POST", "/v1/import", archive, prefix="a.").fails("bad_request", "picks a format")
    db.request("PUT", f"/v1/tensors/{name}.json", [1]).fails("bad_request", "picks a format")
    assert db.names() == ["t"]


@pytest.mark.parametrize("name", ["air.nc", "scan.tif", "store.zarr", "a.NPY", "npy"])
def test_other_endings_are_part_of_the_name(db, name):
    db.put(name, [1])
    assert db.names() == [name]
