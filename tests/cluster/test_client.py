"""The clients, over real gRPC."""

import asyncio
import contextlib
import inspect
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import ostraca
from etcd import Etcd
from hand_driven import FIELDS, documents, stored
from ostraca import (
    AlreadyExists,
    AsyncClient,
    AsyncIndex,
    BulkError,
    Client,
    DeadlineExceeded,
    Index,
    InvalidRequest,
    NotFound,
    Unavailable,
)
from ostraca_protos.ostraca_pb2 import SearchRequest, SearchResponse
from processes import Cluster, Server, eventually
from reference import pairs

PUBLIC = """
    AlreadyExists Analyzer AsyncClient AsyncIndex BM25 BulkError Client ClusterStatus CopyStatus
    Date DeadlineExceeded Explanation Failure Hit Index IndexStats IndexStatus InvalidRequest
    Keyword Not NotFound Number OstracaError Overloaded Posting Range Results ServerStatus
    ShardStats ShardStatus Snippet TermFrequency TermInfo TermScore Text Unauthenticated Unavailable
"""
METHODS = {
    (Client, AsyncClient): (
        "close create_index drain drop_index index join list_indexes local rebalance rename_index "
        "status"
    ),
    (Index, AsyncIndex): "add count delete get scan search search_many stats term terms",
}


