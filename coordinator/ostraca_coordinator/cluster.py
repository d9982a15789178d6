"""The cluster map as one coordinator has it: learning it, changing it, and spreading it."""

import asyncio
import contextlib
import math
import time
import uuid
from collections.abc import Callable, Sequence

from ostraca_coordinator import cluster_map
from ostraca_coordinator.acknowledged import Acknowledged
from ostraca_coordinator.map_store import MapStore
from ostraca_coordinator.route import Route
from ostraca_coordinator.sightings import Sightings
from ostraca_core.errors import DeadlineExceeded, OstracaError, Unavailable, error_from_wire
from ostraca_core.link import Link, Links
from ostraca_protos import cluster_pb2 as pb

_SYNC_SECONDS = 2.0

type Answers = dict[str, pb.Synced | OstracaError]  # By address.


def soon(deadline: float) -> float:
    """A deadline for a survey, which a frozen server must not drag out."""
    now = time.monotonic()
    return now + min(_SYNC_SECONDS, (deadline - now) / 2)


class Cluster:
    def __init__(
        self,
        store: MapStore,
        addresses: Sequence[str],
        connect: Callable[[str], Link],
        rebuild_seconds: float,
    ) -> None:
        self.store, self.links = store, Links(connect)
        self.given = list(dict.fromkeys(addresses))
        self.sightings = Sightings(time.monotonic(), rebuild_seconds)
        self.acknowledged = Acknowledged(store.folder)
        self.confirmed = -math.inf  # When the store last had no newer map.
        self.store_problem: str | None = None
        self.news = asyncio.Event()  # Set when there may be something to steer.
        self._changing, self._joining = asyncio.Lock(), asyncio.Lock()
        self._is_ready = False
        self._found: dict[str, tuple[str, str]] = {}  # Addresses and zones that are not stored.
        self._use(pb.ClusterMap())

    async def close(self) -> None:
        await self.links.close()
        if self.acknowledged.has_changed:
            self.acknowledged.save(self.acknowledged.take_changes(self.map))
        await self.store.close()

    async def ready(self, deadline: float) -> None:
        """Ask the servers before trusting the stored map: they may have moved, or know more."""
        if not self._is_ready:
            await self.survey(deadline)

    def route(self, name: str) -> Route:
        if name not in self._routes:
            if not (index := cluster_map.find_index(self.map, name)):
                raise cluster_map.no_such_index(name)
            self._routes[name] = Route(index, self.map.version)
        return self._routes[name]

    def watched(self) -> list[str]:
        """Every address at which a server of the cluster is, or is awaited."""
        retired = {each.id for each in self.map.servers if each.state == each.RETIRED}
        serving = [at for id, at in self.addresses.items() if id not in retired]
        left = {self.addresses[id] for id in retired} - set(serving)
        return list(dict.fromkeys([*(at for at in self.given if at not in left), *serving]))

    async def refresh(self) -> pb.ClusterMap:
        """Read the store, and take its map if that is newer."""
        asked = time.monotonic()
        try:
            stored = await self.store.read()
            if self.map.cluster and stored.cluster not in ("", self.map.cluster):
                raise Unavailable("the stored map is another cluster's than the shard servers'")
        except Unavailable as error:
            self.store_problem = str(error)
            raise
        self._learn(stored)
        self.store_problem = None
        if stored.cluster:
            self.confirmed = max(asked, self.confirmed)
        return stored

    async def catch_up(self, deadline: float) -> None:
        """Learn what other coordinators have only just changed: from the store, or the servers."""
        if self.store.shared and not self.store_problem:
            with contextlib.suppress(Unavailable):
                await self.refresh()
        if self.store.shared and self.store_problem:
            await self.survey(deadline)

    async def change(self, edit: Callable[[pb.ClusterMap], None]) -> bool:
        """Storing the edited map is the one step that makes a change happen. Returns if any did."""
        async with self._changing:
            while True:
                stored, old = await self.refresh(), self.map
                new = pb.ClusterMap()
                new.CopyFrom(old)
                new.version += 1
                edit(new)
                new.version -= 1
                changed, store_is_behind = new != old, stored.version < old.version
                if not (changed or store_is_behind):
                    return False
                self._check_map_is_newest(store_is_behind)
                if changed:
                    new.version, new.shared = old.version + 1, self.store.shared
                    cluster_map.forget_finished_drops(new, self.sightings.stored_versions())
                if await self.store.swap(stored.version, new):
                    self._learn(new)
                    return changed

    async def survey(self, deadline: float, count: bool = False) -> Answers:
        """Sync with every address, and learn from them who is where and any newer map."""
        if not self.map.cluster:
            with contextlib.suppress(Unavailable):
                await self.refresh()
        answers: Answers = {}
        # Answers that come before there is a map go unrecorded, even if another survey finds one.
        until, had_map = soon(deadline), bool(self.map.cluster)
        while fresh := [each for each in self.watched() if each not in answers]:
            replies = await asyncio.gather(
                *(self._sync_unless_silent(at, until, count) for at in fresh)
            )
            answers |= zip(fresh, replies, strict=True)
        if not had_map:
            async with self._joining:
                if not self.map.cluster:
                    await self._found_or_rejoin(answers)
            return await self.survey(deadline, count)
        self._is_ready |= any(isinstance(each, pb.Synced) for each in answers.values())
        await self.note_servers()
        return answers

    async def sync(
        self, address: str, deadline: float, wait: bool = True, count: bool = False
    ) -> pb.Synced | OstracaError:
        """Ask a server who it is, give it the map if it may lack it, and take any newer one."""
        asked, sightings = time.monotonic(), self.sightings
        call = pb.Call(
            timeout_seconds=deadline - asked,
            map_version=self.map.version,
            sync=pb.Sync(count=count, wait=wait),
        )
        for index, shard in self._moving:
            sequence = self.acknowledged.reach.get(index, {}).get(shard, 0)
            call.sync.moving.add(index=index, shard=shard, sequence=sequence)
        here = [sightings.latest.get(id) for id, at in self.addresses.items() if at == address]
        if any(each is None or each.map_version < self.map.version for each in here):
            call.sync.map.CopyFrom(self.map)
        reply = await self.links.ask(address, call)
        if reply.HasField("error"):
            error = error_from_wire(reply.error.code, reply.error.message)
            return error if isinstance(error, DeadlineExceeded) else Unavailable(str(error))
        synced = reply.synced
        if self.map.cluster:
            if synced.cluster not in ("", self.map.cluster):
                return Unavailable("its data folder belongs to another cluster")
            self._learn(synced.map)
            sightings.confirmed[synced.server] = max(
                asked, sightings.confirmed.get(synced.server, asked)
            )
            self._locate(address, synced)
            sightings.answered(address, synced, asked)
        return synced

    async def note_servers(self, insist: bool = False) -> None:
        """Store where the servers are. A full disk, or etcd being down, must not stop searches."""
        stored = {server.id: (server.address, server.zone) for server in self.map.servers}
        if moved := {id: place for id, place in self._found.items() if stored.get(id) != place}:

            def note(new: pb.ClusterMap) -> None:
                for id, (address, zone) in moved.items():
                    cluster_map.note_server(new, id, address, zone)

            with contextlib.suppress(*() if insist else [Unavailable]):
                if insist or self.store_problem is None:
                    await self.change(note)
                    self._found = dict(self._found.items() - moved.items())

    def _locate(self, address: str, synced: pb.Synced) -> None:
        """Use a server where it answered at once, whether or not the map can be changed."""
        id = synced.server
        if id not in self.addresses and address not in self.watched():
            return
        known = self.addresses.get(id, address)
        # One server may be listed under two names; it keeps its own while that answers.
        if known != address and self.sightings.is_at(id, known):
            return
        if not any(
            (each.id, each.address, each.zone) == (id, address, synced.zone)
            for each in self.map.servers
        ):
            self._found[id] = address, synced.zone
            self.news.set()
        else:
            self._found.pop(id, None)
        self._resolve_addresses()

    async def _sync_unless_silent(
        self, address: str, deadline: float, count: bool
    ) -> pb.Synced | OstracaError:
        if address in self.sightings.silent:
            return DeadlineExceeded("it did not answer in time")
        return await self.sync(address, deadline, count=count)

    def _check_map_is_newest(self, store_is_behind: bool) -> None:
        """A file may be an old copy, and etcd may have been emptied.

        With copies, failing over cannot wait for every server unless the store is known to be.
        """
        has_copies = any(cluster_map.replicas_of(index) > 1 for index in self.map.indexes)
        unheard = [
            at for at in self.watched() if at in self.given and at not in self.sightings.occupants
        ]
        if unheard and (store_is_behind or not (self.store.shared or has_copies)):
            raise Unavailable(
                f"nothing was changed: the shard server {unheard[0]} has not answered "
                "since the coordinator started, and may hold a newer cluster map"
            )

    async def _found_or_rejoin(self, answers: Answers) -> None:
        """With no map of our own, any server might hold the newest, so all must answer."""
        heard = [each for each in answers.values() if isinstance(each, pb.Synced)]
        if len({each.cluster for each in heard} - {""}) > 1:
            raise Unavailable("the shard servers' data folders belong to different clusters")
        newest = max((each.map for each in heard), key=lambda each: each.version, default=None)
        # While etcd is away nothing can be stored, and leases keep an old map from doing harm.
        if self.store_problem and newest and newest.version:
            self._learn(newest)
            return
        for address, synced in answers.items():
            if isinstance(synced, OstracaError):
                raise Unavailable(
                    f"the coordinator is waiting for the shard server {address}: {synced}"
                )
        if not newest:
            raise Unavailable(self.store_problem or "etcd holds no cluster yet: give --shard ADDR")
        if not newest.version:
            newest = pb.ClusterMap(cluster=uuid.uuid4().hex, version=1, shared=self.store.shared)
        await self.store.swap(0, newest)
        await self.refresh()

    def _learn(self, other: pb.ClusterMap) -> None:
        if other.version > self.map.version:
            self._use(other)

    def _use(self, new: pb.ClusterMap) -> None:
        self.map = new
        self._routes: dict[str, Route] = {}
        self._moving = [
            (index.id, shard.id)
            for index in new.indexes
            for shard in index.shards
            if shard.joining or shard.sealed
        ]
        self._resolve_addresses()
        self.news.set()

    def _resolve_addresses(self) -> None:
        self.addresses = {
            server.id: self._found.get(server.id, [server.address])[0]
            for server in self.map.servers
        }
