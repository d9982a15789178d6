"""The copies that a shard server holds: opened, made, replaced and closed as the map says."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from ostraca_core.analysis.analyzer import check_analysis_version
from ostraca_core.errors import Damaged, OstracaError, Unavailable
from ostraca_core.link import Link
from ostraca_core.schema import Schema
from ostraca_protos import cluster_pb2 as pb
from ostraca_protos.storage_pb2 import Manifest
from ostraca_shard.replication import filling
from ostraca_shard.replication.copy import Copy
from ostraca_shard.replication.duty import Duty
from ostraca_shard.replication.peers import Peers
from ostraca_shard.replication.reshaping import derive_shard, finish_parent
from ostraca_shard.settings import Settings
from ostraca_shard.shard import Shard
from ostraca_shard.storage import data_folder
from ostraca_shard.storage.data_folder import DataFolder, Key, Listing, listings, remove_folder
from ostraca_shard.storage.shard_files import ShardFiles
from ostraca_shard.writer import Threads

logger = logging.getLogger("ostraca.shard")


class Holdings:
    def __init__(
        self, folder: DataFolder, settings: Settings, connect: Callable[[str], Link]
    ) -> None:
        self._folder, self._settings, self._me = folder, settings, folder.state.id
        self._threads, self._peers = Threads(), Peers(connect, folder.state.map)
        self._changing, self._closed = asyncio.Lock(), False
        # The map in force. It is newer than the stored one while the disk refuses to take it.
        self.map = folder.state.map
        self.unstored: str | None = None
        self._listed = dict(listings(self.map, self._me))  # By the stored map.
        self.copies: dict[Key, Copy] = {}
        # A shard that will not open stands here, and the others go on serving.
        self.failures: dict[Key, OstracaError | OSError] = {}
        self._put(self._open(self._listed), restarted=True)
        folder.remove_dropped(self.map)

    def start(self) -> None:
        for key, copy in self.copies.items():
            copy.follow(self._listed[key])

    async def close(self) -> None:
        async with self._changing:
            self._closed = True
            await asyncio.gather(*(copy.close(flush=True) for copy in self.copies.values()))
        await self._peers.close()
        self._threads.close()

    def copy(self, index: str, shard: int) -> Copy:
        if found := self.copies.get((index, shard)):
            return found
        reason = self.failures.get((index, shard)) or self.unstored
        raise Unavailable(str(reason or "it does not hold that shard"))

    def wishes(self, moving: Iterable[pb.Synced.Shard]) -> list[pb.Wish]:
        """A copy that lacks acknowledged writes hands nothing on, which would make that final."""
        least = {(each.index, each.shard): each.sequence for each in moving}
        found = [
            (key, wish)
            for key, copy in self.copies.items()
            for wish in copy.duty.wishes()
            if wish.kind not in (pb.Wish.ADMIT, pb.Wish.RESHAPE)
            or (key in least and copy.shard.end.sequence >= least[key])
        ]
        # Without its files, or without storing a new term, a copy would only hold the others up.
        for key, listing in listings(self.map, self._me) if self.failures or self.unstored else ():
            is_stuck = key not in self.copies or self._listed[key].shard != listing.shard
            # A joiner is left to its primary, which pauses between attempts.
            if is_stuck and not self._is_joiner(listing):
                found.append((key, pb.Wish(shard=listing.shard.id, term=listing.shard.term)))
        for (index, _), wish in found:
            wish.index = index
        return [wish for _, wish in found]

    def problems(self) -> list[str]:
        addresses = {server.id: server.address for server in self.map.servers}
        unfilled = [
            f"it cannot fill a copy on {addresses.get(server)}: {setback.reason}"
            for copy in self.copies.values()
            for server, setback in copy.setbacks.items()
        ]
        return [*map(str, self.failures.values()), *dict.fromkeys(unfilled)]

    async def consider(self, offered: pb.ClusterMap) -> None:
        async with self._changing:
            stored = self._folder.state.map
            ours = stored.cluster in ("", offered.cluster)
            listed = any(server.id == self._me for server in offered.servers)
            newer = offered.version > stored.version and offered.version >= self.map.version
            if ours and listed and newer and not self._closed:
                await self._adopt(offered)

    async def reopen(self) -> None:
        """Damage stands until a restart. What the system refused, it may allow by now."""
        if any(isinstance(each, OSError) for each in self.failures.values()):
            async with self._changing:
                keys = [key for key, each in self.failures.items() if isinstance(each, OSError)]
                await self._open_now(keys)

    async def fill(self, key: Key, fill: pb.Fill) -> pb.Held:
        """Take one step of being filled by the primary."""
        incoming = data_folder.incoming_folder(self._folder.path, *key)
        attempt = pb.ClusterMap.Joiner(server=self._me, since=fill.since)
        async with self._changing:
            listing = self._listed.get(key)
            if self._closed or not listing or attempt not in listing.shard.joining:
                raise Unavailable(self.unstored or "it is not waiting to be filled")
            try:
                await self._take_fill(key, fill, incoming)
            except OSError:
                # What was received may be what keeps the disk full.
                await self._threads.run(lambda: remove_folder(incoming))
                raise
            return self.copy(*key).held()

    async def _take_fill(self, key: Key, fill: pb.Fill, incoming: Path) -> None:
        if fill.data:
            await self._threads.run(lambda: filling.store_chunk(incoming, fill))
        elif not fill.HasField("manifest"):
            await self._threads.run(lambda: remove_folder(incoming))
            if key in self.failures:
                await self._open_now([key], is_unfilled=True)
        else:
            await self._install(key, incoming, Manifest.FromString(fill.manifest))

    async def _install(self, key: Key, incoming: Path, manifest: Manifest) -> None:
        if manifest.sequence <= self.copy(*key).shard.mark.sequence:
            return  # A late repeat must not take back what has been added since.
        await self.copies.pop(key).close(flush=False)
        try:
            await self._threads.run(lambda: filling.install(incoming, self._path(key), manifest))
        finally:
            await self._open_now([key])

    async def _adopt(self, cluster_map: pb.ClusterMap) -> None:
        """On a full disk, follow the map without storing it: searches go on, and drops make room.

        The coordinator offers it again until it is stored. Until then, new shards wait.
        """
        listed = dict(listings(cluster_map, self._me))
        try:
            await self._finish_parents(listed)
            await self._threads.run(lambda: self._store(cluster_map, listed))
            self.unstored = None
        except OSError as error:
            self.unstored = f"cannot store the cluster map in {self._folder.path}: {error.strerror}"
            indexes = {index.id for index in cluster_map.indexes}
            listed = {key: each for key, each in self._listed.items() if key[0] in indexes}
        due = {key: listing for key, listing in listed.items() if key not in self._listed}
        opened = await self._threads.run(lambda: self._open(due, is_unfilled=True))

        # No call is answered between here and the next await.
        self.map, self._listed, self._peers.map = cluster_map, listed, self._folder.state.map
        gone = [self.copies.pop(key) for key in self.copies.keys() - listed.keys()]
        self.failures = {key: each for key, each in self.failures.items() if key in listed}
        self._put(opened, restarted=False)
        self.start()
        await asyncio.gather(*(copy.close(flush=False) for copy in gone))
        await self._threads.run(lambda: self._folder.remove_dropped(cluster_map))

    async def _finish_parents(self, listed: dict[Key, Listing]) -> None:
        for key in listed.keys() - self._listed.keys():
            # A joiner may be a deposed primary, which keeps the turn until it has this map.
            for parent in () if self._is_joiner(listed[key]) else listed[key].shard.parents:
                if copy := self.copies.get((key[0], parent.id)):
                    await finish_parent(copy.writer, parent.sequence)

    def _store(self, cluster_map: pb.ClusterMap, listed: dict[Key, Listing]) -> None:
        """Make new shards first, so that one missing from a stored map means damage."""
        for key, listing in listed.items():
            files = ShardFiles(self._path(key))
            if key in self._listed or self._is_joiner(listing) or files.exists():
                continue
            if listing.shard.parents:
                self._derive(files, key[0], listing)
            elif not listing.shard.born:
                files.create(Manifest())
        self._folder.adopt(cluster_map)

    def _derive(self, files: ShardFiles, index: str, listing: Listing) -> None:
        keys = [(index, parent.id) for parent in listing.shard.parents]
        parents = [self.copies[key].shard for key in keys if key in self.copies]
        ends = [parent.sequence for parent in listing.shard.parents]
        if [parent.mark.sequence for parent in parents] == ends:
            derive_shard(files, parents, listing.span)
            return
        # The system may yet let a parent open, and no other copy could fill its successors.
        for failure in map(self.failures.get, keys if len(listing.shard.copies) == 1 else ()):
            if isinstance(failure, OSError):
                raise failure
        # Put aside, lest the record that drops them take what a person could still mend.
        for folder in map(self._path, keys):
            with contextlib.suppress(FileNotFoundError):
                folder.rename(folder.with_suffix(".kept"))
        logger.error("a shard could not be resharded", extra={"index": listing.owner.name})

    def _open(
        self, listed: dict[Key, Listing], is_unfilled: bool = False
    ) -> dict[Key, Shard | OstracaError | OSError]:
        """A damaged joiner is emptied only if `is_unfilled`: a newer map may have it in sync."""
        opened: dict[Key, Shard | OstracaError | OSError] = {}
        for key, listing in listed.items():
            try:
                opened[key] = self._open_shard(self._path(key), listing, is_unfilled)
            except (OstracaError, OSError) as error:
                facts = {"index": listing.owner.name, "shard": listing.number, "reason": str(error)}
                logger.error("a shard cannot be served: %s", error, extra=facts)
                opened[key] = error.with_traceback(None)
        return opened

    def _open_shard(self, folder: Path, listing: Listing, is_unfilled: bool) -> Shard:
        index, entry = listing.owner, listing.shard
        schema = Schema.from_wire(index.schema)
        check_analysis_version(index.name, schema.analyzer, index.analysis_version)
        alone = list(entry.copies) == [self._me] and not entry.joining
        open_it = partial(Shard, folder, schema, listing.span, self._settings, alone)
        try:
            return open_it()
        except Damaged:
            if not (is_unfilled and self._is_joiner(listing)):
                raise
        remove_folder(folder)
        ShardFiles(folder).create(Manifest())
        return open_it()

    async def _open_now(self, keys: list[Key], is_unfilled: bool = False) -> None:
        due = {key: self._listed[key] for key in keys}
        self._put(await self._threads.run(lambda: self._open(due, is_unfilled)), restarted=True)
        for key in self.copies.keys() & keys:
            self.copies[key].follow(due[key])

    def _put(self, opened: dict[Key, Shard | OstracaError | OSError], restarted: bool) -> None:
        for key, shard in opened.items():
            if isinstance(shard, Shard):
                duty = Duty(self._me, self._listed[key].shard, restarted)
                self.copies[key] = Copy(key, shard, duty, self._peers, self._threads)
                self.failures.pop(key, None)
            else:
                self.failures[key] = shard

    def _is_joiner(self, listing: Listing) -> bool:
        return self._me not in listing.shard.copies

    def _path(self, key: Key) -> Path:
        return data_folder.shard_folder(self._folder.path, *key)
