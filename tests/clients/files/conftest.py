"""Fixtures for the formats that the Python client converts."""

import warnings

import pytest
from eindb import errors


@pytest.fixture(autouse=True)
def nothing_is_reported_unexpectedly():
    with warnings.catch_warnings():
        warnings.simplefilter("error", errors.ConversionWarning)
        yield


@pytest.fixture
def round_trip(client, tmp_path):
    """Imports a file under "in/", and exports that as a file of the given name."""

    def run(path, name, **options):
        client.import_file(path, prefix="in/")
        client.export_file(tmp_path / name, prefix="in/", **options)
        return tmp_path / name

    return run


@pytest.fixture
def reported(client):
    """Imports a file under "in/", and gives the lines of the warning."""

    def run(path):
        with pytest.warns(errors.ConversionWarning) as caught:
            client.import_file(path, prefix="in/")
        (warning,) = (each for each in caught if each.category is errors.ConversionWarning)
        return [line.strip() for line in str(warning.message).splitlines()[1:]]

    return run


@pytest.fixture
def refused(client):
    """Asserts that importing a file fails with these words, and changes nothing."""

    def run(path, words):
        client["in/old"] = [1]
        with pytest.raises(errors.BadRequestError, match=words):
            client.import_file(path, prefix="in/")
        assert client.names() == ["in/old"]

    return run
