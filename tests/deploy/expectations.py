"""What must hold of every running deployment."""

import pytest

from ostraca import Client, Unauthenticated
from ostraca_core.security import Need, Security


def fill(client):
    index = client.create_index("fleet")
    assert index.add({"id": n, "text": f"boat{n} " + "sail " * n} for n in range(60)) == 60
    return index


def check_answers(index):
    assert [hit.id for hit in index.search("sail", limit=3)] == ["59", "58", "57"]
    assert [hit.id for hit in index.search("boat7")] == ["7"]
    assert index.count("sail") == 59


def check_guarded(deployment, search_token, tls):
    """Takes a deployment that `fill` has filled."""
    address = deployment.address(deployment.of_role("coordinator")[0])
    with Client(address, tls=tls) as stranger, pytest.raises(Unauthenticated):
        stranger.list_indexes()
    with Client(address, token=search_token, tls=tls) as reader:
        check_answers(reader.index("fleet"))
        with pytest.raises(Unauthenticated):
            reader.drop_index("fleet")

    # On loopback the servers did not apply their rule for the addresses that they were given.
    for role, guard in (("shard", Need.CLUSTER), ("coordinator", Need.ADMIN)):
        for server in deployment.of_role(role):
            given = {
                name: server.environment.get(f"OSTRACA_{name.upper()}")
                for name in Security.__dataclass_fields__
            }
            Security(**given).check_may_listen(server.environment["OSTRACA_LISTEN"], guard)
