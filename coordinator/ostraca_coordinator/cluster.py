"""The cluster map and the shard servers' copies of it: joining, changing it, keeping it spread."""

import asyncio
import contextlib
import math
import time
import uuid
from collections.abc import Callable, Sequence

from ostraca_coordinator import cluster_map
from ostraca_coordinator.map_file import MapFile
from ostraca_coordinator.route import Route
from ostraca_core.errors import DeadlineExceeded, OstracaError, Unavailable
from ostraca_core.link import Link
from ostraca_protos import cluster_pb2 as pb

_WATCH_SECONDS = 0.5
_SYNC_SECONDS = 2.0

Answers = dict[str, pb.Synced | OstracaError]  # By address.


def soon(deadline: float) -> float:
    """A deadline for a survey, which a frozen server must not drag out."""
    now = time.monotonic()
    return now + min(_SYNC_SECONDS, (deadline - now) / 2)


class Cluster:
    def __init__(
        self, store: MapFile, addresses: Sequence[str], connect: Callable[[str], Link]
    ) -> None:
        self._store = store
        self.given = list(dict.fromkeys(addresses))
        self._connect = connect
        self._links: dict[str, Link] = {}
        self._routes: dict[str, Route] = {}
        self._changing = asyncio.Lock()
        self._joining = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None
        self._map_versions: dict[str, int] = {}  # The newest that each server has confirmed.
        # The stored map may be an old copy, and any of these may hold a newer one.
        self._unheard = set(self.given)
        self._found_at: dict[str, str] = {}  # Where each server last answered, stored or not.
        self.silent: set[str] = set()  # Addresses that let the last sync time out.
        self._use(store.current)

    def start(self) -> None:
        self._watching = asyncio.create_task(self._watch())

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
        await asyncio.gather(*(link.close() for link in self._links.values()))
        self._store.close()

    async def ready(self, deadline: float) -> None:
        """Ask the servers before trusting the stored map: they may have moved, or know more."""
        if len(self._unheard) == len(self.given):
            await self.survey(deadline)

    def route(self, name: str) -> Route:
        if name not in self._routes:
            if not (index := cluster_map.find_index(self.map, name)):
                raise cluster_map.no_such_index(name)
            self._routes[name] = Route(index)
        return self._routes[name]

    def link(self, address: str) -> Link:
        if address not in self._links:
            self._links[address] = self._connect(address)
        return self._links[address]

    async def change(self, edit: Callable[[pb.ClusterMap], None]) -> None:
        """Storing the edited map is the one step that makes a change happen."""
        if self._unheard:
            await self.survey(math.inf)
        if self._unheard:
            raise Unavailable(
                f"nothing was changed: the shard server {min(self._unheard)} has not answered "
                "since the coordinator started, and may hold a newer cluster map"
            )
        async with self._changing:
            while True:
                new = pb.ClusterMap()
                new.CopyFrom(self.map)
                new.version += 1
                edit(new)
                cluster_map.forget_finished_drops(new, self._map_versions)
                if await self._swap(new):
                    return

    async def survey(self, deadline: float, count: bool = False) -> Answers:
        """Sync with every address, and learn from them who is where and any newer map."""
        answers = await self._sync_all(self.given, deadline, count)
        found = {each.server for each in answers.values() if isinstance(each, pb.Synced)}
        elsewhere = {at for id, at in self.addresses.items() if id not in found} - answers.keys()
        answers |= await self._sync_all(sorted(elsewhere), deadline, count)
        async with self._joining:
            if not self.map.cluster:
                await self._found_or_rejoin(answers)
            heard = {at: each for at, each in answers.items() if isinstance(each, pb.Synced)}
            for address, synced in heard.items():
                if synced.cluster not in ("", self.map.cluster):
                    answers[address] = Unavailable("its data folder belongs to another cluster")
                elif synced.map.version > self.map.version:
                    await self._catch_up(synced.map)
            self._unheard -= heard.keys()
            await self._locate(answers)
        return answers

    async def sync(
        self, address: str, deadline: float, count: bool = False
    ) -> pb.Synced | OstracaError:
        """Ask a server who it is, and give it the map if it may lack it."""
        timeout = deadline - time.monotonic()
        call = pb.Call(
            timeout_seconds=timeout, map_version=self.map.version, sync=pb.Sync(count=count)
        )
        here = [id for id, at in self.addresses.items() if at == address]
        if any(self._map_versions.get(id, 0) < self.map.version for id in here):
            call.sync.map.CopyFrom(self.map)
        try:
            reply = await asyncio.wait_for(self.link(address).call(call), timeout)
        except TimeoutError:
            reply = pb.Reply(error=DeadlineExceeded("it did not answer in time").to_wire())
        if reply.error.code == DeadlineExceeded.code:
            self.silent.add(address)
        else:
            self.silent.discard(address)
        if reply.HasField("error"):
            return Unavailable(reply.error.message)
        self._map_versions[reply.synced.server] = reply.synced.map_version
        return reply.synced

    def forget_map_version(self, server: str) -> None:
        self._map_versions.pop(server, None)

    async def _sync_all(self, addresses: list[str], deadline: float, count: bool) -> Answers:
        until = soon(deadline)
        replies = await asyncio.gather(*(self.sync(each, until, count) for each in addresses))
        return dict(zip(addresses, replies, strict=True))

    async def _found_or_rejoin(self, answers: Answers) -> None:
        """With no map of our own, any server might hold the newest, so all must answer."""
        clusters = set()
        for address, synced in answers.items():
            if isinstance(synced, OstracaError):
                raise Unavailable(
                    f"the coordinator is waiting for the shard server {address}: {synced}"
                )
            clusters.add(synced.cluster)
        if len(clusters - {""}) > 1:
            raise Unavailable("the shard servers' data folders belong to different clusters")
        maps = [each.map for each in answers.values() if isinstance(each, pb.Synced)]
        newest = max(maps, key=lambda each: each.version, default=pb.ClusterMap())
        async with self._changing:
            await self._swap(newest if newest.version else pb.ClusterMap(cluster=uuid.uuid4().hex))

    async def _catch_up(self, theirs: pb.ClusterMap) -> None:
        async with self._changing:
            while theirs.version > self.map.version:
                await self._swap(theirs)

    async def _locate(self, answers: Answers) -> None:
        """Use servers where they answered at once, and note that in the map when possible."""
        found: dict[str, str] = {}
        for at, synced in answers.items():
            if isinstance(synced, pb.Synced) and (
                at in self.given or synced.server in self.addresses
            ):
                # One server may be listed under two names; it keeps its own while that answers.
                is_its_own = self.addresses.get(synced.server) == at
                found[synced.server] = at if is_its_own else found.get(synced.server, at)
        self._found_at |= found
        stored = {server.id: server.address for server in self.map.servers}
        self._resolve_addresses()
        if self._unheard or found.items() <= stored.items():
            return

        def note(new: pb.ClusterMap) -> None:
            for id, address in found.items():
                cluster_map.note_server(new, id, address)

        try:
            await self.change(note)
        except Unavailable:
            # A full disk must not stop searches. But no shard may go to an unlisted server.
            if found.keys() - stored.keys():
                raise

    async def _swap(self, new: pb.ClusterMap) -> bool:
        swapped = await asyncio.to_thread(self._store.swap, self.map.version, new)
        self._use(self._store.current)
        return swapped

    def _use(self, new: pb.ClusterMap) -> None:
        self.map = new
        self._resolve_addresses()
        self._routes = {}

    def _resolve_addresses(self) -> None:
        self.addresses = {
            server.id: self._found_at.get(server.id, server.address) for server in self.map.servers
        }

    async def _watch(self) -> None:
        while True:
            with contextlib.suppress(OstracaError):
                await self.survey(math.inf)
            await asyncio.sleep(_WATCH_SECONDS)
