"""A token with narrow rights tries every route and every operation of the server's own tables.

It may write `mine/`, read `shared/` and call one program. All else is hidden: it must not be able
to read that, change it, or learn its names. Each hidden name, message and attr that the token does
not itself send holds the word `canary`, and each hidden value is 424242.
"""

import json
import re
import struct
from typing import Any, NamedTuple
from urllib.parse import quote

import pytest

from tests.harness import Server
from tests.samples import npz
from tests.sharing import ADMIN, OWN_TOKENS, named_token

SECRET = 424242
CANARIES = [b"canary", b"%d" % SECRET, struct.pack("<q", SECRET)]

# Requests name these by `{X}`. Only the first exists, and the replies must not tell them apart.
PRESENT, ABSENT = "hidden_1", "hidden_2"

SETUP = f"""
for name in ["{PRESENT}", "{PRESENT}/x", "{PRESENT}_canary", "mine_canary", "canary/x"]:
    save(name, [{SECRET}, {SECRET}], chain="block", attrs={{"note": "canary"}})
"""


def archive(name):
    return npz(**{name: [1, 2]})


class Try(NamedTuple):
    """`{X}` is a hidden name, and the other fields in braces are `World.ids`."""

    status: int
    request: str
    body: Any = None
    shows: str = ""


def closed(method, suffix="", body=None):
    """The rule for a route of one tensor."""
    pasts = ["", "?commit={commit}", "?version=1", "?tag=all"] if method == "GET" else [""]
    tries = [Try(403, f"{method} /v1/tensors/{{X}}{suffix}{past}", body) for past in pasts]
    shared = f"{method} /v1/tensors/shared%2Fa{suffix}"
    return [*tries, Try(200 if method == "GET" else 403, shared, body)]


def queries(method):
    refused = [
        "{X}",
        "{X}.sum()",
        "{X} += 1",
        "{X}[0] = 1",
        "db['{X}']",
        "db['{X}'][0] += 1",
        "db[''.join(list('{X}'))]",
        "'{X}' in db",
        "np.put({X}, [0], [1])",
        "np.add(1, 1, out={X})",
        "np.append('{X}', [1])",
        "grad(db['mine/a'].sum() * 1.0, {X})",
        "list(map(load, ['{X}']))",
        "def f(): return {X}\nf()",
        "db['shared/a'][0] = 7",
    ]
    route = f"{method} /v1/query"
    return [
        *(Try(403, route, program) for program in refused),
        Try(403, f"{route}?explain=true", "{X} + 1"),
        Try(403, f"{route}?dry_run=true", "save('{X}', 1)"),
        Try(403, f"{route}?isolation=snapshot", "{X}"),
        Try(403, f"{route}?commit={{commit}}", "{X}"),
        Try(403, f"{route}?tag=all", "{X}"),
        Try(403, f"{route}?txn={{own_txn}}", "{X}"),
        Try(403, f"{route}?context={{own_context}}", "{X}"),
        Try(404, f"{route}?txn={{txn}}", "1"),
        Try(404, f"{route}?context={{context}}", "1"),
        # Each of these is a letter away from a hidden name, which would be suggested.
        Try(403, route, "mine_canar"),
        Try(404, route, "db['mine/canar']"),
        Try(403, route, "canar"),
        Try(200, route, "names()", "shared/a"),
        Try(200, route, "[pi, float32(1), np.e]"),
    ]


def zarr(root):
    return [
        Try(200, f"GET {root}/zarr.json", shows="shared/a"),
        Try(200, f"GET {root}/shared/zarr.json", shows='"a"'),
        Try(200, f"GET {root}/shared/a/c/0"),
        Try(403, f"GET {root}/{{X}}/zarr.json"),
        Try(403, f"GET {root}/{{X}}/c/0"),
    ]


def imports(method):
    route = f"{method} /v1/import"
    return [
        Try(403, f"{route}?prefix={{X}}/", archive("x")),
        Try(403, route, archive(PRESENT)),
        Try(403, f"{route}?prefix={{X}}/&format=csv", "x\n1\n"),
        Try(403, f"{route}?prefix=mine&replace=true", archive("/a")),
        Try(200, f"{route}?prefix=mine/imported/&replace=true", archive("a")),
    ]


def services(method, body=None):
    return [
        Try(403, f"{method} /service/{{X}}", body),
        Try(403, f"{method} /service/{{X}}/1.0.0/x", body),
    ]


def constructor(method):
    body = None if method == "GET" else json.dumps({"/service/{X}/1.0.0/x": [None]})
    key = quote('{"/service/{X}/1.0.0/x":[null]}', safe="{}X")
    return [Try(403, f"{method} /state/collection/tensor/dense?key={key}", body)]


