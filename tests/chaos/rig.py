"""The cluster that a chaos run torments: its processes, their logs, and the network between."""

import contextlib
import json
import os
import subprocess
import time

from chaos.network import Network
from etcd import Etcd
from ostraca import Client, OstracaError
from processes import OSTRACA, Server

_SHARD_SERVERS = 4
# Small, so that faults meet flushes and merges, and a server that stays away is replaced.
_TUNING = {"block_shift": 2, "flush_bytes": 20_000, "idle_seconds": 0.3}
_REBUILD_SECONDS = 4
_HEALING_SECONDS = 60


class Node(Server):
    """Each start takes a new port, so none can be lost meanwhile. Its proxy's address stays."""

    def __init__(self, role, folder):
        super().__init__(role, folder)
        self.name, self.log = folder.name, folder.with_suffix(".log")

    @property
    def is_listening(self):
        return bool(self.process and self.address)

    def launch(self):
        self.address = None
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*OSTRACA, self.role, "--listen=127.0.0.1:0", "--supervised", *self.arguments],
                env=os.environ | {"OSTRACA_TUNING": json.dumps(_TUNING)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )


class Rig:
    """With etcd it has two coordinators and three members; without, one coordinator."""

    def __init__(self, root, with_etcd):
        self.network = Network()
        self.etcd = Etcd(root, members=3) if with_etcd else None
        self.members = self.etcd.members if with_etcd else []
        self.shards = [Node("shard", root / f"shard-{n}") for n in range(_SHARD_SERVERS)]
        self.coordinators = [
            Node("coordinator", root / f"coordinator-{n}") for n in range(1 + with_etcd)
        ]
        self.nodes = [*self.coordinators, *self.shards]
        self.proxies = {}

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.network)
            for node in [*self.members, *self.nodes]:
                self.proxies[node] = self.network.attach(node)
                stack.callback(node.kill)
            for shard in self.shards:
                shard.arguments = [f"--data={shard.folder}"]
            for each in self.coordinators:
                each.arguments = [
                    *(
                        [f"--etcd={self.proxies[m]}" for m in self.members]
                        or [f"--data={each.folder}"]
                    ),
                    *(f"--shard={self.proxies[shard]}" for shard in self.shards),
                    f"--rebuild-after={_REBUILD_SECONDS}",
                    "--http=off",
                ]
            for node in [*self.members, *self.nodes]:
                node.launch()
            for node in [*self.members, *self.nodes]:
                node.wait_until_listening()
            self._watchers = [
                stack.enter_context(Client(self.proxies[each], timeout=5))
                for each in self.coordinators
            ]
            self.wait_for_health()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def client(self, first=0):
        """A client of every coordinator, which begins with this one."""
        addresses = [self.proxies[each] for each in self.coordinators]
        first %= len(addresses)
        return Client(addresses[first:] + addresses[:first], timeout=10)

    def shard_at(self, address):
        return next(shard for shard in self.shards if self.proxies[shard] == address)

    def steering(self):
        """The coordinator that last changed the map of its own accord."""

        def last_change(node):
            lines = [each for each in node.log.read_text().splitlines() if "has changed" in each]
            return json.loads(lines[-1])["version"] if lines else 0

        return max(self.coordinators, key=last_change)

    def wait_for_health(self):
        """Return the status, once every coordinator finds all well and all servers up."""
        deadline = time.monotonic() + _HEALING_SECONDS
        while True:
            for node in self.nodes:
                assert node.process.poll() is None, f"{node.name} has died; see {node.log}"
            try:
                seen = [watcher.status() for watcher in self._watchers]
            except OstracaError as error:
                seen = error
            else:
                if all(map(self._is_whole, seen)):
                    return seen[0]
            assert time.monotonic() < deadline, f"the cluster did not heal: {seen}"
            time.sleep(0.1)

    def tracebacks(self):
        return [
            f"{node.log}: {line}"
            for node in self.nodes
            for line in node.log.read_text().splitlines()
            if "Traceback" in line
        ]

    def _is_whole(self, status):
        up = sum(server.up for server in status.servers)
        return status.health == "healthy" and up == len(self.shards)
