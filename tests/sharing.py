"""What the tests of named tokens and stored programs share."""

from __future__ import annotations

from typing import Any

from tests.harness import Client

ADMIN, READER = "admin-secret", "reader-secret"
OWN_TOKENS = ("--token", ADMIN, "--read-token", READER)


def named_token(server: Client, name: str, **terms: Any) -> Client:
    """Makes a token, and gives a client that carries it."""
    reply = server.request("POST", "/v1/tokens", {"name": name, **terms}).ok(201).json()
    assert reply["name"] == name
    return Client(server.url, reply["token"])
