"""Named tokens: their making, their rights, their authorship and their end."""

import hashlib
import io
import json
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Client, Server, tensor_path, wait_until
from tests.sharing import ADMIN, OWN_TOKENS, READER, named_token
from tests.wire import read_reply, request_head

ENDLESS = "while True: pass"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("team"), *OWN_TOKENS, token=ADMIN) as server:
        yield server


def create(server, body):
    return server.request("POST", "/v1/tokens", body)


def listed(server):
    return {each["name"]: each for each in server.request("GET", "/v1/tokens").json()["tokens"]}


def test_a_token_reads_and_writes_its_prefixes(team):
    team.query("save('p/in/x', [1, 2]); save('p/out/old', 5)").ok()
    client = named_token(team, "worker", read=["p/in/"], write=["p/out/", "p/out/sub/"])
    client.query("save('p/out/y', db['p/in/x'] * db['p/out/old'])").ok()
    client.query("rename('p/out/y', 'p/out/z'); drop('p/out/old')").ok()
    assert team.get("p/out/z").tolist() == [5, 10]
    client.request("PUT", tensor_path("p/in/x"), [0]).fails("forbidden", "'worker'", "'p/in/x'")
    client.query("db['p/out/z'] += 1; save('p/y', 1)").fails("forbidden")
    assert team.get("p/out/z").tolist() == [5, 10]


def test_pages_of_a_listing_span_the_prefixes(team):
    names = [f"q/{group}/{number}" for group in "abcd" for number in range(3)]
    team.query(f"for name in {names}: save(name, 0)").ok()
    client = named_token(team, "pager", read=["q/d/", "q/b/1", "q/a/", "q/a/1"])
    found, after = [], ""
    while after is not None:
        page = client.request("GET", "/v1/tensors", limit=2, after=after).json()
        found, after = found + [info["name"] for info in page["tensors"]], page["next"]
    assert found == [*names[:3], "q/b/1", *names[9:]]
    assert client.names(prefix="q/b") == ["q/b/1"]


def test_hidden_names_cause_no_conflict_and_hide_no_constant(team):
    client = named_token(team, "lister", write=["c/"])
    txn = client.begin()
    client.query("save('c/count', len(names()))", txn=txn).ok()
    team.put("pi", 3)
    client.request("POST", f"/v1/transactions/{txn}/commit").ok()
    assert client.query("round(pi, 2)").json() == 3.14
    client.query("total = 1; totl").fails("forbidden", "did you mean 'total'")


def test_no_tag_shows_the_records_of_tokens_and_programs(team):
    client = named_token(team, "wide", write=[""])
    for prefix in ["\x01", "\x01token/", "\x01program/"]:
        client.request("PUT", "/v1/tags/records", prefix=prefix).fails("bad_request", "control")
    client.request("GET", "/v1/tensors", tag="records").fails("not_found")


def test_a_hidden_tensor_does_not_pass_for_added_or_removed(team):
    team.query("for name in ['old/x', 'old/y', 'new/x', 'new/y']: save(name, [1])").ok()
    client = named_token(team, "comparer", read=["old/", "new/x"])
    for first, second in [("old/", "new/"), ("new/", "old/")]:
        reply = client.request("GET", "/v1/diff", from_prefix=first, prefix=second)
        reply.fails("forbidden", "'new/y'")
    same = client.request("GET", "/v1/diff", from_prefix="old/x", prefix="new/x").json()
    assert same == {"added": [], "removed": [], "changed": []}


def test_a_token_that_only_reads_or_only_calls(team):
    reader = named_token(team, "watcher", read=[""])
    assert reader.last_commit() > 0
    reader.request("POST", "/v1/transactions").fails("forbidden")
    reader.request("GET", "/v1/backup").fails("forbidden", "--read-token")
    caller = named_token(team, "caller", call=["later"])
    caller.query("1 + 1").fails("forbidden", "only call")
    caller.request("POST", "/v1/programs/later").fails("not_found")


def test_history_and_the_logs_name_the_author(serve):
    server = serve(*OWN_TOKENS, "--log-format", "json", token=ADMIN)
    server.put("w", [1], chain="block")
    alice = named_token(server, "alice@example.org", write=[""])
    alice.query("w += 1").ok()
    txn = alice.begin()
    alice.query("w += 1", txn=txn).ok()
    alice.request("POST", f"/v1/transactions/{txn}/commit").ok()
    server.query("w += 1").ok()
    alice.query("rename('w', 'v')").ok()
    server.restart()

    name = "alice@example.org"
    versions = server.request("GET", tensor_path("v", "/history")).json()["versions"]
    assert [each["author"] for each in versions] == [None, name, name, None]
    commits = server.request("GET", "/v1/log").json()["commits"]
    assert [each["author"] for each in commits] == [name, None, name, name, None]
    server.request("GET", tensor_path("v", "/verify")).ok()
    lines = [json.loads(line) for line in server.log().splitlines()]
    queries = [line["author"] for line in lines if line.get("path") == "/v1/query"]
    assert sorted(queries, key=str) == [None, name, name, name]


