"""Mirrors ostraca_coordinator.cluster and .watch, around the real Sightings and steer.

Unlike real coordinators, all of these steer at once, and now and then by a false outlook.
"""

import math

from ostraca_coordinator import cluster_map
from ostraca_coordinator.sightings import Sightings
from ostraca_coordinator.steering.steer import steer
from ostraca_protos.cluster_pb2 import ClusterMap
from simulation.clock import Lock, Process

STORE = "store"
_REBUILD_SECONDS = 1.5


class Store(Process):
    def __init__(self, world, first_map):
        super().__init__(world, STORE)
        self.map = first_map

    def read(self):
        return self.map

    def swap(self, expected_version, new, outlook):
        if expected_version != self.map.version:
            self.world.counts["swaps lost to a rival"] += new is not self.map
            return False
        old, self.map = self.map, new
        self.world.referee.note_map(old, new, outlook)
        return True


class Coordinator(Process):
    def __init__(self, world, address, known_map):
        super().__init__(world, address)
        self.map, self.confirmed = known_map, -math.inf
        self.sightings = Sightings(self.clock.now, _REBUILD_SECONDS)
        self._changing, self._beating, self._found = Lock(), set(), {}
        self._steering = self._steered = None
        self._outlooks = []
        self.spawn(self._keep_watching())

    def refresh(self):
        asked = self.clock.now
        if stored := (yield from self._ask_store("read")):
            self._learn(stored)
            self.confirmed = max(asked, self.confirmed)
        return stored

    def change(self, edit):
        """Returns None if the store failed. A steering edit returns the outlook that it used."""
        yield self._changing
        while stored := (yield from self.refresh()):
            old, new = self.map, ClusterMap()
            new.CopyFrom(old)
            new.version += 1
            outlook = edit(new)
            new.version -= 1
            if new == old:
                return False
            new.version += 1
            cluster_map.forget_finished_drops(new, self.sightings.stored_versions())
            if (
                swapped := (yield from self._ask_store("swap", stored.version, new, outlook))
            ) is None:
                break
            if swapped:
                self._learn(new)
                self._spread()
                return True
        return None

    def sync(self, address, wait=True):
        asked, sightings = self.clock.now, self.sightings
        reply = yield self.world.network.call(self.address, address, "sync", self.map, wait)
        if not reply:
            return None
        synced, its_map = reply
        self._learn(its_map)
        id = synced.server
        sightings.confirmed[id] = max(asked, sightings.confirmed.get(id, asked))
        if id not in self.world.addresses(self.map) and address in self.world.given:
            self._found[id] = address, synced.zone
        sightings.answered(address, synced, asked)
        self._stir()
        return synced

    def outlook(self):
        return self.sightings.outlook(self.world.addresses(self.map), self.clock.now)

    def _ask_store(self, *call):
        if self.map.shared:
            return (yield self.world.network.call(self.address, STORE, *call))
        return getattr(self.world.store, call[0])(*call[1:])

    def _learn(self, other):
        if other.version > self.map.version:
            self.map = other
            self._stir()

    def _spread(self):
        """Some servers are left to hear of it later, so that they often skip a version."""
        for address in self.world.watched(self.map):
            if self.world.random.random() < self.world.promptness:
                self.spawn(self.sync(address))

    def _keep_watching(self):
        world = self.world
        while True:
            for address in world.watched(self.map):
                if address not in self._beating and self._may_have_news(address):
                    self._beating.add(address)
                    self.spawn(self._beat(address))
            if world.store.map.version > self.map.version:
                self.spawn(self.refresh())
            # Time alone changes the outlook only for a server that is not up.
            if self._found or not self._steered or len(self._steered[1].up) < len(self.map.servers):
                self._stir()
            yield 0.1 + 0.2 * world.random.random()

    def _may_have_news(self, address):
        """A peek, to spare the time of the many heartbeats that would change nothing."""
        server, sightings = self.world.network.processes[address], self.sightings
        here = self.world.watched(self.map)[address]
        if not self.world.reaches(self, server):
            return not all(map(sightings.is_down, here))
        return (
            server.map.version != self.map.version
            or sightings.latest.get(server.id) != server.report()
            or not sightings.is_at(server.id, address)
            or not all(each == server.id or sightings.is_down(each) for each in here)
        )

    def _beat(self, address):
        synced = yield from self.sync(address, wait=False)
        here = self.world.watched(self.map).get(address, ())
        if missing := [id for id in here if not synced or id != synced.server]:
            self.sightings.missed(address, missing, timed_out=False)
            self._stir()
        self._beating.discard(address)

    def _stir(self):
        if not self._steering or self._steering.done:
            self._steering = self.spawn(self._steer())

    def _steer(self):
        def note(new):
            for id, place in self._found.items():
                cluster_map.note_server(new, id, *place)

        def edit(new):
            nonlocal basis
            basis = self.map.version, self._believed_outlook()
            steer(new, basis[1])
            return basis[1]

        yield 0.08 * self.world.random.random()
        if self._found and (yield self.spawn(self.change(note))) is not None:
            self._found = {}
        while self._steered != (basis := (self.map.version, self.outlook())):
            if (yield self.spawn(self.change(edit))) is None:
                self._steered = None
                return
            self._steered = basis
            yield 0.08 * self.world.random.random()

    def _believed_outlook(self):
        outlook, world, random = self.outlook(), self.world, self.world.random
        self._outlooks.append(outlook)
        if random.random() >= world.delusion:
            return outlook
        world.counts["false outlooks"] += 1
        if random.random() < 0.4 or not outlook.up:
            return random.choice(self._outlooks)
        slandered = frozenset([random.choice(sorted(outlook.up))])
        return outlook._replace(
            up=outlook.up - slandered,
            down=outlook.down | slandered,
            gone=outlook.gone | slandered if random.random() < 0.3 else outlook.gone,
        )
