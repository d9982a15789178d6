"""Mirrors ostraca_shard.holdings, .service and .replication.peers: one run of a shard server."""

from ostraca_protos.cluster_pb2 import Synced, Wish
from ostraca_shard.replication.duty import Duty, Mark
from simulation.clock import Lock, Process
from simulation.copy_model import Copy
from simulation.disk import Content, Log, within

OTHER_MAP = "other map"


class Server(Process):
    def __init__(self, world, address, folder, zone):
        super().__init__(world, address)
        self.folder, self.id, self.map, self._zone = folder, folder.id, folder.map, zone
        self.copies, self._changing = {}, Lock()
        self._listed, self._report, self._reported_at = world.listings(self.map, self.id), None, -1
        self._open(self._listed, restarted=True)
        self._remove_dropped()
        self._follow()

    # Calls from coordinators.

    def sync(self, offered, wait):
        if offered and offered.version > self.folder.map.version:
            adopting = self.spawn(self._consider(offered))
            if wait:
                yield adopting
        return self.report(), self.map

    def report(self):
        if self._reported_at != self.steps:
            wishes = [
                (key, each) for key, copy in self.copies.items() for each in copy.duty.wishes()
            ]
            for key, listing in self._listed.items():
                if key not in self.copies and self.id in listing.shard.copies:
                    wishes.append((key, Wish(shard=key[1], term=listing.shard.term)))
            for (index, _), wish in wishes:
                wish.index = index
            version, self._reported_at = self.map.version, self.steps
            self._report = Synced(
                server=self.id,
                zone=self._zone,
                map_version=version,
                version_in_force=version,
                wishes=[wish for _, wish in wishes],
            )
        return self._report

    def write(self, id, version, key, request, entries):
        if id != self.id or version != self.map.version:
            return OTHER_MAP if id == self.id else None
        return (copy := self.copies.get(key)) and copy.commit(request, entries)

    def read(self, id, version, key):
        if id != self.id or version != self.map.version:
            return OTHER_MAP if id == self.id else None
        if not (copy := self.copies.get(key)):
            return None
        if not copy.is_current:
            if not (yield from copy.settle()):
                return None
            self.world.counts["reads that settled first"] += 1
        return copy.log.published

    # Between copies.

    def ask(self, id, key, operation, *arguments):
        cluster_map, network = self.map, self.world.network
        if address := self.world.addresses(cluster_map).get(id):
            call = self.address, address, "answer_copy", id, cluster_map.version, key, operation
            if (reply := (yield network.call(*call, arguments))) is OTHER_MAP:
                yield network.call(self.address, address, "sync", cluster_map, True)
                reply = yield network.call(*call, arguments)
            return None if reply is OTHER_MAP else reply
        return None

    def answer_copy(self, id, version, key, operation, arguments):
        if id != self.id or version > self.map.version:
            return OTHER_MAP if id == self.id else None
        if not (copy := self.copies.get(key)):
            return None
        if operation == "decided":
            return copy.decided()
        if operation == "fill":
            return (yield from self._fill(key, *arguments))
        return (yield copy.in_turn(copy.receive(*arguments)))

    def _fill(self, key, joiner, image):
        yield self._changing
        if not (copy := self.copies.get(key)) or joiner not in copy.duty.entry.joining:
            return None
        if image and image.mark.sequence > copy.log.mark.sequence:
            yield self.spawn(self.copies.pop(key).close())
            self._remove(key)
            yield self.world.disk_seconds()
            self.folder.logs[key] = Log(self.world.referee, key, image)
            self.world.counts["fills from files"] += 1
            self._open({key: self._listed[key]}, restarted=True)
            self.copies[key].follow(self._listed[key].shard)
        return self.copies[key].held()

    # Following the map.

    def _consider(self, offered):
        yield self._changing
        world = self.world
        if offered.version <= self.folder.map.version or self.id not in world.addresses(offered):
            return
        listed = world.listings(offered, self.id)
        new = {key: listing for key, listing in listed.items() if key not in self._listed}
        in_sync = {key: each for key, each in new.items() if self.id in each.shard.copies}
        for key, listing in in_sync.items():
            for parent in listing.shard.parents:
                if copy := self.copies.get((key[0], parent.id)):
                    yield copy.in_turn(copy.flush(parent.sequence))
        for key, listing in in_sync.items():
            if key not in self.folder.logs:
                self._make(key, listing)
                yield world.disk_seconds()
        self.folder.map = offered
        world.referee.is_due |= bool(in_sync)
        yield world.disk_seconds()

        self.map, self._listed = offered, listed
        gone = [self.copies.pop(key) for key in list(self.copies) if key not in listed]
        self._open(new, restarted=False)
        self._follow()
        for closing in [self.spawn(copy.close()) for copy in gone]:  # noqa: UP028 (lists lack send)
            yield closing
        self._remove_dropped()

    def _make(self, key, listing):
        referee, entry = self.world.referee, listing.shard
        copies = [self.copies.get((key[0], parent.id)) for parent in entry.parents]
        parents = [copy.log.published for copy in copies if copy]
        if not entry.born:
            self.folder.logs[key] = Log(referee, key)
        elif parents and [each.mark.sequence for each in parents] == [
            parent.sequence for parent in entry.parents
        ]:
            entries = within(frozenset().union(*(each.entries for each in parents)), listing.span)
            receipts = frozenset().union(*(each.receipts for each in parents))
            self.folder.logs[key] = Log(referee, key, Content(Mark(1, 0), entries, receipts))

    def _open(self, listed, restarted):
        logs = self.folder.logs
        for key, (_, entry, _, span) in listed.items():
            if key not in logs and self.id not in entry.copies:
                logs[key] = Log(self.world.referee, key)
            if key in logs:
                logs[key].reopen(alone=entry.copies == [self.id] and not entry.joining)
                self.copies[key] = Copy(self, key, span, logs[key], Duty(self.id, entry, restarted))

    def _follow(self):
        for key, copy in self.copies.items():
            copy.follow(self._listed[key].shard)

    def _remove_dropped(self):
        for drop in self.folder.map.drops:
            if drop.server in ("", self.id):
                self._remove((drop.index, drop.shard))

    def _remove(self, key):
        if self.folder.logs.pop(key, None):
            self.world.referee.is_due = True
