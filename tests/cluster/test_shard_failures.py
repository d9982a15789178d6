"""A shard server that is down, frozen or emptied is named, and never just left out."""

import contextlib
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hand_driven import FIELDS, documents, everything, send, stored
from live_traffic import holders, settled
from ostraca import Client, DeadlineExceeded, InvalidRequest, NotFound, Unavailable
from ostraca_protos.ostraca_pb2 import DeleteRequest
from processes import Cluster, eventually
from reference import Reference, pairs

DOCS = documents(range(90))
QUERY = "w0 w4 w9"
OUTAGE = (Unavailable, DeadlineExceeded)


@pytest.fixture(scope="module")
def breakable(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("breakable"), 3) as cluster:
        yield cluster


@pytest.fixture
def index(breakable):
    with Client(breakable.address) as client:
        index = eventually(lambda: client.create_index("docs", fields=FIELDS), errors=OUTAGE)
        index.add(DOCS)
        yield index
        for name in client.list_indexes():
            client.drop_index(name)


@contextlib.contextmanager
def emptied(server):
    kept = server.folder.with_name("kept")
    with server.stopped():
        server.folder.rename(kept)
    try:
        yield
    finally:
        with server.stopped():
            shutil.rmtree(server.folder)
            kept.rename(server.folder)


FAILURES = {"down": lambda server: server.stopped(), "frozen": lambda server: server.frozen()}
FAILURES["emptied"] = emptied


def expected(docs):
    reference = Reference(FIELDS)
    reference.add(docs)
    return reference.search(QUERY, limit=100)


def layout(client):
    return client.status().indexes[0].layout


def put_back(server, folder):
    with server.stopped():
        shutil.rmtree(server.folder)
        shutil.copytree(folder, server.folder)


def test_an_old_copy_of_the_only_folder_is_refused_until_the_loss_is_accepted(tmp_path):
    with Cluster(tmp_path, 1) as cluster, Client(cluster.address) as client:
        (server,), coordinator = cluster.shards, cluster.coordinator
        index = client.create_index("docs", fields=FIELDS)
        index.add(DOCS[:50])
        index.search(QUERY)  # The coordinator now remembers the very version that comes back.
        with server.frozen():
            shutil.copytree(server.folder, tmp_path / "old")
        index.add(DOCS[50:])
        with server.frozen():
            shutil.copytree(server.folder, tmp_path / "new")

        def is_refused():
            eventually(lambda: client.status().servers[0].up, errors=OUTAGE)
            for call in (lambda: index.search(QUERY), lambda: index.get("70"), index.count):
                with pytest.raises(Unavailable, match=r"shard 0 .* is an old copy"):
                    call()
            with pytest.raises(Unavailable, match="is an old copy"):
                send(client, "Delete", DeleteRequest(index="docs", ids=["1"]))
            status = client.status()
            return status.health == "unavailable" and "lacks" in status.servers[0].problems[0]

        put_back(server, tmp_path / "old")
        assert is_refused()
        coordinator.kill(signal.SIGTERM)
        coordinator.start()
        assert is_refused()
        put_back(server, tmp_path / "new")
        assert eventually(index.count, errors=OUTAGE) == len(DOCS)

        put_back(server, tmp_path / "old")
        with coordinator.stopped():
            (coordinator.folder / "acknowledged").unlink()
        assert eventually(index.count, errors=OUTAGE) == 50


