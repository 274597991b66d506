"""Fixtures that start the real binary. Each server must exit cleanly when its test ends."""

import itertools
import signal
from contextlib import ExitStack
from urllib.parse import quote

import pytest

pytest.register_assert_rewrite("tests.harness")

from tests.harness import Server, tensor_path  # noqa: E402

# A shell's background job ignores Ctrl-C, and so would every program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def serve(tmp_path):
    """Starts servers of the test's own: `serve("--memory", "256MiB")`."""
    numbers = itertools.count()
    with ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(
            Server(tmp_path / f"server{next(numbers)}", *flags, **options)
        )


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """One server for the whole run. Its blocks are tiny, so small tensors cross their edges."""
    with Server(tmp_path_factory.mktemp("shared"), "--block-size", "1KiB") as server:
        yield server


@pytest.fixture
def db(shared_server):
    """The shared server, emptied. A test that restarts a server uses `serve`."""
    if shared_server.process.poll() is not None:
        shared_server.start()
    for fork in shared_server.request("GET", "/v1/forks").json()["forks"]:
        shared_server.request("DELETE", "/v1/fork", prefix=fork["prefix"]).ok()
    for tag in shared_server.request("GET", "/v1/tags").json()["tags"]:
        shared_server.request("DELETE", f"/v1/tags/{quote(tag['name'], safe='')}").ok()
    while names := shared_server.names():
        for name in names:
            shared_server.request("DELETE", tensor_path(name), force=True).ok()
    yield shared_server
    assert shared_server.process.poll() is None, shared_server.log()[-4000:]


def pytest_make_parametrize_id(val, argname):
    """A file's bytes may hold a timestamp, and parallel workers must agree on each test's name."""
    return argname if isinstance(val, bytes) else None
