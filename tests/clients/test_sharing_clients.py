"""Named tokens and stored programs, from Python and from the command line."""

import json
from datetime import timedelta

import eindb
import numpy as np
import pytest
import scipy.sparse
from eindb import errors
from numpy.testing import assert_array_equal

from tests.sharing import ADMIN, OWN_TOKENS


@pytest.fixture
def db(serve):
    return serve(*OWN_TOKENS, token=ADMIN)


@pytest.fixture
def admin(db):
    with eindb.connect(db.url, ADMIN) as database:
        yield database


def test_tokens_in_python(admin):
    admin["release"] = [1]
    secret = admin.create_token("ingest", write="features/", ttl=timedelta(days=2))
    (token,) = admin.tokens()
    assert (token.name, token.read, token.write, token.call) == ("ingest", [], ["features/"], [])
    assert (token.expires - token.created, token.expired) == (timedelta(days=2), False)

    with eindb.connect(admin.url, secret) as service:
        with service.transaction():
            service["features/x"] = np.arange(3)
            service["features/x"] += 1
        assert (service["features/x"] * np.float32(2) + np.inf > 0).all().item()
        assert list(service) == ["features/x"]
        with pytest.raises(errors.ForbiddenError):
            del service["release"]
        assert admin.history("features/x")[0].author == "ingest"
        admin.revoke_token("ingest")
        with pytest.raises(errors.UnauthorizedError):
            service.names()
    assert admin.tokens() == []


@pytest.mark.parametrize("saved", ["{}\n", "{}\r", "\ufeff{}\r\n"])
def test_a_token_as_a_file_holds_it(admin, cli, saved):
    admin["a"] = [1]
    token = saved.format(admin.create_token("reader", read=""))
    assert eindb.connect(admin.url, token).names() == ["a"]
    assert cli("get", "a", "--token", token).out == "[1]\n"


def test_a_narrow_token_can_inspect_an_expression(admin, cli):
    admin.put("a/x", [1, -2])
    admin.put("secret", [3])
    token = ("--token", admin.create_token("reader", read="a/"))
    assert cli("inspect", 'db["a/x"] * 2', *token, stdin="1").out.endswith("\n-4\n")
    assert cli("inspect", "a/x", *token, stdin="1").out.endswith("\n-2\n")
    assert "may not read 'secret'" in cli("inspect", "secret", *token, status=1).err


def test_a_program_without_a_name_is_not_the_list_of_programs(cli):
    assert "name is empty" in cli("program", "get", "", "--token", ADMIN, status=1).err


def test_a_token_of_two_lines_is_refused_without_being_quoted():
    with pytest.raises(ValueError, match=r"^the token holds a line break$"):
        eindb.connect("http://127.0.0.1:1", "one\ntwo")


def test_programs_in_python(admin):
    with pytest.raises(errors.Error, match="def main") as caught:
        admin.put_program("echo", "def main(x y): pass")
    assert caught.value.line == 1
    source = 'def main(name, k=2):\n    "Echoes."\n    return name\n'
    program = admin.put_program("echo", source)
    assert (program.parameters, program.description) == ({"name": None, "k": "2"}, "Echoes.")
    assert admin.get_program("echo") == source
    admin["x"] = [1.5, 2.5]

    with eindb.connect(admin.url, admin.create_token("web", call="echo")) as web:
        assert web.programs() == [program]
        for value in [None, True, 7, 0.5, float("inf"), "12", 'ü"\r\n', ["a", "b"], {"k": "v"}]:
            assert web.call("echo", name=value) == value
        for array in [np.eye(2, dtype=np.float16), np.array(["a", "bc"]), np.zeros((0, 3))]:
            assert_array_equal(web.call("echo", {"name": array}), array, strict=True)
        assert web.call("echo", name=admin["x"] * 2).tolist() == [3, 5]
        assert web.call("echo", name=[1, np.int8(2)]).tolist() == [1, 2]
        assert web.call("echo", name=scipy.sparse.eye_array(3)).nnz == 3
        with pytest.raises(TypeError, match="argument of its own"):
            web.call("echo", name=[np.eye(2)])
        with pytest.raises(errors.Error, match="'name' is missing"):
            web.call("echo")
    admin.drop_program("echo")
    assert admin.programs() == []


def test_the_commands(cli, db, tmp_path):
    def run(*words, **options):
        return cli(*words, "--token", ADMIN, **options)

    source = 'def main(x, k=2):\n    "Scales \\x1b[2J.\\n\\nMore."\n    return x * k\n'
    (tmp_path / "scale.py").write_text(source)
    assert run("program", "put", "scale", "scale.py").out == "scale(x, k=2)\n"
    assert run("program", "get", "scale").out == source
    assert run("program", "ls").out.splitlines()[1] == "scale  x, k=2      Scales  [2J."
    assert "^" in run("program", "put", "bad", "-", stdin="def main(:", status=1).err

    rights = ["--read", "a/", "--read", "b,c/", "--write", "", "--call", "scale", "--ttl", "2h"]
    secret = run("token", "create", "web", *rights).out.strip()
    (listed,) = json.loads(run("token", "ls", "--format", "json").out)
    assert (listed["read"], listed["write"], listed["call"]) == (["a/", "b,c/"], [""], ["scale"])
    assert run("token", "ls").out.splitlines()[1].split()[:4] == ["web", '"a/",', '"b,c/"', '""']
    assert "ttl" in run("token", "create", "x", "--read", "a", "--ttl", "soon", status=2).err

    words = ["program", "call", "scale", '{"x": [1, 2], "k": 3}']
    assert cli("--token", secret, *words).out == "[3 6]\n"
    run("token", "rm", "web")
    assert "unauthorized" in cli(*words, "--token", secret, status=1).err
    run("program", "rm", "scale")
    assert run("program", "ls").out == run("token", "ls").out == ""
    cli("token", status=2)
