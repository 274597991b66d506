"""The server's `Eindb-Warning` header reaches the user through `warnings`."""

import warnings

import eindb
import pytest
from eindb import errors

from tests.clients.stand_in import stand_in


def warning_with(*lines):
    def answer(request):
        request.send_response(200)
        for line in lines:
            request.send_header("Eindb-Warning", line)
        request.send_header("Content-Type", "application/json")
        request.send_header("Content-Length", "1")
        request.end_headers()
        request.wfile.write(b"7")

    return stand_in(answer)


def test_each_warning_is_decoded_even_if_a_proxy_has_joined_them():
    with (
        warning_with("one%2C of 100%25", "caf%C3%A9, a+b") as (url, _),
        pytest.warns(errors.ServerWarning) as caught,
    ):
        assert eindb.connect(url).query("7") == 7
    assert [str(each.message) for each in caught] == ["one, of 100%", "café", "a+b"]
    assert {each.filename for each in caught} == {__file__}


def test_a_reply_without_the_header_warns_of_nothing():
    with warning_with() as (url, _), warnings.catch_warnings(action="error"):
        assert eindb.connect(url).query("7") == 7


def test_a_program_that_drops_a_sorted_copy_warns_and_still_commits(client):
    client["x"] = [2, 1]
    with pytest.warns(errors.ServerWarning, match="sort"):
        client.query("x.sort()\nx += 1")
    assert client["x"].tolist() == [3, 2]
