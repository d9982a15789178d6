"""The cluster map and the election, on a real etcd."""

import asyncio
import contextlib
import functools
import os
import uuid

import grpc
import pytest
import trustme
from aetcd import rpc

from etcd import Etcd
from ostraca_coordinator import etcd_calls, map_etcd
from ostraca_coordinator.map_etcd import EtcdStore
from ostraca_core import files
from ostraca_core.errors import Damaged, Unavailable
from ostraca_core.security import Credentials
from ostraca_protos.cluster_pb2 import ClusterMap

TOKEN = "the-cluster-token-of-this-test"
QUICK = ["--heartbeat-interval=30", "--election-timeout=300", "--bcrypt-cost=4"]


def on_a_loop(test):
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


@contextlib.asynccontextmanager
async def connect(addresses, **credentials):
    store = EtcdStore(addresses, Credentials(**credentials))
    try:
        yield store
    finally:
        await store.close()


async def until(check):
    async with asyncio.timeout(20):
        while True:
            with contextlib.suppress(Unavailable):
                if result := await check():
                    return result
            await asyncio.sleep(0.05)


@pytest.fixture(scope="module")
def trio(tmp_path_factory):
    with Etcd(tmp_path_factory.mktemp("etcd"), 3, flags=QUICK) as running:
        yield running


@pytest.fixture
def etcd(trio):
    trio.start()
    everything = rpc.DeleteRangeRequest(key=b"\0", range_end=b"\0")
    trio.leader().call(rpc.KVStub, "DeleteRange", everything)
    return trio


@pytest.fixture
def sent(monkeypatch):
    """Every attempt from now on, as (address, method, request)."""
    attempts, send = [], etcd_calls._send

    def record(member, method, request, *session):
        attempts.append((member.address, method, request))
        return send(member, method, request, *session)

    monkeypatch.setattr(etcd_calls, "_send", record)
    return attempts


def put(etcd, key, value):
    return etcd.leader().call(rpc.KVStub, "Put", rpc.PutRequest(key=key, value=value))


@on_a_loop
async def test_a_swap_needs_the_version_and_an_unchanged_map_is_the_same_object(etcd):
    async with connect(etcd.addresses) as one, connect(etcd.addresses[::-1]) as other:
        assert await one.read() is await one.read()
        assert await one.read() == ClusterMap()
        assert not await one.swap(3, ClusterMap(version=4))
        assert await one.swap(0, ClusterMap(version=7, cluster="a"))
        assert not await other.swap(0, ClusterMap(version=1))
        assert not await other.swap(1, ClusterMap(version=2))
        seen = await other.read()
        assert seen == ClusterMap(version=7, cluster="a")
        assert await other.read() is seen
        assert await one.swap(7, ClusterMap(version=8))
        assert (await other.read()).version == 8


@on_a_loop
async def test_racing_swaps_each_land_once(etcd):
    async def append(address):
        async with connect([address]) as store:
            for n in range(10):
                while True:
                    old = await store.read()
                    new = ClusterMap(version=old.version + 1, servers=old.servers)
                    new.servers.add(id=f"{address}/{n}")
                    if await store.swap(old.version, new):
                        break

    await asyncio.gather(*map(append, etcd.addresses))
    async with connect(etcd.addresses) as store:
        ids = sorted(server.id for server in (await store.read()).servers)
    assert ids == sorted(f"{address}/{n}" for address in etcd.addresses for n in range(10))


@pytest.mark.parametrize("overtaken", [False, True])
@on_a_loop
async def test_a_swap_whose_answer_is_lost_is_never_called_refused(etcd, monkeypatch, overtaken):
    async with connect(etcd.addresses) as store, connect(etcd.addresses) as other:

        async def lose_the_answer(*arguments):
            monkeypatch.undo()
            await etcd_calls._send(*arguments)
            if overtaken:
                assert await other.swap(1, ClusterMap(version=2))
            nothing = grpc.aio.Metadata()
            raise grpc.aio.AioRpcError(grpc.StatusCode.DEADLINE_EXCEEDED, nothing, nothing)

        monkeypatch.setattr(etcd_calls, "_send", lose_the_answer)
        if overtaken:
            with pytest.raises(Unavailable, match="may or may not"):
                await store.swap(0, ClusterMap(version=1))
        else:
            assert await store.swap(0, ClusterMap(version=1))


@on_a_loop
async def test_the_largest_cluster_fits_and_a_larger_map_is_refused(etcd):
    servers = [uuid.uuid4().hex for _ in range(50)]
    large = ClusterMap(version=1)
    for n in range(1000):
        index = large.indexes.add(id=uuid.uuid4().hex, name=f"index-{n}")
        for shard in range(16):
            copies = [servers[byte % 50] for byte in os.urandom(2)]
            index.shards.add(id=shard, first_hash=shard << 60, copies=copies)
    async with connect(etcd.addresses) as store:
        assert await store.swap(0, large)
        for size in (1_600_000, 3_000_000):  # etcd has two limits, with an error each.
            with pytest.raises(Unavailable, match=r"etcd .* too large"):
                await store.swap(1, ClusterMap(version=2, cluster=os.urandom(size).hex()))
        assert await store.read() == large


