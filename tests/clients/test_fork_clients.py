"""Differences, forks and merges from Python and from the command line."""

import json

import numpy as np
import pytest
from eindb import errors


@pytest.fixture
def commit(client):
    client.put("a/w", np.arange(6.0).reshape(2, 3), chain="block")
    return client["a/w"].commit


def test_python_forks_merges_and_ends(client, commit):
    forked = client.fork("a/", "b/", message="try")
    assert client.forks() == [{"prefix": "b/", "origin": "a/", "commit": forked}]
    client["b/w"][0] = -1
    client["a/w"][0, 2] = 9
    change = {"name": "b/w", "elements": 3, "max_abs": 3, "non_finite": 0}
    assert client.diff("b/") == {"added": [], "removed": [], "changed": [change]}
    assert client.diff("b/", from_prefix="a/")["changed"][0]["max_abs"] == 10

    with pytest.raises(errors.ConflictError, match=r"'a/w' at \[0, 2\]") as refusal:
        client.merge("b/")
    assert [conflict["first"] for conflict in refusal.value.conflicts] == [[[0, 2]]]
    assert client.merge("b/", "fork", dry_run=True)["commit"] is None
    merged = client.merge("b/", "origin", message="tried")
    assert client["a/w"].numpy().tolist() == [[-1, -1, 9], [3, 4, 5]]
    assert client.history("a/w")[0].message == "tried"
    assert client.diff("a/", commit, merged["commit"])["changed"][0]["elements"] == 3

    client.unfork("b/", drop=True)
    assert (client.forks(), client.names()) == ([], ["a/w"])


def test_a_fork_does_not_slip_out_of_a_transaction(client, commit):
    with pytest.raises(RuntimeError, match="commit of its own"), client.transaction():
        client.fork("a/", "b/", commit=commit)
    with client.transaction():
        assert client.forks() == []


def test_the_commands_say_what_changed(cli, client, commit):
    client["a/gone"] = client["a/half"] = np.ones(2)
    assert cli("fork", "a/", "b/").out == f"b/: 3 tensors, commit {commit + 3}\n"
    assert cli("diff", "b/").out == "no differences\n"
    assert cli("merge", "b/").out == "nothing to change in a/\n"

    del client["b/gone"]
    client["b/half"] = np.ones(2, np.float16)
    client["b/w"] = [[np.nan, 1.25, 2], [3, 4, 5], [6, 7, 8]]
    client["b/w"].annotate({"\x1b[2J": 1}, dims=["y", "x"])
    assert [line.split(None, 4) for line in cli("diff", "b/").out.splitlines()[1:]] == [
        ["removed", "b/gone"],
        ["changed", "b/half", "-", "-", "dtype float64 to float16"],
        [
            *["changed", "b/w", "2", "0.25"],
            '1 not finite; shape [2, 3] to [3, 3]; dims none to ["y", "x"]; attrs ["\\u001b[2J"]',
        ],
    ]
    assert json.loads(cli("diff", "b/", "--format", "json").out) == client.diff("b/")

    client["a/w"][0, 1] = 7
    assert "'a/w' at [0, 1]" in cli("merge", "b/", status=1).err
    assert "a dry run" in cli("merge", "b/", "--prefer", "fork", "--dry-run").out
    report = json.loads(cli("merge", "b/", "--prefer", "fork", "--format", "json").out)
    assert (report["removed"], report["changed"]) == (["a/gone"], ["a/half", "a/w"])
    assert json.loads(cli("forks", "--format", "json").out)["forks"] == client.forks()
    cli("unfork", "b/")
    assert cli("forks").out == ""
