"""Stored programs: their arguments, their description, and what a caller learns of them."""

import io
import json
import re
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.examples import check_shell_examples, code_blocks, run_script
from tests.harness import ROOT, Client, Server, tensor_path, wait_until
from tests.sharing import ADMIN, OWN_TOKENS, READER, named_token
from tests.wire import curl

PAGE = ROOT / "docs" / "sharing.md"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("team"), *OWN_TOKENS, token=ADMIN) as server:
        server.put("vault", [424242])
        yield server


@pytest.fixture(scope="module")
def caller(team):
    """It may only call the program `p`."""
    return named_token(team, "caller", call=["p"])


def store(server, source, name="p"):
    return server.request("PUT", f"/v1/programs/{name}", source)


def call(client, arguments=None, name="p", **parameters):
    return client.request("POST", f"/v1/programs/{name}", arguments, **parameters)


def test_storing_reading_and_deleting(serve):
    server = serve()
    source = '\ufeffdef main(x, *, scale=2 * 1):\r\n    """Scales.\r\n\r\n    By 2."""\r\n'
    source += "    return x * scale"
    description = {
        "name": "p",
        "description": "Scales.\n\nBy 2.",
        "parameters": [{"name": "x", "default": None}, {"name": "scale", "default": "2 * 1"}],
    }
    assert store(server, source).ok(201).json() == description
    assert server.request("GET", "/v1/programs").json() == {"programs": [description]}
    assert server.request("GET", "/v1/programs/p").ok().text == source
    assert call(server, {"x": [1, 2]}, format="npy").array().tolist() == [2, 4]
    assert call(server, '\ufeff{"x": 1.5, "scale": 3}\r\n').json() == 4.5
    assert server.names() == [] and server.request("GET", "/v1/log").json()["commits"] == []

    store(server, "offset = 10\ndef main(): return offset").ok(200)
    assert call(server).json() == 10
    server.request("DELETE", "/v1/programs/p").ok(204)
    for method in ["GET", "POST", "DELETE"]:
        server.request(method, "/v1/programs/p").fails("not_found", "'p'")