@pytest.mark.parametrize("change", ["split", "move"])
def test_an_old_copy_is_not_handed_on_so_the_newer_can_still_be_put_back(tmp_path, change):
    with Cluster(tmp_path, 2) as cluster, Client(cluster.address) as client:
        index = client.create_index("docs", fields=FIELDS, shards=1)
        (server,) = [each for each in cluster.shards if each.address in holders(layout(client)[0])]
        for name, docs in (("old", DOCS[:50]), ("new", DOCS[50:])):
            index.add(docs)
            with server.frozen():
                shutil.copytree(server.folder, tmp_path / name)
        put_back(server, tmp_path / "old")
        eventually(lambda: all(each.up for each in client.status().servers))
        if change == "split":
            client.rebalance("docs", shards=2)
        else:
            client.drain(server.address)
        time.sleep(2)  # Many times what either takes.
        assert [holders(shard) for shard in layout(client)] == [[server.address]]
        with pytest.raises(Unavailable, match="is an old copy"):
            index.count()

        put_back(server, tmp_path / "new")
        assert settled(client).shards == (2 if change == "split" else 1)
        assert pairs(index.search(QUERY, limit=100)) == expected(DOCS)


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_server_is_named_or_flagged_and_used_when_it_returns(breakable, index, failure):
    server = breakable.shards[1]
    (shard,) = [each.shard for each in index.stats().shards if each.server == server.address]
    postings = [each for doc in DOCS for each in index.term(doc["title"]).postings]
    lost = {each.id for each in postings if each.shard == shard}
    assert pairs(index.search(QUERY, limit=100)) == expected(DOCS)  # Now remembered.

    with FAILURES[failure](server), Client(breakable.address, timeout=2) as client:
        hurried = client.index("docs")
        calls = [
            lambda: hurried.search(QUERY),
            lambda: hurried.count(),
            lambda: hurried.get(min(lost)),
            lambda: hurried.add(DOCS),
            lambda: hurried.delete(where={"rank": 99}),
            lambda: list(hurried.scan()),
            lambda: list(hurried.terms()),
            lambda: hurried.term("w0"),
            lambda: hurried.stats(),
        ]
        with ThreadPoolExecutor(len(calls)) as pool:
            # The client's own deadline names only the coordinator, so these all came before it.
            for error in [each.exception() for each in list(map(pool.submit, calls))]:
                assert isinstance(error, OUTAGE)
                assert f"shard {shard} of the index 'docs'" in str(error)
                assert server.address in str(error)
        partial = hurried.search(QUERY, limit=100, allow_partial=True)
        assert list(partial.failed_shards) == [shard]
        cursor = hurried.search(QUERY, limit=1, allow_partial=True).cursor
        assert pairs(partial) == expected([doc for doc in DOCS if doc["id"] not in lost])
        assert client.status().indexes[0].failed_shards == [shard]

    eventually(lambda: not index.search(QUERY, allow_partial=True).failed_shards, seconds=5)
    assert index.search(QUERY, after=cursor, allow_partial=True).failed_shards == [shard]
    with pytest.raises(InvalidRequest, match="partial page"):
        index.search(QUERY, after=cursor)
    assert pairs(index.search(QUERY, limit=100)) == expected(DOCS)


def test_a_scan_whose_server_restarts_fails_instead_of_ending_early(breakable, index):
    next(scan := index.scan())
    with breakable.shards[0].stopped(), breakable.shards[2].stopped():
        pass
    with pytest.raises(Unavailable, match="the shard server"):
        list(scan)


def test_with_a_server_down_create_does_nothing_and_rename_and_drop_do_all(breakable, index):
    server, docs = breakable.shards[2], stored(index)
    with Client(breakable.address) as client:
        client.create_index("doomed").add(DOCS)
        with server.stopped():
            with pytest.raises(Unavailable, match=f"no index was created.*{server.address}"):
                client.create_index("new")
            client.rename_index("docs", "renamed")
            client.drop_index("doomed")
            assert client.list_indexes() == ["renamed"]
        assert eventually(lambda: everything(client), errors=OUTAGE) == {"renamed": docs}
        with pytest.raises(NotFound):
            index.count()
        eventually(lambda: len(list(server.folder.glob("indexes/*"))) == 1)
        assert client.create_index("doomed").count() == 0


def test_a_server_killed_halfway_through_a_create_finishes_it_on_return(breakable, index):
    server = breakable.shards[0]
    before = set(server.folder.glob("indexes/*/*"))
    with Client(breakable.address) as client, ThreadPoolExecutor(1) as pool:
        creating = pool.submit(client.create_index, "wide", shards=300)
        while set(server.folder.glob("indexes/*/*")) <= before and not creating.done():
            pass
        with server.stopped():
            wide = creating.result()
        assert eventually(lambda: wide.add(DOCS), errors=OUTAGE) == len(DOCS)
        assert stored(wide) == stored(index)


def test_replacing_an_index_under_searches_fails_none(breakable, index):
    stop = threading.Event()

    def search(options):
        totals = []
        while not stop.is_set():
            results = index.search("", count=True, **options)
            assert not results.failed_shards
            totals.append(results.total)
        return totals

    with Client(breakable.address) as client, ThreadPoolExecutor(3) as pool:
        searching = list(
            map(
                pool.submit,
                [search] * 3,
                [{}, {"limit": 500}, {"allow_partial": True}],
                strict=True,
            )
        )
        try:
            for size in range(100, 180, 10):
                client.create_index("next", fields=FIELDS).add(documents(range(size)))
                client.rename_index("next", "docs", replace=True)
                assert index.count() == size
        finally:
            stop.set()
        for each in searching:
            totals = each.result()
            assert totals == sorted(totals)
            assert set(totals) <= set(range(90, 180, 10))
