"""The log, the metrics, and the descriptions of the API and the flags."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import BINARY, ROOT, clean_environment


@pytest.fixture(scope="module")
def api(shared_server):
    return shared_server.request("GET", "/openapi.json").json()


def test_each_request_is_one_line_of_json(serve):
    server = serve("--log-format", "json")
    server.request("PUT", "/v1/tensors/a?message=private", "[1,2]").ok()
    refusal = server.request("GET", '/v1/tensors/"\\%0A')
    server.stop()

    entries = [json.loads(line) for line in server.log().splitlines()]
    put, get = (entry for entry in entries if "status" in entry)
    assert (put["method"], put["path"], put["status"]) == ("PUT", "/v1/tensors/a", 201)
    assert (put["peer"], put["bytes_in"], put["error"]) == ("127.0.0.1", 5, None)
    assert (get["path"], get["error"]) == ("/v1/tensors/%22%5C%0A", "bad_request")
    assert get["bytes_out"] == len(refusal.body)


def test_the_log_can_be_kept_to_errors(serve):
    server = serve(env={"EINDB_LOG_LEVEL": "error"})
    server.request("GET", "/health").ok()
    server.stop()
    assert server.log() == ""


def test_metrics_count_what_happened(serve):
    server = serve("--memory", "0.5GiB")
    server.put("a", "[1,2]")
    for name in "aab":
        server.request("GET", f"/v1/tensors/{name}")

    metrics = server.metrics()
    assert metrics['eindb_requests_total{route="get_tensor",status="200"}'] == 2
    assert metrics['eindb_requests_total{route="get_tensor",status="404"}'] == 1
    assert metrics['eindb_request_seconds_bucket{route="get_tensor",le="+Inf"}'] == 3
    assert metrics['eindb_request_seconds_count{route="get_tensor"}'] == 3
    assert metrics["eindb_received_bytes_total"] == 5
    assert metrics["eindb_commits_total"] == 1
    assert metrics["eindb_memory_budget_bytes"] == 512 << 20
    assert metrics["eindb_memory_resident_bytes"] == pytest.approx(server.rss(), rel=0.5)


def test_the_description_has_exactly_the_methods_and_parameters_that_are_taken(db, api):
    for template, operations in api["paths"].items():
        path = re.sub(r"\{\w+\}", "1", template)
        allowed = db.request("TRACE", path).ok(405).headers["Allow"].lower().split(", ")
        assert set(allowed) - {"head"} == set(operations), path
        for method, operation in operations.items():
            refusal = db.request(method.upper(), path, unheard_of=1).ok(400).text
            names = [p["name"] for p in operation["parameters"] if p["in"] == "query"]
            assert f'takes {", ".join(names) or "none"}"' in refusal


def test_the_description_is_whole(api):
    references = set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(api)))
    assert references == set(api["components"]["schemas"])
    ids = [
        operation["operationId"] for path in api["paths"].values() for operation in path.values()
    ]
    assert len(ids) == len(set(ids))


def test_the_manual_names_every_route_and_parameter(api):
    manual = (ROOT / "docs" / "http.md").read_text()
    for path, operations in api["paths"].items():
        if path.startswith("/v1/"):
            assert re.sub(r"\{(\w+)\}", lambda match: match[1].upper(), path) in manual
            for parameter in (p for o in operations.values() for p in o["parameters"]):
                assert parameter["in"] == "path" or f"`{parameter['name']}" in manual


def test_the_manual_names_every_flag_and_metric(db):
    manual = (ROOT / "docs" / "server.md").read_text()
    usage = subprocess.check_output([BINARY, "serve", "--help"], text=True)
    flags = set(re.findall(r"--[a-z-]+", usage)) - {"--help"}
    metrics = re.findall(r"# TYPE eindb_(\w+)", db.request("GET", "/metrics").text)
    assert [name for name in [*flags, *metrics] if f"`{name}" not in manual] == []


@pytest.mark.full
def test_schemathesis_finds_no_crash_and_no_undescribed_reply(serve, tmp_path):
    server = serve("--timeout", 10, "--max-dense-elements", 10**6, "--max-transactions", 10**5)
    checks = [
        "not_a_server_error",
        "status_code_conformance",
        "content_type_conformance",
        "response_schema_conformance",
    ]
    # Generated names would all be 404, so the operations on a tensor also get one that exists.
    for settings in ["", '"path.name" = "a"\n']:
        server.put("a", [[1, 2, 3], [4, 5, 6]], chain="block")
        # A generated `min_commit` is one that never comes, and its wait rightly ends in a 504.
        (tmp_path / "schemathesis.toml").write_text(f"[parameters]\nmin_commit = 0\n{settings}")
        command = [Path(sys.executable).with_name("schemathesis"), "run"]
        command += [f"{server.url}/openapi.json", "--checks", ",".join(checks), "--seed", "1"]
        command += ["--max-examples", "30", "--phases", "examples,coverage,fuzzing"]
        command += ["--exclude-operation-id", "delete_tensor"] if settings else []
        result = subprocess.run(
            command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout[-8000:]