def test_a_program_is_parsed_once_and_kept_in_backups(serve, tmp_path):
    server = serve()
    store(server, "def main(x): return x + 1").ok()
    with tarfile.open(fileobj=io.BytesIO(server.request("GET", "/v1/backup").ok().body)) as backup:
        backup.extractall(tmp_path / "copy" / "data")
    with Server(tmp_path / "copy") as restored:
        for each in [server, restored]:
            assert [call(each, {"x": x}).json() for x in range(5)] == [1, 2, 3, 4, 5]
            assert each.metrics()["eindb_programs_parsed_total"] == 1


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("", "bad_request", "empty"),
        (b"def main(): return '\xff'", "bad_request", "UTF-8"),
        ("def main(:", "syntax_error", "expected"),
        ("def other(): pass", "syntax_error", "def main"),
        ("def outer():\n    def main(): pass", "syntax_error", "def main"),
        ("def main(): pass\nmain = drop", "syntax_error", "plain def"),
        ("@abs\ndef main(): pass", "syntax_error", "plain def"),
        ("def main(**rest): pass", "syntax_error", "'rest'"),
        ("def main(*rest): pass", "syntax_error", "'rest'"),
        ("def main(): pass\n#" + "x" * 2**18, "too_large", "262144"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_program_leaves_the_old_one(team, source, code, words):
    store(team, "def main(): return 1").ok()
    store(team, source).fails(code, words)
    assert call(team).json() == 1


def test_a_file_whose_newlines_curl_has_stripped_is_refused(team, tmp_path):
    (tmp_path / "p.py").write_text("def main(): # doubles\n    return 2\n")
    options = ["-X", "PUT", "-H", f"Authorization: Bearer {ADMIN}"]
    curl(team, "/v1/programs/p", *options, "-d", f"@{tmp_path}/p.py").fails(
        "syntax_error", "curl -T"
    )
    curl(team, "/v1/programs/p", *options, "-T", tmp_path / "p.py").ok()


def test_who_may_store_read_and_call(team, caller):
    store(team, "def main(n): db['vault'][0] += n; return 1").ok()
    reader, writer = Client(team.url, READER), named_token(team, "writer", write=[""])
    for client in [reader, writer, caller]:
        store(client, "def main(): pass").fails("forbidden")
    reader.request("GET", "/v1/programs/p").ok()
    call(reader, {"n": 1}).fails("forbidden")
    call(writer, {"n": 1}).fails("forbidden", "'writer'", "'p'")
    assert writer.request("GET", "/v1/programs").json() == {"programs": []}
    assert team.get("vault").tolist() == [424242]


def test_a_call_commits_once_and_names_its_caller(team, caller):
    store(team, "def main(x): return append('calls', x, chain='block')['start']").ok()
    for _ in range(2):
        reply = call(caller, {"x": [7]}, message="hello", headers={"Idempotency-Key": "once"})
        assert reply.json() == 0
    (version,) = team.request("GET", tensor_path("calls", "/history")).json()["versions"]
    assert (version["author"], version["message"]) == ("caller", "hello")
    assert version["commit"] == int(reply.headers["Eindb-Commit"])
    with ThreadPoolExecutor(8) as pool:
        starts = pool.map(lambda x: call(caller, {"x": [x]}).json(), range(24))
        assert sorted(starts) == list(range(1, 25))


def test_arguments_are_only_values_that_main_declares(team, caller, tmp_path):
    store(team, "def main(x, query=None): return [x, query, vault.size, pi > 3]").ok()
    for text in ["vault", "drop('vault')", "{vault}", "') + vault + ('"]:
        assert call(caller, {"x": text}).json() == [text, None, 1, True]
    for name in ["vault", "pi", "db", "main", "<arguments>"]:
        call(caller, {"x": 1, name: [1, 2]}).fails("type_error", f"'{name}' is not among")
    call(caller, {}).fails("type_error", "'x' is missing")
    call(caller, "[1]").fails("bad_request", "JSON object")

    store(team, "def main(data, query): return [data.sum(), query]").ok()
    assert call(caller, {"data": [1, 2], "query": "q"}).json() == [3, "q"]
    np.save(tmp_path / "x.npy", np.arange(4))
    form = ["-H", f"Authorization: Bearer {caller.token}", "-F", f"data=@{tmp_path}/x.npy"]
    assert curl(team, "/v1/programs/p", *form, "-F", "query=1 + 1").json() == [6, "1 + 1"]


@pytest.mark.parametrize("join", ["np.append(x, 1)", "list(map(np.append, [x], [1]))[0]"])
def test_a_string_in_place_of_an_array_is_not_taken_for_a_name(team, caller, join):
    store(team, f"def main(x): return {join}").ok()
    assert call(caller, {"x": [5]}).json()["data"] == [5, 1]
    call(caller, {"x": "vault"}).fails("type_error")
    assert team.get("vault").tolist() == [424242]


def test_gradients_reach_an_argument_through_a_loop(team):
    store(
        team,
        "def main(x):\n  y = x\n  for _ in range(99): y = y * 1.01\n  return grad(y.sum(), x)",
    ).ok()
    assert_allclose(call(team, {"x": [1.0, 2.0]}, format="npy").array(), [1.01**99] * 2)


FAILURES = {
    "vaul": "not_found",
    "db['vaul']": "not_found",
    "vault @ ones(3)": "shape_mismatch",
    "arange(3)[int(vault[0])]": "index_error",
    "arange(3)[vault]": "index_error",
    "vault // 0": "division_by_zero",
    "vault.vault_method()": "bad_request",
    "np.pad(vault, 1, mode='vault')": "bad_request",
    "rename('vault', 'vault')": "conflict",
}


@pytest.mark.parametrize(("expression", "code"), FAILURES.items())
def test_a_caller_sees_only_the_code_of_a_failure(team, caller, expression, code):
    store(
        team, f"def vault_helper():\n    return {expression}\ndef main(): return vault_helper()"
    ).ok()
    assert "line" in call(team).fails(code)

    error = call(caller, headers={"X-Request-Id": "mine"}).fails(code)
    assert error.keys() == {"code", "message"}
    assert not re.search(r"vaul|\d", error["message"]), error
    assert "request mine: the program 'p' failed at line" in team.log()


def test_a_caller_sees_what_the_program_itself_raises(team, caller):
    source = """
def check(x):
    assert x != 1, f"{x} is too few"
    assert x != 2
    if x == 3: raise IndexError("no such row")
def main(x): check(x)
"""
    store(team, source).ok()
    assert [json.loads(call(caller, {"x": x}).body)["error"] for x in (1, 2, 3)] == [
        {"code": "assertion_failed", "message": "1 is too few"},
        {"code": "assertion_failed", "message": "the assertion failed"},
        {"code": "index_error", "message": "no such row"},
    ]
    error = call(team, {"x": 1}).fails("assertion_failed")
    assert (error["message"], error["line"]) == ("1 is too few (in 'check', called at line 6)", 3)


@pytest.mark.parametrize("write", ["pass", "save('noted', 1)"])
def test_a_caller_gets_no_warnings_and_cannot_steer_the_run(team, caller, write):
    store(team, f"def main():\n    vault.sort()\n    {write}\n    return vault * 0").ok()
    assert "line" in call(team).ok().headers["Eindb-Warning"]
    assert "Eindb-Warning" not in call(caller).ok().headers
    assert "mul(" in call(team, explain=True).ok().text
    for steering in ["explain", "dry_run", "isolation=snapshot", "commit=1", "tag=t", "txn=1"]:
        caller.request("POST", f"/v1/programs/p?{steering}").fails("forbidden", "own tokens")


def test_a_running_call_shows_no_source(team, caller):
    store(team, "def main():\n    while vault[0]: pass").ok()
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(call, caller, headers={"X-Request-Id": "endless"})
        wait_until(lambda: "endless" in caller.request("GET", "/v1/requests").ok().text)
        listing = caller.request("GET", "/v1/requests").ok().text
        caller.request("DELETE", "/v1/requests/endless").ok()
        assert "line" not in endless.result().fails("cancelled")
    assert "/v1/programs/p" in listing and "vault" not in listing


def test_openapi_lists_each_program_that_the_token_may_call(team, caller):
    store(
        team, "def main(x, k=3, name='a', eps=1e-3, on=True, z=None, top=inf):\n    'Finds.'"
    ).ok()
    store(team, "def main(): pass", "other").ok()
    assert "/v1/programs/other" in team.request("GET", "/openapi.json").json()["paths"]
    paths = caller.request("GET", "/openapi.json").json()["paths"]
    assert "/v1/programs/other" not in paths

    operation = paths["/v1/programs/p"]["post"]
    assert (operation["operationId"], operation["summary"]) == ("program.p", "Finds.")
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (["x"], False)
    defaults = {name: each.get("default", ...) for name, each in schema["properties"].items()}
    assert defaults == {
        "x": ...,
        "k": 3,
        "name": "a",
        "eps": 1e-3,
        "on": True,
        "z": None,
        "top": ...,
    }


def test_the_page_on_sharing_runs_from_curl_node_and_python(serve, tmp_path, monkeypatch):
    server = serve("--token", "change-me", token="change-me")
    check_shell_examples(PAGE, server, tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "clients/python/src"))
    node = ["node", "--no-warnings", "--input-type=module", "-e"]
    for language, command in [("js", node), ("python", [sys.executable, "-c"])]:
        (script,) = code_blocks(PAGE, language)
        shown = re.findall(r"^(?://|#) → (.*)$", script, re.MULTILINE)
        assert shown and run_script(command, script, server, tmp_path).splitlines() == shown

    # The same program and token, on more products than one can check by eye.
    random = np.random.default_rng(0)
    vectors, price = random.standard_normal((5000, 2)), random.uniform(1, 100, 5000)
    server.put("shop/vectors", vectors)
    server.put("shop/price", price)
    shop = Client(server.url, (tmp_path / "shop.token").read_text().strip())
    for max_price in [0, 1.1, 50]:
        vector = random.standard_normal(2)
        found = call(shop, {"vector": vector.tolist(), "k": 20, "max_price": max_price}, "search")
        allowed = np.flatnonzero(price <= max_price)
        rows = allowed[np.argsort(-vectors[allowed] @ vector)[:20]]
        assert found.json()["rows"] == rows.tolist()
        assert_allclose(found.json()["scores"], vectors[rows] @ vector)