def test_only_the_hash_of_a_secret_is_kept(serve, tmp_path):
    server = serve(*OWN_TOKENS, token=ADMIN)
    server.put("a", [7])
    terms, key = {"name": "kept", "read": ["a"]}, {"Idempotency-Key": "k"}
    secret = server.request("POST", "/v1/tokens", terms, headers=key).json()["token"]
    again = server.request("POST", "/v1/tokens", terms, headers=key)
    assert (again.status, again.body) == (201, b"")
    assert Client(server.url, secret).get("a").tolist() == [7]

    stored = b"".join(path.read_bytes() for path in (server.data / "catalog").iterdir())
    assert hashlib.sha256(secret.encode()).hexdigest().encode() in stored
    for text in [stored, server.log().encode(), json.dumps(listed(server)).encode()]:
        assert secret[-32:].encode() not in text

    with tarfile.open(fileobj=io.BytesIO(server.request("GET", "/v1/backup").ok().body)) as backup:
        backup.extractall(tmp_path / "copy" / "data")
    server.kill()
    server.start()
    with Server(tmp_path / "copy", "--token", "another") as restored:
        for url in [server.url, restored.url]:
            assert Client(url, secret).get("a").tolist() == [7]


def test_a_secret_must_be_exact(team):
    secret = named_token(team, "exact", read=[""]).token
    named_token(team, "other", read=[""])
    last = "0" if secret[-1] != "0" else "1"
    stored_hash = hashlib.sha256(secret.encode()).hexdigest()
    wrong = [secret[:-1] + last, secret[:-1], secret.replace("exact", "other"), "eindb_", "exact"]
    for each in [*wrong, stored_hash, f"eindb_exact_{stored_hash}"]:
        Client(team.url, each).request("GET", "/v1/tensors").fails("unauthorized")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("", "JSON object"),
        ('{"name": "a", "read": [""]} x', "nothing after"),
        ({"read": [""]}, "cannot name a token"),
        ({"name": "a b", "read": [""]}, "cannot name a token"),
        ({"name": "a" * 65, "read": [""]}, "up to 64"),
        ({"name": 5, "read": [""]}, '"name"'),
        ({"name": "a"}, "could do nothing"),
        ({"name": "a", "read": "x/"}, "list of strings"),
        ({"name": "a", "write": [None]}, '"write"'),
        ({"name": "a", "read": ["\x01token/"]}, "control character"),
        ({"name": "a", "call": ["*"]}, "cannot name a program"),
        ({"name": "a", "read": [""], "ttl": 0}, "above 0"),
        ({"name": "a", "read": [""], "ttl": "7d"}, "seconds"),
        ({"name": "a", "read": [""], "ttl": 1e300}, "century"),
        ({"name": "a", "read": [""], "tll": 5}, "'tll'"),
    ],
    ids=str,
)
def test_bad_terms_are_refused(team, body, words):
    create(team, body).fails("bad_request", words)
    assert "a" not in listed(team)


def test_terms_as_people_write_them(team):
    reply = create(team, '\ufeff{"name": "starry",\r\n "read": ["größe/*"], "ttl": null}\r\n')
    assert "ordinary%20character" in reply.ok(201).headers["Eindb-Warning"].replace(" ", "%20")
    entry = listed(team)["starry"]
    assert (entry["read"], entry["write"], entry["expires"]) == (["größe/*"], [], None)
    create(team, {"name": "starry", "read": [""]}).fails("conflict")
    team.request("DELETE", "/v1/tokens/nobody").fails("not_found")


def test_only_the_servers_own_write_token_manages_tokens(team, db, serve):
    terms = {"name": "wide", "write": [""]}
    for client in [Client(team.url, READER), named_token(team, "full", write=[""]), db]:
        create(client, terms).fails("forbidden", "--token")
        client.request("GET", "/v1/tokens").fails("forbidden", "--token")
        client.request("DELETE", "/v1/tokens/full").fails("forbidden", "--token")

    server = serve(*OWN_TOKENS, token=ADMIN)
    secret = create(server, terms).json()["token"]
    server.restart(*OWN_TOKENS, "--read-only")
    assert list(listed(server)) == ["wide"]
    server.request("DELETE", "/v1/tokens/wide").fails("forbidden", "--read-only")
    Client(server.url, secret).request("PUT", tensor_path("a"), 1).fails("forbidden", "--read-only")


def test_what_a_token_opens_is_its_own(team):
    one, two = (named_token(team, name, write=["own/"]) for name in ["one", "two"])
    for kind in ["transactions", "contexts", "snapshots"]:
        path = f"/v1/{kind}/" + one.request("POST", f"/v1/{kind}").json()["id"]
        two.request("DELETE", path).fails("not_found")
        one.request("DELETE", path).ok(204)
    for client in [one, two, one, team]:
        path = tensor_path("own/rows", "/append")
        client.request("POST", path, [1], headers={"Idempotency-Key": "same"}).ok()
    assert team.get("own/rows").tolist() == [1, 1, 1]


