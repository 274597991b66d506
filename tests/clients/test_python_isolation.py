"""The Python client passes `isolation` on."""

import pytest
from eindb import errors


def test_a_snapshot_transaction_conflicts_only_where_it_writes(client, db):
    def copy_while_another_writes(target, isolation):
        client["a"] = [1]
        with client.transaction(isolation=isolation):
            client[target] = client["a"] * 10
            db.put("a", [2])

    for target, isolation in [("b", None), ("b", "serializable"), ("a", "snapshot")]:
        with pytest.raises(errors.ConflictError):
            copy_while_another_writes(target, isolation)
    copy_while_another_writes("b", "snapshot")
    assert (client["a"].tolist(), client["b"].tolist()) == ([2], [10])


def test_a_program_takes_an_isolation(client):
    client["a"] = [1]
    assert client.query("a += 1; a[0]", isolation="snapshot") == 2
    with pytest.raises(errors.BadRequestError, match="isolation"):
        client.query("a += 1", isolation="chaos")
