"""Coordinators that share etcd hold nothing of their own, and need etcd only for changes."""

import contextlib

import pytest

from etcd import Etcd
from hand_driven import FIELDS
from live_traffic import OUTAGE, Traffic, holders, settled
from ostraca import Client, NotFound, Unavailable
from ostraca_protos.ostraca_pb2 import Empty
from processes import Cluster, Server, eventually


@pytest.fixture(scope="module")
def etcd(tmp_path_factory):
    with Etcd(tmp_path_factory.mktemp("etcd")) as running:
        yield running


@pytest.fixture(scope="module")
def servers(etcd, tmp_path_factory):
    """Its second coordinator is told nothing but where etcd is."""
    flag = f"--etcd={etcd.addresses[0]}"
    cluster = Cluster(tmp_path_factory.mktemp("shared"), 3, flag)
    cluster.coordinator.folder = None
    cluster.coordinators = [cluster.coordinator, Server("coordinator", None, flag)]
    with cluster, contextlib.ExitStack() as stack:
        stack.callback(cluster.coordinators[1].kill)
        cluster.coordinators[1].start()
        yield cluster


@pytest.fixture
def clients(servers):
    """One for each coordinator, and one for both."""
    addresses = [each.address for each in servers.coordinators]
    with Client(addresses[0]) as first, Client(addresses[1]) as second, Client(addresses) as both:
        for client in (first, second):
            eventually(lambda each=client: each.status().health == "healthy", errors=OUTAGE)
        first.create_index("docs", fields=FIELDS, replicas=2)
        yield first, second, both
        eventually(lambda: both.status().health == "healthy", 40, OUTAGE)
        for name in both.list_indexes():
            both.drop_index(name)


def test_what_one_coordinator_does_the_other_sees_at_once(clients):
    first, second, _ = clients
    for size in range(1, 6):
        first.create_index("next").add({"id": id} for id in range(size))
        first.rename_index("next", "live", replace=True)
        assert second.index("live").count() == size
    second.drop_index("live")
    with pytest.raises(NotFound):
        first.index("live").count()


def test_writes_through_one_are_read_through_the_other_across_a_failover(clients, servers):
    first, second, _ = clients
    with Traffic(first.index("docs"), reads_from=second.index("docs")) as traffic:
        with servers.shards[0].frozen():
            traffic.flows()
        second.rebalance("docs", shards=4)
        assert settled(second).shards == 4
    traffic.check()


@pytest.mark.parametrize("lost", [0, 1])
def test_either_coordinator_alone_serves_and_fails_over(clients, servers, lost):
    both, shard_server = clients[2], servers.shards[1]
    with Traffic(both.index("docs")) as traffic, servers.coordinators[lost].stopped():
        traffic.flows()
        with shard_server.stopped():
            traffic.flows()
            layout = settled(both, "degraded").layout
            assert all(shard_server.address not in holders(shard) for shard in layout)
    traffic.check()


def test_without_etcd_healthy_shards_keep_serving(clients, servers, etcd):
    first, second, _ = clients
    traffic = Traffic(first.index("docs"), reads_from=second.index("docs"))
    with etcd.members[0].stopped():
        with traffic:
            eventually(lambda: first.status().problems)
            with pytest.raises(Unavailable, match="etcd"):
                first.create_index("another")
            traffic.flows()
        with servers.coordinator.stopped():
            pass
        eventually(traffic.index.count, errors=OUTAGE)
        with traffic:
            traffic.flows()
        traffic.check()


def test_an_index_made_just_before_etcd_fails_is_found_through_the_other(clients, servers, etcd):
    first, second, _ = clients
    with contextlib.ExitStack() as outage:
        with servers.coordinators[1].frozen():
            first.create_index("new")
            outage.enter_context(etcd.members[0].stopped())
            asked = second._transport.send("ListIndexes", Empty())
        assert asked.wait().indexes == ["docs", "new"]
