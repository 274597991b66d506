import gzip
import io
import json
import os
import signal
import subprocess
import tarfile
import threading

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal

from tests.clients.stand_in import closed_port, send, stand_in
from tests.clients.terminal import Terminal
from tests.harness import BINARY, PATIENCE, Server, to_npy, wait_until

A = np.arange(6).reshape(2, 3)
COMMANDS = "put get ls info rm log import export query shell inspect verify backup"


def test_put_and_get_through_files(cli, db, tmp_path):
    values = np.random.default_rng(0).random((300, 700), np.float32)
    np.save(tmp_path / "in.npy", values)
    assert cli("put", "a/b ü?#%", "in.npy").out == "a/b ü?#%: dense float32[300, 700], version 1\n"
    assert_array_equal(db.get("a/b ü?#%"), values, strict=True)

    assert cli("get", "a/b ü?#%", "-o", "out.npy", "--slice", "-5:,::2").out == ""
    assert_array_equal(np.load(tmp_path / "out.npy"), values[-5:, ::2], strict=True)


def test_a_dash_is_standard_input_or_output(cli):
    cli("put", "a", "-", "--dtype", "int16", stdin=to_npy(A))
    piped = cli("get", "a", "-o", "-", "--format", "npy").stdout
    assert_array_equal(np.load(io.BytesIO(piped)), A.astype(np.int16), strict=True)
    assert cli("query", "-", stdin="a.sum()").out == "15\n"


def test_the_ending_of_a_file_tells_its_format(cli, db, tmp_path):
    (tmp_path / "S.TNS.gz").write_bytes(gzip.compress(b"1 2 5\n3 1 7\n"))
    cli("put", "s", "S.TNS.gz")
    assert db.info("s")["layout"] == "sparse"
    cli("get", "s", "-o", "s.csv")
    assert_array_equal(np.loadtxt(tmp_path / "s.csv", delimiter=","), [[0, 5], [0, 0], [7, 0]])
    assert "--format" in cli("get", "s", "-o", "s.what", status=1).err


def test_tensors_print_as_numpy_prints_them_and_scalars_bare(cli, db):
    db.put("a", A)
    assert cli("get", "a").out == f"{A}\n"
    assert cli("query", "a.sum() > 3").out == "True\n"
    assert json.loads(cli("query", "a.T", "--format", "json").out)["data"] == [0, 3, 1, 4, 2, 5]


def test_versions_and_their_log(cli, db):
    cli("put", "w", "-", "--chain", "block", "-m", "first \x1b[31m", stdin="[1]")
    cli("put", "w", "-", stdin="[2, 3]")
    assert cli("get", "w", "--version", 1).out == "[1]\n"

    heading, newest, oldest = cli("log", "w").out.splitlines()
    assert heading.split() == ["VERSION", "COMMIT", "TIME", "SHAPE", "HASH", "MESSAGE"]
    assert newest.startswith("2 ") and "[2]" in newest
    assert oldest.endswith("first  [31m")
    history = db.request("GET", "/v1/tensors/w/history").json()["versions"]
    assert json.loads(cli("log", "w", "--format", "json").out) == history
    assert len(cli("log", "w", "-n", 1).out.splitlines()) == 2


def test_ls_and_info(cli, db):
    assert cli("ls").out == ""
    for name in ("m/wé", "m/漢字", "other"):
        db.put(name, A)
    rows = cli("ls", "m/").out.splitlines()
    assert rows[0].startswith("NAME    LAYOUT  DTYPE  SHAPE ")
    assert rows[1].startswith("m/wé    dense   int64  [2, 3]")
    assert rows[2].startswith("m/漢字  dense   int64  [2, 3]")
    assert len(rows) == 3

    assert json.loads(cli("info", "other", "--format", "json").out) == db.info("other")
    facts = dict(line.split(None, 1) for line in cli("info", "other").out.splitlines())
    assert (facts["shape"], facts["nbytes"], facts["chain"]) == ("[2, 3]", "48", "sync")


def test_ls_reads_every_page(cli, serve):
    server = serve()
    server.query('for i in range(1100):\n  save(f"t{i}", zeros(1))').ok()
    assert len(json.loads(cli("ls", "--format", "json", "--url", server.url).out)) == 1100


def test_rm_goes_on_after_a_refusal(cli, db):
    db.put("a", A)
    db.put("kept", A, chain="block")
    assert "conflict" in cli("rm", "kept", "a", status=1).err
    assert db.names() == ["kept"]
    cli("rm", "--force", "kept")
    assert db.names() == []


@pytest.mark.parametrize("name", ["a.npy", ""])
def test_a_name_that_a_url_would_change_is_refused(cli, db, name):
    db.put("a", A)
    assert "cannot name a tensor" in cli("rm", name, status=1).err
    assert "cannot name a tensor" in cli("put", name, "-", stdin="[7]", status=1).err
    assert_array_equal(db.get("a"), A)


def test_an_empty_slice_is_not_taken_for_everything(cli, db):
    db.put("a", A)
    assert "slice" in cli("get", "a", "--slice", "", status=1).err


def test_import_and_export(cli, db, tmp_path):
    np.savez(tmp_path / "in.npz", w=A, b=np.ones(3, np.float32))
    assert len(cli("import", "in.npz", "--prefix", "m/").out.splitlines()) == 2
    assert db.names() == ["m/b", "m/w"]

    cli("export", "out.safetensors", "--prefix", "m/")
    assert_array_equal(safetensors.numpy.load_file(tmp_path / "out.safetensors")["w"], A)
    assert sorted(np.load(io.BytesIO(cli("export").stdout))) == ["m/b", "m/w"]


