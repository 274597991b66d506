"""A program's parameters on the command line."""

import json

import numpy as np


def test_parameters_are_values_or_files(cli, tmp_path):
    np.save(tmp_path / "a, b.npy", np.array([1, 2], "i2"))
    given = ["v=@a, b.npy", "k=2", "m=[[1,2],[3,4]]", 's=drop("x")=1,2', 'at="@me"', "t=@-"]
    words = [word for binding in given for word in ("-p", binding)]
    program = "[(m @ v * k).tolist(), s, at, t.tolist(), str(v.dtype)]"
    reply = cli("query", *words, program, "--format", "json", stdin="1,2\n3,4\n").out
    assert json.loads(reply) == [[10, 22], 'drop("x")=1,2', "@me", [[1, 2], [3, 4]], "int16"]


def test_a_faulty_parameter_is_named(cli):
    assert "NAME=VALUE" in cli("query", "k", "-p", "k", status=1).err
    assert "missing.npy" in cli("query", "k", "-p", "k=@missing.npy", status=1).err
    assert "twice" in cli("query", "k", "-p", "k=1", "-p", "k=2", status=1).err


def test_a_stored_program_takes_them_too(cli):
    cli("program", "put", "scale", "-", stdin="def main(x, k):\n    return x.sum() * k")
    assert cli("program", "call", "scale", "-p", "x=@-", "-p", "k=2", stdin="[1, 2]").out == "6\n"
    cli("program", "rm", "scale")


def test_a_parameter_may_be_named_query(cli):
    assert cli("query", "query @ query", "-p", "query=[1, 2]").out == "5\n"
