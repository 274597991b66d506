"""Each flag of the server is also a variable, as a container's tools really set them."""

import pytest

from tests.harness import run_eindb


def start(folder, *flags, **variables):
    """What the server says as it refuses to start. One that starts fails on its taken folder."""
    result = run_eindb("serve", "--data", folder, *flags, env=variables)
    assert result.returncode > 0
    return result.stderr


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("EINDB_MEMORY", "lots", "not a size"),
        ("EINDB_MEMORY", "1Ki", "not a number from"),
        ("EINDB_PORT", "70000", "65535"),
        ("EINDB_LOG_LEVEL", "loud", "debug"),
        ("EINDB_READ_ONLY", "perhaps", "perhaps"),
        ("EINDB_TOKEN", "", "empty"),
        ("EINDB_TOKEN", "\n", "empty"),
        ("EINDB_TLS_KEY", "", "empty"),
    ],
)
def test_a_bad_value_stops_the_start_and_is_named(db, variable, value, words):
    flags = [] if variable == "EINDB_PORT" else ["--port", "0"]
    said = start(db.data, *flags, **{variable: value})
    assert variable in said and words in said


def test_the_port_variable_of_kubernetes_is_ignored(db):
    # Tokens that are the same are refused after the flags are read, and before a port is taken.
    said = start(db.data, "--token", "t", "--read-token", "t", EINDB_PORT="tcp://127.0.0.1:8702")
    assert "must differ" in said


def test_values_as_kubernetes_and_windows_give_them(serve):
    variables = {
        "EINDB_MEMORY": "512Mi",
        "EINDB_TOKEN": "secret\n",
        "EINDB_READ_ONLY": "true\r",
        "EINDB_THREADS": "",
        "EINDB_ALLOW_ORIGIN": "https://a.example,https://b.example",
    }
    server = serve(env=variables, token="secret")
    assert server.metrics()["eindb_memory_budget_bytes"] == 512 << 20
    server.request("PUT", "/v1/tensors/a", 1).fails("forbidden", "--read-only")
    server.request("GET", "/v1/tensors", headers={"Origin": "https://b.example"}).ok()


def test_a_flag_wins_even_over_a_bad_variable(serve):
    server = serve("--memory", "1Gi", env={"EINDB_MEMORY": "lots", "EINDB_READ_ONLY": "false"})
    assert server.metrics()["eindb_memory_budget_bytes"] == 1 << 30
    server.put("a", 1)


def test_the_parent_must_be_the_parent(db):
    assert "not the parent" in start(db.data, "--port", "0", "--parent", str(db.process.pid))
