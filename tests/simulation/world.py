"""One simulated cluster, of a shape and with weather that its seed chooses."""

from collections import Counter
from functools import wraps
from random import Random

from ostraca_coordinator import cluster_map
from ostraca_coordinator.route import Route
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import ClusterMap
from ostraca_protos.ostraca_pb2 import CreateIndexRequest
from ostraca_shard.storage.data_folder import listings
from simulation.clock import Clock, Process
from simulation.coordinator_model import STORE, Coordinator, Store
from simulation.disk import Folder
from simulation.network import Network
from simulation.referee import Referee
from simulation.server_model import Server

INDEX = "index"


def _once_per_version(method):
    @wraps(method)
    def cached(world, stored_map, *arguments):
        key = method, stored_map.version, arguments
        if (found := world.cache.get(key)) is None:
            found = world.cache[key] = method(world, stored_map, *arguments)
        return found

    return cached


class World:
    def __init__(self, seed, trace):
        self.random = random = Random(seed)
        self.trace, self.counts, self.cache, self.clock = trace, Counter(), {}, Clock()
        self.network, self.referee = Network(self), Referee(self)
        self.people = Process(self, "people")
        self.folders, self.zones = {}, {}  # By id, and by address.

        self.shared = random.random() < 0.6
        self.network.trouble = random.choice([0, 0.01, 0.03, 0.06])
        self.delusion = random.choice([0, 0.05, 0.25])
        self.promptness = random.choice([0.3, 0.7, 1])
        self.backlog_bytes = random.choice([500, 10_000])
        self._slowest_disk = random.choice([0.01, 0.15])

        servers = [self.add_machine() for _ in range(random.choice([2, 3, 3, 3, 4]))]
        self.given = [server.address for server in servers]
        first = ClusterMap(cluster="simulated", version=1, shared=self.shared)
        for server in servers:
            cluster_map.note_server(first, server.id, server.address, self.zones[server.address])
        request = CreateIndexRequest(
            index=INDEX,
            schema=Schema.declare(None, "plain").to_wire(),
            shards=random.choice([1, 1, 1, 2, 2, 3]),
            replicas=min(len(servers), random.choice([1, 2, 2, 3, 3])),
        )
        cluster_map.create_index(first, request, [server.id for server in servers])
        self.store = self.network.processes[STORE] = Store(self, first)
        self.referee.note_map(ClusterMap(), first)
        self.coordinators = [Coordinator(self, f"c{n}", first) for n in range(1 + self.shared)]

    def log(self, *facts):
        if self.trace:
            self.trace(f"{self.clock.now:.3f}", *facts)

    def disk_seconds(self):
        return 0.001 + self._slowest_disk * self.random.random() ** 4

    def add_machine(self, folder=None):
        address = f"m{len(self.zones)}"
        self.zones[address] = self.random.choice("ab")
        return self.start_server(address, folder)

    def start_server(self, address, folder=None):
        folder = folder or Folder(f"s{len(self.folders)}")
        self.folders[folder.id] = folder
        self.network.processes[address] = server = Server(
            self, address, folder, self.zones[address]
        )
        self.log("start", folder.id, "at", address)
        return server

    @property
    def servers(self):
        return [self.network.processes[address] for address in self.zones]

    def reaches(self, one, other):
        cut = self.network.cut
        is_cut = cut and not cut.isdisjoint(
            [(one.address, other.address), (other.address, one.address)]
        )
        return other.alive and other.frozen_until <= self.clock.now and not is_cut

    @_once_per_version
    def route(self, stored_map):
        return Route(stored_map.indexes[0], stored_map.version)

    @_once_per_version
    def addresses(self, stored_map):
        return {each.id: each.address for each in stored_map.servers}

    @_once_per_version
    def watched(self, stored_map):
        """The addresses that get heartbeats, each with the servers that the map puts there."""
        serving = [each.address for each in stored_map.servers if each.state != each.RETIRED]
        placed = self.addresses(stored_map)
        awaited = [each for each in self.given if each not in placed.values()]
        return {at: [id for id in placed if placed[id] == at] for at in [*awaited, *serving]}

    def listings(self, stored_map, server):
        return dict(listings(stored_map, server))
