"""The Python client has the server read files, with the parameters of an upload."""

import gzip

import numpy as np
import pytest
from eindb import errors
from numpy.testing import assert_array_equal


@pytest.fixture
def write(tmp_path):
    def make(name, text):
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return make


def test_a_table_is_stored_and_its_reading_reported(client, write):
    path = write("t.csv", "# remark\nday,mm,wind\n1,?,3\n2,0.5,***\n")
    info = client.put_file(
        "t", path, missing=["?", "***"], columns=("wind", "mm"), dtype=np.float32
    )
    assert info["read"] == {"header": 2, "skipped": [1], "skipped_count": 1}
    assert_array_equal(client["t"].numpy(), np.float32([[3, np.nan], [np.nan, 0.5]]), strict=True)

    more = client.append_file("t", str(write("more.csv", "wind,mm\n?,7\n")), missing="?")
    assert (more["start"], more["read"]["header"]) == (2, 1)
    assert_array_equal(client["t"][2], [np.nan, 7])


@pytest.mark.parametrize("none", [None, "none"])
def test_quotes_and_remarks_can_be_ordinary_characters(client, write, none):
    path = write("words.tsv", 'the\t1\n"\t2\n#\t3\n"\t4\n')
    client.put_file("t", path, quote=none, comment=none, columns="1:", header=False)
    assert client["t"].tolist() == [[1], [2], [3], [4]]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("t.TNS.gz", {}, [[0, 5], [6, 0]]),
        ("t.tns", {"format": "csv", "separator": "space"}, [[1, 2, 5], [2, 1, 6]]),
        ("t.txt", {"format": "tns"}, [[0, 5], [6, 0]]),
        ("t.csv", {"separator": "space", "shape": (6,)}, [1, 2, 5, 2, 1, 6]),
    ],
)
def test_the_ending_tells_the_format_unless_it_is_given(client, write, name, options, expected):
    client.put_file("t", write(name, "1 2 5\n2 1 6\n"), **options)
    assert client["t"].tolist() == expected


def test_another_ending_leaves_the_format_to_the_server(client, write):
    assert "read" not in client.put_file("t", write("t.txt", "[1, 2]"))
    assert client["t"].tolist() == [1, 2]


def test_mistakes_are_named_and_store_nothing(client, write):
    path = write("t.csv", "a,b\n1,2\n3,oops\n")
    with pytest.raises(errors.BadRequestError) as caught:
        client.put_file("t", path)
    assert caught.value.line == 3
    with pytest.raises(errors.BadRequestError, match="colums"):
        client.put_file("t", path, colums="a")
    with pytest.raises(ValueError, match="commas"):
        client.put_file("t", path, columns=["a,b"])
    assert "t" not in client
