"""Servers that stop, freeze or disagree on a token, and the slow-query log."""

import json
import queue
import signal
import socket
import time

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from ostraca import Client, Unavailable, _remote
from ostraca_core import rpc, serving
from ostraca_core.security import Credentials
from ostraca_protos import ostraca_pb2 as pb
from processes import Server, eventually

METHODS = pb.DESCRIPTOR.services_by_name["Ostraca"].methods_by_name
SHARED = {"OSTRACA_CLUSTER_TOKEN": "the-token-that-these-servers-share\n"}


@pytest.fixture(scope="module")
def shard(tmp_path_factory):
    server = Server("shard", tmp_path_factory.mktemp("shard"), environment=SHARED)
    server.start()
    yield server
    server.kill()


@pytest.fixture
def start_coordinator(shard, tmp_path):
    """Each one adopts the shard server's map, which has an index of one note."""
    started = []

    def start(**settings):
        environment = SHARED | {"OSTRACA_SHARD": shard.address, "OSTRACA_HTTP": "off"} | settings
        server = Server("coordinator", tmp_path / str(len(started)), environment=environment)
        started.append(server)
        server.start()
        with Client(server.address) as client:
            if not client.list_indexes():
                client.create_index("notes").add({"id": "a", "text": "a letter"})
        return server

    yield start
    for server in started:
        server.kill()


def exits_without_waiting_out_the_grace(server):
    return server.process.wait(serving.GRACE_SECONDS - 2) == 0


def test_sigterm_lets_calls_finish_and_waits_for_no_idle_stream(shard, start_coordinator):
    coordinator = start_coordinator()
    # No client here, since its retries could hide a dropped call.
    with rpc.dialer(Credentials(), grpc)(coordinator.address) as channel:
        call = {name: rpc.bind(channel, method) for name, method in METHODS.items()}
        watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
        sending = queue.SimpleQueue(), queue.SimpleQueue()
        idle, busy = (call["SearchStream"](iter(each.get, None)) for each in sending)
        options = pb.SearchRequest(index="notes").SerializeToString()

        def all_have_arrived():
            status = call["Status"](pb.Empty(), timeout=0.4)
            return status.queued_queries == 2 and status.queued_write_bytes

        with shard.frozen():
            search = call["Search"].future(pb.SearchRequest(index="notes", query="letter"))
            streamed = pb.SearchCalls.Call(tag=7, request=options, queries=["letter"])
            sending[1].put(pb.SearchCalls(items=[streamed]))
            write = call["Add"].future(
                pb.AddRequest(index="notes", ids=["b"], docs_json=[b'{"id": "b"}'])
            )
            eventually(all_have_arrived, errors=grpc.RpcError)
            coordinator.process.send_signal(signal.SIGTERM)
            assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING
            time.sleep(1.5 * serving._LAST_WORDS_SECONDS)
        assert [hit.id for hit in search.result().hits] == ["a"]
        assert write.result().count == 1
        ((reply,),) = (message.items for message in busy)
        assert (reply.tag, len(reply.pages), reply.HasField("error")) == (7, 1, False)
        assert list(idle) == []
        assert exits_without_waiting_out_the_grace(coordinator)
        for each in sending:
            each.put(None)


def test_a_shard_server_drains_and_another_token_is_not_blamed_on_the_client(
    shard, start_coordinator
):
    def failure_of(call, argument):
        with pytest.raises(Unavailable, match=shard.address) as raised:
            call(argument)
        return str(raised.value)

    with Client(start_coordinator().address) as client:
        notes = client.index("notes")
        assert notes.count("letter") == 1  # The coordinator now holds a stream open.
        shard.process.send_signal(signal.SIGTERM)
        assert exits_without_waiting_out_the_grace(shard)
        shard.kill()
        shard.environment = {"OSTRACA_CLUSTER_TOKEN": "a-token-of-some-other-cluster"}
        shard.start()
        try:
            why = "all servers need the same cluster token"
            eventually(lambda: why in str(client.status().servers[0].problems))
            eventually(lambda: why in failure_of(notes.search, "letter"))
            assert why in failure_of(notes.get, "a")
        finally:
            shard.kill()
            shard.environment = SHARED
            shard.start()


def test_a_client_moves_past_a_frozen_or_stopped_coordinator(start_coordinator):
    first, second = start_coordinator(), start_coordinator()
    addresses = [first.address, second.address]
    with Client(addresses) as connected, Client(addresses) as fresh:
        notes = connected.index("notes")
        assert len(notes.search("letter")) == 1
        with first.frozen():
            assert fresh.list_indexes() == ["notes"]
            assert len(notes.search("letter")) == 1
        second.kill(signal.SIGTERM)
        assert len(notes.search("letter")) == 1
        assert fresh.list_indexes() == ["notes"]
        first.kill()
        with pytest.raises(Unavailable) as failure:
            notes.search("letter")
    assert all(address in str(failure.value) for address in addresses)


def test_only_slow_searches_are_logged(shard, start_coordinator, capfd):
    coordinator = start_coordinator(OSTRACA_SLOW_QUERY_MS="700")
    query = 'letter "\n\x1b[31m' + "long " * 100
    with Client(coordinator.address) as client:
        client.index("notes").search("quick")
    with rpc.dialer(Credentials(), grpc)(coordinator.address) as channel:
        with shard.frozen():
            request = pb.SearchRequest(index="notes", query=query)
            answer = rpc.bind(channel, METHODS["Search"]).future(request)
            time.sleep(1)
        assert answer.result().hits
    coordinator.kill(signal.SIGTERM)
    lines = map(json.loads, capfd.readouterr().err.splitlines())
    slow = [line for line in lines if line["logger"] == "ostraca.slow"]
    assert all(line["ms"]["total"] >= 700 for line in slow)
    assert (slow[-1]["index"], slow[-1]["outcome"]) == ("notes", "ok")
    assert slow[-1]["queries"] == [query[:200]]
    assert slow[-1]["ms"].keys() >= {"queue", "gather", "rank", "merge", "total"}


def test_an_absent_default_server_suggests_starting_one(monkeypatch):
    def failure():
        with Client(address) as client, pytest.raises(Unavailable, match="refused") as raised:
            client.list_indexes()
        return str(raised.value)

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "ostraca up" not in failure()
        monkeypatch.setattr(_remote, "DEFAULT_ADDRESS", address)
        assert "`ostraca up`" in failure()
