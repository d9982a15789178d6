"""The cluster map in etcd, and the election of the coordinator that steers.

    /ostraca/map/value    the map, compressed, with a format version and a checksum
    /ostraca/map/version  its version in decimal, for a swap to compare
    /ostraca/map/stamp    a random name for the swap that stored it
    /ostraca/leader       exists while the lease of the steering coordinator lives

etcd keeps every old value until it is compacted, and can only compact all keys at once, which
would break another program's watches. So history is trimmed here only while etcd is seen to hold
nothing but these keys. A shared etcd, or one whose access rules hide its other keys, needs its
own --auto-compaction-retention.
"""

import asyncio
import contextlib
import logging
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import zstandard
from aetcd import rpc as etcd

from ostraca_coordinator.etcd_calls import EtcdCalls
from ostraca_core import files
from ostraca_core.errors import Damaged, Unavailable
from ostraca_core.security import Credentials
from ostraca_protos.cluster_pb2 import ClusterMap

PREFIX = b"/ostraca/"
VALUE, VERSION, STAMP = (PREFIX + b"map/" + name for name in (b"value", b"version", b"stamp"))
LEADER = PREFIX + b"leader"
KEPT_REVISIONS = 100

_KIND = b"OMAP"
# The least that etcd grants with its default election timeout. It raises this if it must.
_LEASE_SECONDS = 2
_CAMPAIGN_EVERY_SECONDS = 0.4

_log = logging.getLogger("ostraca")