def test_a_backup_is_a_data_folder(cli, db, tmp_path):
    db.put("a", A)
    assert cli("verify").out == "a: ok\n"
    cli("backup", "-o", "copy.tar")
    with tarfile.open(tmp_path / "copy.tar") as archive:
        archive.extractall(tmp_path / "restored" / "data", filter="data")
    with Server(tmp_path / "restored") as restored:
        assert_array_equal(restored.get("a"), A)


def test_a_program_from_a_file(cli, db, tmp_path):
    db.put("a", A)
    (tmp_path / "step.py").write_text("a += 1  # in place\na.sum()\n")
    assert cli("query", "-f", "step.py", "--dry-run").out == "21\n"
    assert cli("query", "-f", "step.py").out == "21\n"
    assert db.info("a")["version"] == 2
    assert "-f" in cli("query", status=1).err


def test_explain_prints_a_step_on_each_line(cli, db):
    plan = db.query("ones(3).sum()", explain=True).json()["plan"]
    assert cli("query", "ones(3).sum()", "--explain").out.splitlines() == plan


def test_an_error_has_a_caret_under_its_place(cli):
    result = cli("query", 'x = 1\n["漢é", missing]', status=1)
    message, line, caret = result.err.splitlines()
    assert message.startswith("error: not_found: ") and "missing" in message
    assert line == '  2 | ["漢é", missing]'
    assert caret == "              ^"
    assert result.out == ""


def test_a_halted_stream_is_printed_and_fails(cli, db, tmp_path):
    db.put("x", np.array([1.0, np.inf, 3.0]))
    result = cli("get", "x", "--format", "json", status=1)
    assert result.stdout == db.request("GET", "/v1/tensors/x").body
    assert "--nonfinite" in result.err

    cli("get", "x", "-o", "x.json", status=1)
    assert os.listdir(tmp_path) == []
    assert '"Infinity"' in cli("get", "x", "--format", "json", "--nonfinite", "string").out
    cli("query", """'],"halted":{"value":'""", "--format", "json")


def test_a_failed_download_leaves_the_old_file(cli, tmp_path):
    (tmp_path / "a.npy").write_text("old")
    assert "not_found" in cli("get", "a", "-o", "a.npy", status=1).err
    with stand_in(lambda request: send(request, b"12345", missing=5)) as (url, _):
        assert "cut short" in cli("get", "a", "-o", "a.npy", "--url", url, status=1).err
    assert os.listdir(tmp_path) == ["a.npy"]
    assert (tmp_path / "a.npy").read_text() == "old"


@pytest.fixture
def stalled_url():
    """Of a server that sends half of an answer, and then nothing."""
    finished = threading.Event()

    def stall(request):
        send(request, bytes(1 << 20), missing=1 << 20)
        finished.wait(PATIENCE)

    with stand_in(stall) as (url, _):
        yield url
        finished.set()


def test_a_long_download_shows_progress_and_can_be_cancelled(
    cli_environment, tmp_path, stalled_url
):
    words = ("get", "a", "-o", "a.npy", "--url", stalled_url)
    with Terminal(*words, env=cli_environment, cwd=tmp_path) as terminal:
        terminal.expect(f"[{'#' * 15}{'-' * 15}]  50%  1.0 MiB")
        terminal.press("\x03")
        assert terminal.exit_status() == 130
    assert os.listdir(tmp_path) == []


def test_a_terminated_download_leaves_no_file(cli_environment, tmp_path, stalled_url):
    command = [BINARY, "backup", "b.tar", "--url", stalled_url]
    with subprocess.Popen(command, env=cli_environment, cwd=tmp_path) as process:
        wait_until(lambda: any(file.stat().st_size for file in tmp_path.iterdir()))
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert os.listdir(tmp_path) == []


def test_binary_data_is_kept_off_a_terminal(cli_environment, tmp_path):
    with Terminal("backup", env=cli_environment, cwd=tmp_path) as terminal:
        terminal.expect("-o FILE")
        assert terminal.exit_status() == 1


def test_a_write_without_an_answer_is_not_repeated(cli):
    def answer_once(request):
        if len(requests) == 1:
            send(request, b"")
        return len(requests) == 1

    with stand_in(answer_once) as (url, requests):
        assert "whole or not at all" in cli("rm", "a", "b", "--url", url, status=1).err
    assert requests == ["DELETE /v1/tensors/a", "DELETE /v1/tensors/b"]


def test_connection_refused_says_how_to_start_a_server(cli):
    with closed_port() as url:
        error = cli("ls", "--url", url, status=1).err
    assert url in error and "eindb serve" in error


def test_tokens(cli, serve):
    url = serve("--token", "secret").url
    assert "EINDB_TOKEN" in cli("ls", "--url", url, status=1).err
    cli("ls", "--url", url, env={"EINDB_TOKEN": "secret"})
    cli("--url", url, "--token", "secret", "ls", env={"EINDB_TOKEN": "wrong"})
    big = to_npy(np.zeros(1 << 20))
    assert "unauthorized" in cli("put", "a", "-", "--url", url, stdin=big, status=1).err


def test_a_token_before_serve_is_not_silently_dropped(cli):
    assert "after its name" in cli("--token", "t", "serve", "--port", 0, status=2).err


def test_a_wrong_command_line_exits_with_2(cli):
    assert "Usage" in cli(status=2).err
    assert "list" in cli("list", status=2).err
    assert "name" in cli("put", status=2).err


def test_a_fault_in_a_file_is_placed_once(cli):
    error = cli("put", "a", "-", "--dtype", "int8", stdin="[1,\n 2.5]", status=1).err
    assert error.count("line 2, column 2") == 1


def test_help_has_examples(cli):
    assert cli("--version").out.startswith("eindb ")
    for command in COMMANDS.split():
        assert f"eindb {command}" in cli(command, "--help").out.partition("Examples:")[2]