def test_revoking_ends_all_that_a_token_has_begun(serve):
    server = serve(*OWN_TOKENS, token=ADMIN)
    client = named_token(server, "gone", write=["a"])
    bystander = named_token(server, "stays", read=["a"])
    commit = client.put("a", [1])["commit"]
    txn = client.begin()
    client.query("a += 1", txn=txn).ok()
    context = client.request("POST", "/v1/contexts").json()["id"]
    client.request("POST", "/v1/snapshots").ok()
    bystander.request("POST", "/v1/snapshots").ok()
    head = request_head(
        "PUT /v1/tensors/a", f"Authorization: Bearer {client.token}", "Content-Length: 3"
    )

    with ThreadPoolExecutor() as pool, server.open_socket(head + b"[") as upload:
        computing = pool.submit(client.query, ENDLESS)
        waiting = pool.submit(
            client.request, "GET", "/v1/changes", since=commit, prefix="a", wait=200
        )
        wait_until(lambda: server.metrics()["eindb_requests_parked"] == 1)
        wait_until(lambda: {"query", "put_tensor"} <= {each["route"] for each in client.running()})
        assert {each["author"] for each in server.running()} == {"gone"}
        assert bystander.running() == []

        server.request("DELETE", "/v1/tokens/gone").ok(204)
        upload.sendall(b"9]")
        for reply in [computing.result(60), waiting.result(60), read_reply(upload)]:
            reply.fails("unauthorized")

    client.request("POST", f"/v1/transactions/{txn}/commit").fails("unauthorized")
    metrics = server.metrics()
    assert [metrics[f"eindb_{kind}"] for kind in ["transactions", "contexts", "snapshots"]] == [
        0,
        0,
        1,
    ]
    assert bystander.get("a").tolist() == [1]

    heir = named_token(server, "gone", write=["a"])
    heir.query("a", txn=txn).fails("not_found")
    heir.query("a", context=context).fails("not_found")
    client.query("a").fails("unauthorized")


def test_no_write_lands_after_the_revocation(team):
    def append_until_refused(client):
        while (reply := client.request("POST", tensor_path("race", "/append"), [1])).status == 200:
            pass
        reply.fails("unauthorized")

    for _ in range(5):
        client = named_token(team, "racer", write=["race"])
        rows = client.request("POST", tensor_path("race", "/append"), [1]).json()["shape"][0]
        with ThreadPoolExecutor() as pool:
            writers = [pool.submit(append_until_refused, client) for _ in range(4)]
            wait_until(lambda rows=rows: team.info("race")["shape"][0] > rows + 4)
            revoked = team.request("DELETE", "/v1/tokens/racer").ok(204).headers["Eindb-Commit"]
            for writer in writers:
                writer.result()
        assert team.info("race")["commit"] < int(revoked)


def test_a_token_expires(team):
    lasting = named_token(team, "lasting", read=[""], ttl=3600)
    named_token(team, "unused", read=[""], ttl=0.001)
    brief = named_token(team, "brief", read=[""], ttl=1)
    brief.query(ENDLESS).fails("unauthorized")
    time.sleep(0.002)
    brief.query("1").fails("unauthorized")
    lasting.query("1").ok()
    tokens = listed(team)
    assert [tokens[name]["expired"] for name in ["lasting", "unused", "brief"]] == [
        False,
        True,
        True,
    ]
    assert tokens["lasting"]["expires"] > tokens["lasting"]["created"]
    named_token(team, "brief", read=[""]).query("1").ok()


def test_tokens_and_programs_work_on_a_follower(serve, tmp_path):
    leader = serve(*OWN_TOKENS, token=ADMIN)
    (tmp_path / "token").write_text(READER)
    flags = ["--follow", leader.url, "--follow-token-file", tmp_path / "token"]
    follower = serve(*OWN_TOKENS, *flags, token=ADMIN)
    leader.request("PUT", "/v1/programs/total", "def main(): return db['b'].sum()").ok()
    leader.request("PUT", "/v1/programs/clear", "def main(): drop('b')").ok()
    secret = named_token(leader, "roaming", write=["a"], call=["total", "clear"]).token
    commit = int(leader.query("save('a', [1]); save('b', [2, 3])").ok().headers["Eindb-Commit"])
    follower.info("a", min_commit=commit)

    client = Client(follower.url, secret)
    assert client.names() == ["a"]
    assert client.request("POST", "/v1/programs/total").json() == 5
    client.request("POST", "/v1/programs/clear").fails("forbidden")
    client.request("PUT", tensor_path("a"), [2]).fails("forbidden", leader.url)
    follower.request("DELETE", "/v1/tokens/roaming").fails("forbidden", leader.url)
    leader.request("PUT", "/v1/programs/total", "def main(): return -1").ok()
    wait_until(lambda: client.request("POST", "/v1/programs/total").json() == -1)

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(
            client.request, "GET", "/v1/changes", since=commit, prefix="a", wait=200
        )
        wait_until(lambda: follower.metrics()["eindb_requests_parked"] == 1)
        revoked = leader.request("DELETE", "/v1/tokens/roaming").ok().headers["Eindb-Commit"]
        follower.info("a", min_commit=revoked)
        client.query("a").fails("unauthorized")
        waiting.result(60).fails("unauthorized")
