"""`eindb shell` and `eindb inspect`, from a pipe and on a terminal."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.clients.terminal import Terminal
from tests.harness import wait_until

PROMPT = "eindb> "
RUNNING = 'eindb_requests_running{lane="work"}'


@pytest.mark.parametrize(
    ("lines", "printed"),
    [
        ("a = 2\nb = a * 3\na = 10\na + b", "16"),
        ("a, (b, c) = 1, (2, 3); d = a + b\nd * c", "9"),
        ("a = zeros(3, int8)\na[1] = 4\na += 1\na", "[1 5 1]"),
        ("total = 0\nfor i in range(4):\n    total += i\n\ntotal", "6"),
        ("a = 1\nif a > 0:\n  a = 5\nelse:\n  a = 6\n\na", "5"),
        ("a = [[]]\nfor i in range(3): a[0].append(i)\n\nlen(a[0])", "3"),
        ("a = 1\nif False: a = 2\n\na", "1"),
        ("a = [1,\n     2]  # ( isn't open\nlen(a)", "2"),
        ('a = 7\nf"{a};b = 1"', "7;b = 1"),
        ("a = round(2.26, decimals=1) == 2.3\na", "True"),
        ("def f(x):\n    y = [x,\n\n 1]\n    return y\n\n# a remark\nsum(f(2))", "3"),
        ("a = '''x\ny'''\nlen(a) + \\\n 1", "4"),
    ],
)
def test_locals_last(cli, lines, printed):
    assert cli("shell", stdin=lines).out == printed + "\n"


def test_locals_keep_their_values(cli, db):
    db.put("n", [1])
    assert cli("shell", stdin="twice = n * 2\nn += 4\ntwice\nn").out == "[2]\n[5]\n"


@pytest.mark.parametrize(
    "write",
    [
        "a = 1; n += 1",
        "n[0], a = n[0] + 1, 1",
        'a = db["n"][0] = n[0] + 1',
        'a = save("n", n + 1)["ndim"]',
        "a = f\"{save('n', n + 1)['ndim']}\"",
        "for a in range(1):\n  n += 1\n",
        "for a in range(1):\n  if a > 5:\n    n = 0\n  n += 1\n",
        "for a in range(1):\n  if a > 5: n = 0\n  n += 1\n",
    ],
)
def test_a_write_is_never_repeated(cli, db, write):
    db.put("n", [0])
    db.put("a", 0)
    cli("shell", stdin=f"{write}\na\n[a, n]\n")
    assert (db.get("n").tolist(), db.info("n")["version"]) == ([1], 2)


def test_a_local_that_a_write_binds_lasts(cli):
    assert cli("shell", stdin='a = 1\na = save("t", zeros(2))\na["ndim"]').out == "1\n"


def test_an_entry_that_never_closes_is_an_error(cli):
    assert "never closed" in cli("shell", stdin="a = [1,\n2", status=1).err


def test_the_shell_ends_its_context(cli, db):
    before = db.metrics()["eindb_contexts"]
    cli("shell", stdin="a = 1")
    assert db.metrics()["eindb_contexts"] <= before


def test_a_failed_line_or_a_broken_local_spoils_nothing_else(cli, db):
    db.put("x", [1])
    result = cli("shell", stdin='a = 1\na = nothing\nb = x\ndrop("x"); pass\na', status=1)
    assert result.out == "1\n"
    assert "\n  a = nothing\n      ^\n" in result.err


@pytest.fixture
def shell(cli_environment, tmp_path):
    with Terminal("shell", env=cli_environment, cwd=tmp_path) as terminal:
        terminal.prompt(PROMPT)
        yield terminal


def enter(terminal, keys, prompt=PROMPT):
    """The lines that the keys and Enter bring up, after the echo."""
    terminal.press(keys + "\r")
    terminal.expect("\r\n")
    return terminal.prompt(prompt).splitlines()


def test_names_are_completed(db, shell):
    db.put("temperature", [1, 2, 3])
    db.put("model/bias é", [5])
    assert enter(shell, "tempe\t.cumsu\t()") == ["[1 3 6]"]
    assert enter(shell, 'db["mod\t]') == ["[5]"]
    assert enter(shell, "Dens\tconst\t([1], 4)") == ["[4]"]
    assert enter(shell, "my_local = 3") == []
    assert enter(shell, "my_\t") == ["3"]

    shell.press("argm\t")
    assert "\nargmax  argmin\n" in shell.prompt(PROMPT)


def test_history_lasts_between_runs(shell, cli_environment, tmp_path):
    assert enter(shell, "6 * 7") == ["42"]
    assert enter(shell, "\x1b[A + 1") == ["43"]
    shell.press("\x04")
    assert shell.exit_status() == 0
    with Terminal("shell", env=cli_environment, cwd=tmp_path) as later:
        later.prompt(PROMPT)
        assert enter(later, "\x1b[A") == ["43"]


def test_ctrl_c_cancels_a_line_or_a_computation(db, shell):
    enter(shell, "a = 5")
    shell.press("half typed")
    shell.expect("half typed")
    shell.press("\x03")
    shell.prompt(PROMPT)

    enter(shell, "while True: b = 1", prompt="... ")
    before = db.metrics()[RUNNING]
    shell.press("\r")
    wait_until(lambda: db.metrics()[RUNNING] > before)
    shell.press("\x03")
    assert "interrupted" in shell.prompt(PROMPT)
    assert enter(shell, "a") == ["5"]


def test_ctrl_c_cancels_a_line_that_is_still_being_pasted(shell):
    for _ in range(3):
        shell.press("x" * 2000)
        shell.expect("x")
        shell.press("\x03")
        shell.prompt(PROMPT)
    assert enter(shell, "6 * 7") == ["42"]


def test_ctrl_c_cancels_a_line_that_is_being_completed(db, shell):
    enter(shell, "a = 5")
    with db.frozen():
        shell.press("tempe\t")
        # Completing the name needs an answer from the server.
        wait_until(lambda: "poll" in Path(f"/proc/{shell.process.pid}/wchan").read_text())
        shell.press("\x03")
    shell.prompt(PROMPT)
    assert enter(shell, "a") == ["5"]


def test_help(shell):
    assert any("Ctrl-C" in line for line in enter(shell, "help"))
    assert enter(shell, "?cumsum")[0].startswith("cumsum(x")
    shell.press("exit\r")
    assert shell.exit_status() == 0


X = np.array([[1.0, np.nan, 3.0], [-4.0, 5.0, np.nan]])


def test_inspect_from_a_pipe(cli, db, tmp_path):
    db.put("layer 1/w", X)
    commands = "1,0\n0\nc nan\n[1, 2]\nc inf\nd\nd\nb\n0,0\n"
    summary, *lines = cli("inspect", "layer 1/w", "--tag", "T", stdin=commands).out.splitlines()
    assert summary == db.request("GET", "/v1/tensors/layer%201%2Fw/summary").text.strip()
    assert lines == [
        "-4.0",
        str(X[0]),
        "nan: 2 found",
        "[0, 1]",
        "[1, 2]",
        "nan",
        "inf: 0 found",
        "dumped to T_1.npy",
        "dumped to T_2.npy",
    ]
    assert_array_equal(np.load(tmp_path / "T_2.npy"), X)


def test_inspect_prints_everything_of_an_expression(cli):
    printed = cli("inspect", "n = 2000; arange(n)  # long", stdin="e").out.partition("\n")[2]
    assert printed.strip("[]\n").split() == [str(i) for i in range(2000)]


@pytest.mark.parametrize("name", ["inspected", "inspected_"])
def test_inspect_takes_a_tensor_with_the_name_of_its_own_local(cli, db, name):
    db.put(name, X)
    lines = cli("inspect", name, stdin="1,0\nc negative\n").out.splitlines()
    assert lines[1:] == ["-4.0", "negative: 1 found", "[1, 0]"]


def test_inspect_goes_on_after_a_mistake(cli, db):
    db.put("x", X)
    result = cli("inspect", "x", stdin="9\nc odd\nwhat\n1,1\n", status=1)
    assert result.out.endswith("\n5.0\n")
    assert "index_error" in result.err and "odd" in result.err and "3 of" in result.err
    assert "writes nothing" in cli("inspect", "x += 1; x", status=1).err
    assert db.info("x")["version"] == 1


def test_inspect_keeps_to_the_values_that_it_started_with(db, cli_environment, tmp_path):
    db.put("x", X)
    with Terminal("inspect", "x", env=cli_environment, cwd=tmp_path) as terminal:
        assert "NaN!" in terminal.prompt("tensor> ")
        db.put("x", np.zeros((2, 3)))
        assert enter(terminal, "1,1", prompt="tensor> ") == ["5.0"]
        terminal.press("b\r")
        assert terminal.exit_status() == 0
