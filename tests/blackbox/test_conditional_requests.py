"""An ETag stands for one state of one name, and every precondition that is sent counts."""

import pytest

from tests.wire import request_head, send_bytes

P = "/v1/tensors/p"


def tag_of(server, path=P, **parameters):
    return server.request("GET", path, **parameters).ok().headers["ETag"]


@pytest.mark.parametrize(
    "programs",
    [
        ['drop("p"); rename("q", "p")'],
        ['drop("p")', 'rename("q", "p")'],
        ['rename("p", "t"); rename("q", "p"); rename("t", "q")'],
        ['rename("p", "t")', 'rename("q", "p")', 'rename("t", "q")'],
    ],
)
def test_a_tag_does_not_pass_to_another_tensor_with_the_name(serve, programs):
    server = serve()
    server.query('save("p", array([1])); save("q", array([2]))').ok()
    stale = tag_of(server)
    for program in programs:
        server.query(program).ok()
    fresh = tag_of(server)

    for _ in range(2):
        assert server.request("GET", P, headers={"If-None-Match": stale}).json()["data"] == [2]
        server.request("PUT", P, [3], headers={"If-Match": stale}).fails("precondition_failed")
        server.request("DELETE", P, headers={"If-Match": stale}).fails("precondition_failed")
        info = server.info("p")
        assert (tag_of(server), f'"{info["commit"]}"', info["version"]) == (fresh, fresh, 1)
        assert tag_of(server, commit=info["commit"]) == fresh
        assert server.get("p", commit=info["commit"]).tolist() == [2]
        server.restart()
    server.request("PUT", P, [3], headers={"If-Match": fresh}).ok()


def test_nor_does_the_tag_of_an_old_version(db):
    db.query('save("p", array([1]), "block"); save("q", array([2]), "block")').ok()
    db.query("p += 10; q += 10").ok()
    stale = {"If-None-Match": tag_of(db, version=1)}
    db.request("GET", P, headers=stale, version=1).ok(304)
    db.query('drop("p", force=True); rename("q", "p")').ok()
    assert db.request("GET", P, headers=stale, version=1).json()["data"] == [2]


def test_nor_does_it_within_a_transaction(db):
    db.query('save("p", array([1])); save("q", array([2]))').ok()
    stale = tag_of(db)
    txn = db.begin()
    db.query('drop("p"); rename("q", "p")', txn=txn).ok()
    assert db.request("GET", P, headers={"If-None-Match": stale}, txn=txn).json()["data"] == [2]
    db.request("PUT", P, [3], headers={"If-Match": stale}, txn=txn).fails("precondition_failed")
    committed = db.request("POST", f"/v1/transactions/{txn}/commit").json()
    assert tag_of(db) == f'"{committed["commit"]}"' == f'"{committed["tensors"][0]["commit"]}"'


def test_a_rename_there_and_back_in_one_commit_keeps_the_tag(db):
    db.put("p", [1])
    before = tag_of(db)
    db.query('rename("p", "q"); rename("q", "p")').ok()
    assert tag_of(db) == before


def put_with(server, *headers):
    head = request_head(f"PUT {P}", "Content-Length: 3", *headers)
    return send_bytes(server, head + b"[9]")


def test_every_line_of_a_precondition_counts(db):
    db.put("p", [1])
    tag = tag_of(db)
    put_with(db, 'If-None-Match: "0"', "if-none-match: *").fails("precondition_failed")
    put_with(db, 'If-None-Match: "0"', f"If-None-Match: {tag}").fails("precondition_failed")
    read = request_head(f"GET {P}", 'If-None-Match: "0"', f"If-None-Match: {tag}")
    send_bytes(db, read).ok(304)
    assert db.get("p").tolist() == [1]
    put_with(db, 'If-Match: "0"', f"If-Match: {tag}").ok()


def test_tags_are_opaque_and_a_weak_one_serves_only_a_cache(db):
    commit = db.put("p", [1])["commit"]
    for tag in [f'W/"{commit}"', f'"0{commit}"', f'"0,{commit},0"', '"*"']:
        put_with(db, f"If-Match: {tag}").fails("precondition_failed")
    db.request("GET", P, headers={"If-None-Match": f'W/"{commit}"'}).ok(304)
    put_with(db, f"If-Match: {commit}").ok()


@pytest.mark.parametrize("part", ["", "/info", "/summary", "/history", "/verify"])
def test_every_read_of_a_tensor_honours_if_match(db, part):
    db.put("p", [1])
    db.request("GET", P + part, headers={"If-Match": '"0"'}).fails("precondition_failed")
    if tag := db.request("GET", P + part, headers={"If-Match": tag_of(db)}).ok().headers["ETag"]:
        db.request("GET", P + part, headers={"If-None-Match": tag}).ok(304)


def test_a_refused_import_lists_the_names_that_are_taken(db):
    db.query('for i in range(1, 13): save(f"m/{i:02}", ones(1))').ok()
    file = db.query('{f"{i:02}": zeros(1) for i in range(13)}', format="npz").ok().body
    reply = db.request("POST", "/v1/import", file, prefix="m/", headers={"If-None-Match": "*"})
    reply.fails("precondition_failed", "tensors 'm/01', 'm/02', ", "'m/10' and 2 more exist")
    assert "m/00" not in db.names()