@pytest.fixture
def nobody():
    """An address that refuses connections, and that nothing else can take meanwhile."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def public(namespace):
    return sorted(name for name in dir(namespace) if not name.startswith("_"))


def test_the_public_names():
    assert sorted(ostraca.__all__) == public(ostraca) == PUBLIC.split()
    for kinds, names in METHODS.items():
        assert [public(kind) for kind in kinds] == [names.split()] * 2
        for name in names.split():
            one, other = (inspect.signature(getattr(kind, name)).parameters for kind in kinds)
            assert list(one) == list(other)


async def tour(client):
    async def done(value):
        if inspect.isasyncgen(value):
            return [item async for item in value]
        if inspect.isgenerator(value):
            return list(value)
        return await value if inspect.isawaitable(value) else value

    index = await done(client.create_index("tour", fields=FIELDS))
    seen = [
        await done(index.add(documents(range(50)))),
        await done(index.add({"id": 3, "rank": 77}, merge=True)),
        await done(index.get(3)),
        await done(index.delete("12")),
        await done(index.delete(where={"rank": 2})),
        await done(index.count("w1", where={"rank": []})),
        pairs(await done(index.search("w1 w2"))),
        list(map(pairs, await done(index.search_many(["w3", "w4"], limit=3)))),
        sorted(hit.id for hit in await done(index.scan("w5"))),
        await done(index.term("w6")),
        await done(index.terms("w1")),
        (await done(index.stats())).documents,
        await done(client.rename_index("tour", "toured")),
        await done(client.list_indexes()),
        await done(client.status()),
    ]
    await done(client.drop_index("toured"))
    with pytest.raises(NotFound):
        await done(index.count())
    await done(client.close())
    with pytest.raises(InvalidRequest, match="this client is closed"):
        await done(index.count())
    return seen


def test_both_clients_give_the_same_results(cluster):
    blocking, awaited = (asyncio.run(tour(kind(cluster.address))) for kind in (Client, AsyncClient))
    assert blocking == awaited
    assert (blocking[0], blocking[2]["rank"], blocking[3], blocking[5]) == (50, 77, 1, 0)


def test_making_a_client_does_no_io(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(0.2)
        with Client(f"127.0.0.1:{listener.getsockname()[1]}") as client:
            client.index("docs")
            with pytest.raises(TimeoutError):
                listener.accept()
    with Client.local(tmp_path / "data") as client:
        client.index("docs")
    assert not (tmp_path / "data").exists()


def test_threads_share_a_client_and_each_reads_its_own_writes(client):
    index = client.create_index("docs")

    def work(thread):
        for number in range(15):
            index.add({"id": f"{thread}-{number}", "text": f"thread{thread}"})
            assert index.count(f"thread{thread}") == number + 1

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert index.count() == 120


def test_a_100_mb_add_reads_no_further_ahead_than_a_few_batches_and_5_mb_of_hits_arrive(client):
    index, filler = client.create_index("docs", fields={"title": FIELDS["title"]}), "x" * 100_000
    ahead = []

    def read():
        for number in range(1000):
            if number % 50 == 0:
                ahead.append(number - index.count())
            yield {"id": number, "title": "large", "filler": filler}

    assert index.add(read()) == index.count() == 1000
    assert max(ahead) * len(filler) < 16e6
    assert [hit.doc["filler"] for hit in index.search("large", limit=60)] == [filler] * 60


def test_the_last_duplicate_wins_within_and_across_batches(monkeypatch, client):
    monkeypatch.setattr("ostraca._upload._BATCH_DOCUMENTS", 7)
    index = client.create_index("docs")
    assert index.add({"id": number % 5, "n": number} for number in range(200)) == 200
    assert sorted(doc["n"] for doc in stored(index).values()) == list(range(195, 200))


@pytest.mark.parametrize("bad", [{"id": "b", "rank": "many"}, {"id": "b", "rank": {1, 2j}}])
def test_a_bad_document_is_named_and_the_others_are_stored(client, bad):
    index = client.create_index("docs", fields=FIELDS)
    with pytest.raises(BulkError, match=r"position 1 \(id 'b'\)") as raised:
        index.add([{"id": "a"}, bad, {"id": "c"}])
    assert (raised.value.added, len(raised.value.failures)) == (2, 1)
    assert sorted(stored(index)) == ["a", "c"]


def test_no_grpc_type_escapes(cluster, client, nobody):
    client.create_index("docs")
    with pytest.raises(AlreadyExists):
        client.create_index("docs")
    with socket.create_server(("127.0.0.1", 0)) as mute:
        for address in (nobody, cluster.shards[0].address, f"127.0.0.1:{mute.getsockname()[1]}"):
            with Client(address, timeout=0.3) as lost:
                index = lost.index("docs")
                for call in (index.count, index.stats, lambda index=index: index.add({"id": 1})):
                    with pytest.raises((DeadlineExceeded, Unavailable), match=address) as raised:
                        call()
                    assert not isinstance(raised.value.__cause__, grpc.RpcError)


def test_a_list_of_coordinators_is_tried_in_turn(cluster, client, nobody):
    client.create_index("docs")
    for call, answer in ((Index.count, 0), (lambda index: index.add({"id": 1}), 1)):
        with Client([nobody, cluster.address]) as either:
            assert call(either.index("docs")) == answer


def test_calls_move_on_from_a_coordinator_that_is_frozen_or_killed(tmp_path):
    with Etcd(tmp_path / "etcd") as etcd, contextlib.ExitStack() as stack:
        flag = f"--etcd={etcd.addresses[0]}"
        cluster, second = Cluster(tmp_path, 1, flag), Server("coordinator", None, flag)
        first, first.folder = cluster.coordinator, None
        stack.enter_context(cluster)
        stack.callback(second.kill)
        second.start()
        either = stack.enter_context(Client([first.address, second.address]))
        eventually(lambda: either.status().health == "healthy", errors=Unavailable)
        index = either.create_index("docs")
        index.add(documents(range(10)))
        # Each time, the coordinator that fails is the one that the client last turned to.
        with first.frozen():
            assert index.count() == 10
        with second.frozen():
            assert index.delete(range(3)) == 3
        with first.stopped():
            assert index.add({"id": "new"}) == 1
        second.kill()
        assert index.count() == 8


def test_a_plain_unary_search_needs_only_grpc(cluster, client):
    index = client.create_index("docs")
    index.add(documents(range(30)))
    service = SearchRequest.DESCRIPTOR.file.services_by_name["Ostraca"].full_name
    with grpc.insecure_channel(cluster.address, [("grpc.enable_http_proxy", 0)]) as channel:
        search = channel.unary_unary(
            f"/{service}/Search", SearchRequest.SerializeToString, SearchResponse.FromString
        )
        hits = search(SearchRequest(index="docs", query="w1 w2"), timeout=30).hits
        assert pairs(hits) == pairs(index.search("w1 w2"))
        assert json.loads(hits[0].doc_json) == index.get(hits[0].id)
        with pytest.raises(grpc.RpcError) as raised:
            search(SearchRequest(index="absent"), timeout=30)
        assert raised.value.code() == grpc.StatusCode.NOT_FOUND