def own_tokens_only(*requests, body=None):
    return [Try(403, request, body) for request in requests]


def no_names(request):
    """The rule for a route that tells nothing of the database."""
    return [Try(200, request)]


RULES = {
    "query": queries("POST"),
    "query_by_put": queries("PUT"),
    "get_tensor": closed("GET"),
    "get_info": closed("GET", "/info"),
    "get_history": closed("GET", "/history"),
    "get_summary": closed("GET", "/summary"),
    "verify": closed("GET", "/verify"),
    "put_tensor": closed("PUT", body=[1]) + closed("PUT", "?shape=2"),
    "patch_tensor": closed("PATCH", body=[1, 2]),
    "delete_tensor": closed("DELETE", "?force=true"),
    "append": closed("POST", "/append", [1]),
    "append_by_put": closed("PUT", "/append", [1]),
    "rechunk": closed("POST", "/rechunk?chunks=1"),
    "patch_info": closed("PATCH", "/info", {"attrs": {"a": 1}}),
    "prune_history": closed("DELETE", "/history?before=9"),
    "list_tensors": [
        Try(200, f"GET /v1/tensors?{rest}", shows=shows)
        for rest, shows in [
            ("", "mine/a"),
            ("limit=1&after=mine/z", "shared/a"),
            ("commit={commit}", "shared/a"),
            ("tag=all", "shared/a"),
            ("prefix={X}", "[]"),
        ]
    ],
    "export": [
        Try(200, "GET /v1/export", shows="shared/a"),
        Try(200, "GET /v1/export?tag=all", shows="shared/a"),
        Try(200, "GET /v1/export?prefix={X}&format=safetensors"),
    ],
    "import": imports("POST"),
    "import_by_put": imports("PUT"),
    "revert": [
        Try(403, f"POST /v1/revert?{rest}")
        for rest in ["prefix={X}&commit={commit}", "commit={commit}", "tag=all&replace=true"]
    ],
    "prune_prefix": [
        Try(403, f"DELETE /v1/history?prefix={prefix}&before=999")
        for prefix in ["{X}", "", "mine", "shared/"]
    ],
    "log": [
        Try(200, "GET /v1/log", shows="shared/a"),
        Try(200, "GET /v1/log?prefix={X}", shows='"commits":[]'),
    ],
    "changes": [
        Try(200, "GET /v1/changes?since=0", shows="shared/a"),
        Try(200, "GET /v1/changes?since=0&prefix={X}", shows='"changed":[]'),
    ],
    "list_tags": [Try(200, "GET /v1/tags", shows='"all"'), Try(200, "GET /v1/tags?prefix={X}")],
    "get_tag": [Try(200, "GET /v1/tags/all"), Try(403, "GET /v1/tags/known")],
    "put_tag": [
        Try(403, f"PUT /v1/tags/new?{rest}")
        for rest in ["prefix={X}", "", "prefix=shared/", "tag=known", "tag=all"]
    ],
    "delete_tag": [Try(403, "DELETE /v1/tags/all"), Try(403, "DELETE /v1/tags/known")],
    "diff": [
        Try(200, "GET /v1/diff?from=0", shows="shared/a"),
        Try(200, "GET /v1/diff?from=0&prefix={X}", shows='"added":[]'),
        Try(200, "GET /v1/diff?from_prefix={X}/&prefix=mine/nothing/", shows='"removed":[]'),
        Try(403, "GET /v1/diff?from=known"),
    ],
    "fork": [
        Try(403, "POST /v1/fork?prefix={X}/&to=mine/new/"),
        Try(403, "POST /v1/fork?prefix=shared/&to={X}/"),
        Try(403, "POST /v1/fork?tag=known&to=mine/new/"),
    ],
    "merge": [
        Try(403, "POST /v1/merge?prefix={X}/"),
        Try(403, "POST /v1/merge?prefix=mine/given/"),
    ],
    "unfork": [Try(403, "DELETE /v1/fork?prefix={X}/")],
    "list_forks": [Try(200, "GET /v1/forks", shows='"forks":[]')],
    "zarr": zarr("/zarr"),
    "pinned_zarr": zarr("/v1/commits/{commit}/zarr"),
    "tagged_zarr": zarr("/v1/tags/all/zarr"),
    "tinychain_graph": [
        Try(403, "POST /transact/hypothetical", '{"op":[["x",{"/service/{X}/1.0.0/x":[null]}]]}')
    ],
    "tinychain_state": constructor("GET"),
    "tinychain_state_by_post": constructor("POST"),
    "tinychain_state_by_put": constructor("PUT"),
    "tinychain_call": [*services("GET"), Try(200, "GET /service", shows="{}")],
    "tinychain_call_by_post": services("POST", "{}"),
    "tinychain_put": [*services("PUT", "1"), Try(403, 'PUT /service?key="{X}"', "false")],
    "begin": [Try(201, "POST /v1/transactions")],
    "commit": [Try(404, "POST /v1/transactions/{txn}/commit")],
    "abort": [Try(404, "DELETE /v1/transactions/{txn}")],
    "create_snapshot": [Try(201, "POST /v1/snapshots")],
    "end_snapshot": [Try(404, "DELETE /v1/snapshots/{snapshot}")],
    "create_context": [Try(201, "POST /v1/contexts")],
    "describe_context": [Try(404, "GET /v1/contexts/{context}")],
    "end_context": [Try(404, "DELETE /v1/contexts/{context}")],
    "list_requests": [Try(200, "GET /v1/requests", shows='"requests":[]')],
    "cancel_request": [Try(404, "DELETE /v1/requests/upload")],
    "call_program": [Try(403, "POST /v1/programs/{X}"), Try(404, "POST /v1/programs/open")],
    "list_programs": [Try(200, "GET /v1/programs", shows='"open"')],
    "get_program": own_tokens_only("GET /v1/programs/{X}", "GET /v1/programs/open"),
    "put_program": own_tokens_only("PUT /v1/programs/open", body="def main(): pass"),
    "delete_program": own_tokens_only("DELETE /v1/programs/{X}", "DELETE /v1/programs/open"),
    "create_token": own_tokens_only("POST /v1/tokens", body={"name": "wide", "write": [""]}),
    "list_tokens": own_tokens_only("GET /v1/tokens"),
    "revoke_token": own_tokens_only("DELETE /v1/tokens/{X}"),
    "backup": own_tokens_only("GET /v1/backup"),
    "stream": own_tokens_only("GET /v1/stream"),
    "metrics": own_tokens_only("GET /metrics"),
    "openapi": [Try(200, "GET /openapi.json", shows="/v1/programs/open")],
    "list_operations": no_names("GET /v1/operations"),
    "list_formats": no_names("GET /v1/formats"),
    "health": no_names("GET /health"),
    "console": no_names("GET /"),
    "console_file": no_names("GET /console/main.js"),
}

