"""One history: faults and resizing under writes and reads, and then calm until all is well."""

from itertools import count

from ostraca_coordinator import cluster_map
from ostraca_coordinator.steering.resharding import is_at_rest
from ostraca_coordinator.steering.steer import usable_servers
from ostraca_core.errors import OstracaError
from ostraca_protos.cluster_pb2 import ClusterMap
from ostraca_protos.ostraca_pb2 import RebalanceRequest
from simulation import clients
from simulation.coordinator_model import Coordinator
from simulation.disk import IDS
from simulation.referee import LIVE, Violation, require
from simulation.world import INDEX, World

_PATIENCE_SECONDS = 60
_IDS = list(IDS)


class History:
    def __init__(self, seed, trace=None):
        self._seed, self._world = seed, World(seed, trace)
        self._random, self._clock = self._world.random, self._world.clock
        self._requests, self._spawn = count(), self._world.people.spawn
        self._wiped = {}  # Folders by id.

    def run(self):
        """Returns how often each notable thing happened. Raises Violation."""
        try:
            self._clock.run(self._spawn(self._play()), self._world.referee)
        except Exception as error:
            error.add_note(f"in History({self._seed}), at {self._clock.now:.3f} s")
            raise
        return self._world.counts

    def _play(self):
        world, random, under_way = self._world, self._random, []
        upsets = [self._crash, self._crash, self._wipe, self._freeze, self._cut, self._cut]
        upsets += [self._restart_coordinator, self._join, self._drain, *[self._rebalance] * 3]
        yield 0.1
        for _ in range(random.choice([1, 2, 2, 2, 3, 6])):
            for _ in range(2):
                under_way.append(self._spawn(self._use(random.random() * 0.6)))
            yield 0.5 * random.random()
            under_way.append(self._spawn(random.choice(upsets)()))
        yield 0.5
        world.log("calm")
        world.network.trouble = world.delusion = 0
        world.promptness, deadline = 1, self._clock.now + _PATIENCE_SECONDS
        while not all(each.done for each in under_way) or (problem := self._unrest()):
            if self._clock.now > deadline:
                raise Violation(LIVE, self._unrest())
            yield from self._return_last_copies()
            yield 0.3
        require((yield from self._write(_IDS, attempts=10)), LIVE, "a write failed", problem)
        while not (yield from clients.read(world)):
            require(self._clock.now < deadline, LIVE, "reads fail")
            yield 0.1

    def _unrest(self):
        stored = self._world.store.map
        (index,) = stored.indexes
        active = {each.id for each in stored.servers if each.state == each.ACTIVE}
        if not is_at_rest(index):
            return "the shards are not as their goals"
        if any(each.state == each.DRAINING for each in stored.servers):
            return "a server is still draining"
        if any(not active - self._wiped.keys() >= set(each.servers) for each in index.goals):
            return "a goal names a server that has left"
        for server in self._world.servers:
            held = {(index.id, each.id) for each in index.shards if server.id in each.copies}
            if server.id in active and (
                server.folder.logs.keys() != held or server.report().wishes
            ):
                return f"{server.id} keeps files that it should not, or waits for a change"
        return None

    def _use(self, delay):
        yield delay
        yield from self._write(self._random.sample(_IDS, self._random.randint(1, 3)), attempts=5)
        yield from clients.read(self._world)

    def _write(self, ids, attempts):
        return clients.write(self._world, next(self._requests), ids, attempts)

    # Faults. Each mends itself.

    def _outage_seconds(self):
        return 2.5 * self._random.random() ** 2

    def _crash(self, wipe=False):
        world, server = self._world, self._random.choice(self._world.servers)
        if not server.alive:
            return
        world.log("crash", server.id)
        world.counts["crashes"] += 1
        server.alive = False
        yield self._outage_seconds()
        if not wipe or self._last_copies({server.id, *self._wiped}):
            world.start_server(server.address, server.folder)
            return
        world.counts["wiped disks"] += 1
        self._wiped[server.id] = server.folder
        yield from self._admit(world.start_server(server.address))

    def _wipe(self):
        return self._crash(wipe=True)

    def _freeze(self):
        process = self._random.choice([*self._world.servers, *self._world.coordinators])
        process.frozen_until = self._clock.now + (seconds := self._outage_seconds())
        self._world.log("freeze", process.address, seconds)
        yield seconds

    def _cut(self):
        """One process loses some of its links, perhaps in one direction only."""
        world, random = self._world, self._random
        everyone = [each.address for each in (*world.servers, *world.coordinators, world.store)]
        one, ways = random.choice(everyone), random.choice([(1,), (-1,), (1, -1)])
        others = [each for each in everyone if random.random() < 0.7]
        links = {(one, other)[::way] for other in others for way in ways}
        world.log("cut", sorted(links))
        world.network.cut |= links
        yield self._outage_seconds()
        world.network.cut -= links

    def _restart_coordinator(self):
        world = self._world
        old = world.coordinators.pop(self._random.randrange(len(world.coordinators)))
        old.alive = False
        # While etcd is away, a coordinator starts from a shard server's map.
        offered = self._random.choice(world.servers).map
        known = offered if world.shared and offered.version else world.store.map
        world.coordinators.append(Coordinator(world, old.address, known))
        yield 0.0

    def _last_copies(self, lost):
        shards = self._world.store.map.indexes[0].shards
        return [shard.copies[0] for shard in shards if lost.issuperset(shard.copies)]

    def _return_last_copies(self):
        """An outlook from before a wipe can make that disk the last copy. So it is found again."""
        while self._wiped and (needed := self._last_copies(set(self._wiped))):
            self._world.counts["wipes taken back"] += 1
            yield from self._admit(self._world.add_machine(self._wiped.pop(needed[0])))

    # What operators do.

    def _rebalance(self):
        shards, replicas = self._random.choice([0, 1, 1, 2, 2, 3]), self._random.randint(0, 3)
        request = RebalanceRequest(index=INDEX, shards=shards, replicas=replicas)
        return self._administer(
            lambda new, up: cluster_map.rebalance(new, request, usable_servers(new, up))
        )

    def _drain(self):
        address = self._random.choice(self._world.servers).address
        if (yield from self._administer(lambda new, _: cluster_map.drain_server(new, address))):
            self._world.counts["drains"] += 1

    def _join(self):
        self._world.counts["joined servers"] += 1
        yield from self._admit(self._world.add_machine())
        yield from self._rebalance()

    def _admit(self, server):
        def add(new, _):
            zone = self._world.zones[server.address]
            known = cluster_map.note_server(new, server.id, server.address, zone)
            known.state = known.ACTIVE

        while (yield from self._administer(add)) is None:
            yield 0.3

    def _administer(self, edit):
        """Returns whether the map changed, or None if that is not known."""
        coordinator = self._random.choice(self._world.coordinators)

        def attempt(new):
            edited = ClusterMap()
            edited.CopyFrom(new)
            try:
                edit(edited, coordinator.outlook().up)
            except OstracaError:
                return
            new.CopyFrom(edited)

        changing = coordinator.spawn(coordinator.change(attempt))
        while coordinator.alive and not changing.done:
            yield 0.05
        return changing.result
