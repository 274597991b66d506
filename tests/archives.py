"""What the tests of archives share."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.harness import (
    Client,
    Server,
    run_eindb,
    tensor_path,
    wait_until,
)

Variables = Mapping[str, str] | None


def restored(place: object, folder: Path, *flags: object, env: Variables = None) -> Server:
    """A server, without an archive, on what `eindb restore` makes."""
    result = run_eindb("restore", place, "--data", folder / "data", *flags, env=env)
    assert result.returncode == 0, result.stderr
    server = Server(folder)
    assert result.stdout.startswith(f"restored commit {server.last_commit()} ")
    return server


def failure_of_restore(place: object, folder: Path, *flags: object, env: Variables = None) -> str:
    """Asserts that it fails and leaves nothing, and gives the message."""
    result = run_eindb("restore", place, "--data", folder, *flags, env=env)
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    assert not folder.exists()
    return result.stderr


def wait_for_archive(server: Client) -> int:
    """Until it has the latest commit, which is the result."""
    commit = server.last_commit()

    def is_archived() -> bool:
        metrics = server.metrics()
        return metrics["eindb_archive_healthy"] == 1 and metrics["eindb_archived_commit"] >= commit

    wait_until(is_archived)
    return commit


def state_of(server: Client) -> dict[str, Any]:
    """The info and history of every tensor, and the values of each version that is kept."""
    state = {}
    for name in server.names():
        history = server.request("GET", tensor_path(name, "/history")).json()["versions"]
        values = [server.get(name, version=item["version"]).tobytes() for item in history]
        state[name] = (server.info(name), history, values)
    return state


def objects_in(place: Path) -> dict[str, int]:
    """Their sizes, by name. Stop the server first, unless it has nothing to remove."""
    return {str(path.relative_to(place)): path.stat().st_size for path in sorted(place.glob("*/*"))}