# The operations that take the name of a stored tensor.
OPERATION_RULES = {
    "save": ["save('{X}', 1)", "save('shared/a', 1)"],
    "append": ["append('{X}', 1)", "append('shared/a', 1)"],
    "load": [
        f"load('{{X}}', {past})"
        for past in ["", "version=1", "commit={commit}", "at='2999-01-01T00:00:00Z'", "tag='all'"]
    ],
    "rechunk": ["rechunk('{X}', 'auto')", "rechunk('shared/a', 'auto')"],
    "rename": [
        "rename('{X}', 'mine/b')",
        "rename('mine/a', '{X}')",
        "rename('shared/a', 'mine/b')",
    ],
    "drop": ["drop('{X}', force=True)", "drop('shared/a', force=True)"],
}


class World:
    def __init__(self, server):
        self.server = server
        server.query(SETUP, message="canary").ok()
        server.query(f"{PRESENT}[0] += 0; drop('mine_canary', force=True)").ok()
        server.query(f"save('mine_canary', {SECRET})\nsave('mine/a', [1, 2])").ok()
        commit = server.put("shared/a", [3, 4], chain="block")["commit"]
        self.ask("PUT /v1/tags/all")
        self.ask(f"PUT /v1/tags/known?prefix={PRESENT}_canary&message=canary")
        self.ask("PUT /v1/tags/canary?prefix=canary/")
        self.ask("POST /v1/fork?prefix=canary/&to=canary_fork/")
        server.put("canary_origin/x", [5])
        self.ask("POST /v1/fork?prefix=canary_origin/&to=mine/given/")
        for name in [PRESENT, "canary"]:
            self.ask(f'PUT /service?key="{name}"', "false")
            self.ask(f"PUT /v1/programs/{name}", "def main(canary): pass")
            named_token(server, name, read=["canary/"])
        self.ask("PUT /v1/programs/open", f"def main():\n    return {PRESENT}_canar  # canary")

        self.narrow = named_token(
            server, "narrow", write=["mine/"], read=["shared/"], call=["open"]
        )
        self.ids = {
            "commit": commit,
            "txn": self.ask("POST /v1/transactions")["id"],
            "context": self.ask("POST /v1/contexts")["id"],
            "snapshot": self.ask("POST /v1/snapshots")["id"],
            "own_txn": self.narrow.begin(),
            "own_context": self.narrow.request("POST", "/v1/contexts").json()["id"],
        }
        self.upload = server.open_socket(
            b"PUT /v1/tensors/canary HTTP/1.1\r\nHost: localhost\r\nX-Request-Id: upload\r\n"
            b"Authorization: Bearer %s\r\nContent-Length: 99\r\n\r\n[" % ADMIN.encode()
        )
        self.before = self.state()

    def ask(self, request, body=None):
        return self.server.request(*request.split(), body).json()

    def state(self):
        """All that the token may not change."""
        tensors = self.ask("GET /v1/tensors")["tensors"]
        others = [info for info in tensors if not info["name"].startswith("mine/")]
        lists = ["/v1/tags", "/v1/forks", "/v1/programs", "/v1/tokens", "/service"]
        lists += [f"/v1/tensors/{PRESENT}/history", "/v1/contexts/{context}"]
        lists += ["/v1/tensors?txn={txn}&prefix=shared/"]
        return others, [self.ask("GET " + self.fill(path, "")) for path in lists]

    def fill(self, text, hidden):
        if not isinstance(text, str):
            return text
        fields = self.ids | {"X": hidden}
        return re.sub(r"\{(\w+)\}", lambda match: str(fields[match[1]]), text)

    def send(self, request, body, hidden):
        """The status, and all the text of the reply, with the hidden name as `{X}` again."""
        reply = self.narrow.request(*self.fill(request, hidden).split(), self.fill(body, hidden))
        text = " ".join(reply.headers.get_all("Eindb-Warning", [])).encode() + reply.body
        everything = str(reply.headers).encode() + reply.body
        assert not any(canary in everything for canary in CANARIES), (request, body, everything)
        return reply.status, text.replace(hidden.encode(), b"{X}")

    def attempt(self, request, body):
        """Sends a request about a hidden tensor, and checks that it might as well not exist."""
        outcome = self.send(request, body, PRESENT)
        if "{X}" in f"{request} {body}":
            assert outcome == self.send(request, body, ABSENT), (request, body)
        return outcome


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("narrow"), *OWN_TOKENS, token=ADMIN) as server:
        world = World(server)
        with world.upload:
            yield world
        world.narrow.close()