class EtcdStore:
    shared = True
    folder: Path | None = None

    def __init__(self, endpoints: Sequence[str], credentials: Credentials) -> None:
        self._etcd = EtcdCalls(endpoints, credentials)
        self._stamp, self._map = b"", ClusterMap()
        self._election = asyncio.Lock()
        self._lease = 0
        self._leading = False
        self._next_campaign = 0.0
        self._trimmed_at = 0
        self._trimming: asyncio.Task[None] | None = None
        self._warned_of_history = False

    async def read(self) -> ClusterMap:
        known = self._map
        # A stamp, unlike a revision, is not used again after etcd is restored from a backup.
        request = etcd.TxnRequest(
            compare=[_holds(STAMP, self._stamp)], failure=[_get(VALUE), _get(STAMP)]
        )
        reply = await self._etcd.call("Txn", request)
        if reply.succeeded:
            return known
        value, stamp = (_found(each).value for each in reply.responses)
        if stamp != self._stamp or (value and not stamp):
            self._stamp, self._map = stamp, _decode(value) if value or stamp else ClusterMap()
        return self._map

    async def swap(self, expected_version: int, new: ClusterMap) -> bool:
        stamp = uuid.uuid4().hex.encode()
        expected = _holds(VERSION, b"%d" % expected_version) if expected_version else _absent(VALUE)
        values = {VALUE: _encode(new), VERSION: b"%d" % new.version, STAMP: stamp}
        request = etcd.TxnRequest(
            compare=[expected],
            success=[_put(key, value) for key, value in values.items()],
            failure=[_get(STAMP)],
        )
        reply, failed_attempts = await self._etcd.call_counting("Txn", request)
        if reply.succeeded or _found(reply.responses[0]).value == stamp:
            self._trim_soon(reply.header.revision)
            return True
        if failed_attempts:
            # An attempt may have landed, and have been built upon since.
            raise Unavailable("etcd failed during a change, which may or may not have been made")
        return False

    async def lead(self, wanted: bool) -> bool:
        async with self._election:
            if not wanted:
                await self._resign()
            elif (now := time.monotonic()) >= self._next_campaign:
                self._leading = await self._campaign()
                self._next_campaign = now + _CAMPAIGN_EVERY_SECONDS
            return self._leading

    async def close(self) -> None:
        if self._trimming:
            self._trimming.cancel()
        try:
            await self.lead(False)
        finally:
            await self._etcd.close()

    async def _campaign(self) -> bool:
        holders = (await self._etcd.call("Range", etcd.RangeRequest(key=LEADER))).kvs
        if holders and holders[0].lease != self._lease:
            return False
        if holders:
            renewal = etcd.LeaseKeepAliveRequest(ID=self._lease)
            # An expired lease is no error to etcd: it just has no time left.
            return bool((await self._etcd.call("LeaseKeepAlive", renewal)).TTL > 0)
        grant = etcd.LeaseGrantRequest(TTL=_LEASE_SECONDS)
        self._lease = (await self._etcd.call("LeaseGrant", grant)).ID
        claim = etcd.TxnRequest(
            compare=[_absent(LEADER)],
            success=[_put(LEADER, b"", self._lease)],
            failure=[_get(LEADER)],
        )
        reply = await self._etcd.call("Txn", claim)
        return bool(reply.succeeded or _found(reply.responses[0]).lease == self._lease)

    async def _resign(self) -> None:
        lease, self._lease, self._leading, self._next_campaign = self._lease, 0, False, 0.0
        if lease:
            with contextlib.suppress(Unavailable):  # It has expired, or soon will.
                await self._etcd.call("LeaseRevoke", etcd.LeaseRevokeRequest(ID=lease))

    def _trim_soon(self, revision: int) -> None:
        if abs(revision - self._trimmed_at) > KEPT_REVISIONS:
            self._trimmed_at = revision
            self._trimming = asyncio.create_task(self._trim(revision - KEPT_REVISIONS))

    async def _trim(self, revision: int) -> None:
        try:
            alone = await self._holds_only_our_keys()
        except Unavailable:
            alone = False
        if alone:
            with contextlib.suppress(Unavailable):  # Another coordinator may have been first.
                await self._etcd.call("Compact", etcd.CompactionRequest(revision=revision))
        elif not self._warned_of_history:
            self._warned_of_history = True
            _log.warning(
                "etcd may be shared, so its history is left alone: see that it is compacted, "
                "as with --auto-compaction-retention=1h"
            )

    async def _holds_only_our_keys(self) -> bool:
        after_prefix = PREFIX[:-1] + bytes([PREFIX[-1] + 1])
        counts = [
            etcd.RequestOp(request_range=etcd.RangeRequest(key=low, range_end=end, count_only=True))
            for low, end in [(b"\0", PREFIX), (after_prefix, b"\0")]  # A zero byte: no bound.
        ]
        reply = await self._etcd.call("Txn", etcd.TxnRequest(success=counts))
        return not any(each.response_range.count for each in reply.responses)


def _encode(cluster_map: ClusterMap) -> bytes:
    return files.seal(files.preamble(_KIND) + zstandard.compress(cluster_map.SerializeToString()))


def _decode(value: bytes) -> ClusterMap:
    name = f"the etcd key {VALUE.decode()}"
    files.check_preamble(Path(name), value, _KIND)
    if not files.is_sealed(value):
        raise Damaged(f"{name} is damaged: its checksum does not match")
    packed = value[files.PREAMBLE.size : -files.CHECKSUM.size]
    return ClusterMap.FromString(zstandard.decompress(packed))


def _holds(key: bytes, value: bytes) -> Any:
    return etcd.Compare(key=key, target=etcd.Compare.VALUE, value=value)


def _absent(key: bytes) -> Any:
    return etcd.Compare(key=key, target=etcd.Compare.CREATE, create_revision=0)


def _get(key: bytes) -> Any:
    return etcd.RequestOp(request_range=etcd.RangeRequest(key=key))


def _put(key: bytes, value: bytes, lease: int = 0) -> Any:
    return etcd.RequestOp(request_put=etcd.PutRequest(key=key, value=value, lease=lease))


def _found(response: Any) -> Any:
    """The entry that a `_get` found, or an empty one."""
    return next(iter(response.response_range.kvs), etcd.KeyValue())