@on_a_loop
async def test_a_newer_or_damaged_value_is_refused(etcd):
    good = map_etcd._encode(ClusterMap(version=1))
    newer = files.seal(files.PREAMBLE.pack(good[:4], files.FORMAT_VERSION + 1))
    for value, why in [(newer, "upgrade"), (good[:-1], "checksum"), (b"hello", "damaged")]:
        put(etcd, map_etcd.VALUE, value)
        async with connect(etcd.addresses) as store:
            with pytest.raises(Damaged, match=f"etcd key /ostraca/map/value .*{why}"):
                await store.read()


@pytest.mark.parametrize("foreign", [None, b"/apps/x", b"/registry/x"])
@on_a_loop
async def test_history_is_trimmed_unless_etcd_is_shared(etcd, monkeypatch, caplog, foreign):
    monkeypatch.setattr(map_etcd, "KEPT_REVISIONS", 3)
    start = put(etcd, foreign or b"/ostraca/x", b"").header.revision
    async with connect([etcd.leader().address]) as store:
        for version in range(10):
            assert await store.swap(version, ClusterMap(version=version + 1))
        await store._trimming
    first = rpc.RangeRequest(key=map_etcd.VERSION, revision=start + 1)
    if foreign:
        assert etcd.leader().call(rpc.KVStub, "Range", first).kvs[0].value == b"1"
        assert caplog.text.count("auto-compaction") == 1
    else:
        with pytest.raises(grpc.RpcError, match="compacted"):
            etcd.leader().call(rpc.KVStub, "Range", first)


@on_a_loop
async def test_the_job_is_kept_given_up_and_lapses(etcd, sent):
    async with connect(etcd.addresses) as one:
        async with connect(etcd.addresses) as other:
            claims = await asyncio.gather(one.lead(True), other.lead(True))
            assert sorted(claims) == [False, True]
            await one.lead(False)
            await until(lambda: other.lead(True))
            sent.clear()
            for _ in range(50):  # For longer than a lease lasts.
                assert await other.lead(True)
                assert not await one.lead(True)
                await asyncio.sleep(0.05)
            assert len(sent) < 75
            assert not await one.lead(False)
        assert await one.lead(True), "closing gives the job up at once"
        async with connect(etcd.addresses) as third:
            await until(lambda: third.lead(True))
            assert not await one.lead(True)


@on_a_loop
async def test_a_frozen_member_is_tried_once(etcd, sent):
    leader = etcd.leader()
    follower = next(member for member in etcd.members if member is not leader)
    async with connect([follower.address, leader.address]) as store:
        assert await store.swap(0, ClusterMap(version=1))
        sent.clear()
        with follower.frozen():
            for version in range(1, 4):
                assert await store.swap(version, ClusterMap(version=version + 1))
                assert (await store.read()).version == version + 1
    assert [address for address, *_ in sent].count(follower.address) == 1


@on_a_loop
async def test_losing_the_leader_then_the_majority_then_all(etcd):
    leader = etcd.leader()
    others = [member for member in etcd.members if member is not leader]
    async with connect([member.address for member in (leader, *others)]) as store:
        assert await store.lead(True)
        assert await store.swap(0, ClusterMap(version=1))
        leader.kill()
        assert await store.swap(1, ClusterMap(version=2))
        await until(lambda: store.lead(True))
        others[0].kill()
        with pytest.raises(Unavailable, match=f"etcd at {others[1].address}"):
            await store.read()
        etcd.kill()
        for call in (store.read(), store.swap(2, ClusterMap(version=3)), store.lead(True)):
            with pytest.raises(Unavailable, match=f"etcd at {leader.address} cannot be reached"):
                await call
        etcd.start()
        assert (await until(store.read)).version == 2
        await until(lambda: store.lead(True))


@on_a_loop
async def test_mutual_tls_and_logging_in(tmp_path, sent):
    authority = trustme.CA()
    ca, pair = tmp_path / "ca.pem", tmp_path / "pair.pem"
    authority.cert_pem.write_to_path(ca)
    certificate = authority.issue_cert("127.0.0.1", common_name="a-machine")
    certificate.private_key_and_cert_chain_pem.write_to_path(pair)
    tls = {"tls": True, "ca": ca, "cert": pair, "key": pair}
    with Etcd(tmp_path, tls=Credentials(**tls), flags=QUICK) as etcd:
        for lacking in ({}, {"tls": True, "ca": ca}):
            async with connect(etcd.addresses, **lacking) as store:
                with pytest.raises(Unavailable, match=r"etcd at .* cannot be reached"):
                    await store.read()
        async with connect(etcd.addresses, token=TOKEN, **tls) as store:
            assert await store.swap(0, ClusterMap(version=1))
            assert TOKEN not in str(sent)
            etcd.require_login(TOKEN)
            assert await store.swap(1, ClusterMap(version=2))


@on_a_loop
async def test_a_login_is_renewed_and_a_bad_one_is_explained(tmp_path):
    with Etcd(tmp_path, flags=QUICK) as etcd:
        etcd.require_login(TOKEN)
        for token, why in [(None, "no cluster token"), ("another-token", "login failed")]:
            async with connect(etcd.addresses, token=token) as store:
                with pytest.raises(Unavailable, match=f"etcd .*{why}"):
                    await store.read()
        async with connect(etcd.addresses, token=TOKEN) as store:
            assert await store.swap(0, ClusterMap(version=1))
            assert await store.lead(True)
            store._etcd._session = "expired.1"
            assert (await store.read()).version == 1