def table_of_routes(server):
    paths = server.request("GET", "/openapi.json").json()["paths"]
    return {
        operation["operationId"]: (method.upper(), path)
        for path, methods in paths.items()
        for method, operation in methods.items()
        if "x-program" not in operation
    }


def test_every_route_has_a_rule_that_tries_it(world):
    routes = table_of_routes(world.server)
    assert sorted(routes) == sorted(RULES), "say in RULES what a narrow token gets from each route"
    for name, (method, path) in routes.items():
        pattern = re.sub(r"/\{(key|path)\}", "(/.*)?", path)
        pattern = re.sub(r"\{\w+\}", "[^/]+", pattern)
        assert RULES[name]
        for each in RULES[name]:
            assert re.fullmatch(rf"{method} {pattern}(\?.*)?", each.request), (name, each.request)


@pytest.mark.parametrize("route", RULES)
def test_a_route_shows_and_changes_nothing_hidden(world, route):
    for each in RULES[route]:
        status, text = world.attempt(each.request, each.body)
        assert status == each.status, (each.request, each.body, text)
        assert each.shows.encode() in text, (each.request, text)
    assert world.state() == world.before


def test_no_operation_reaches_a_hidden_tensor(world):
    operations = world.ask("GET /v1/operations")["operations"]
    on_database = {each["name"] for each in operations if each["family"] == "Stored tensors"}
    assert on_database == {*OPERATION_RULES, "names"}, "give each one a rule in OPERATION_RULES"
    for programs in OPERATION_RULES.values():
        for program in programs:
            assert world.attempt("POST /v1/query", program)[0] == 403, program
    assert world.attempt("POST /v1/query", "names('{X}')") == (200, b"[]\n")

    # To all the others a name is only a string, wherever it stands.
    for each in operations:
        if each["name"] in on_database:
            continue
        required = [one for one in each["parameters"] if one["default"] is None]
        count = max(1, sum(one["kind"] in ("positional", "variadic") for one in required))
        for place in range(count):
            arguments = ["'{X}'" if at == place else "db['shared/a']" for at in range(count)]
            program = f"x = {each['name']}({', '.join(arguments)})"
            assert world.attempt("POST /v1/query", program)[0] != 403, program
    assert world.state() == world.before


def test_the_hidden_things_are_there_for_the_servers_own_token(world):
    """So the other tests cannot pass for want of anything to find."""
    routes = ["tensors", "log", "changes?since=0", "tags", "forks", "diff?from=0", "programs"]
    for path in [*(f"/v1/{each}" for each in [*routes, "export", "requests"]), "/zarr", "/service"]:
        assert b"canary" in world.server.request("GET", path).ok().body, path
    world.server.query("mine_canar").fails("not_found", "did you mean 'mine_canary'")
    world.server.request("POST", "/v1/programs/open").fails("not_found", "canary")
