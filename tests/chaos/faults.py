"""Each kind of fault, as a context that brings it about on entry and mends it on exit."""

import contextlib
import itertools
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from chaos.network import CLIENT
from chaos.workload import BUSY, STILL
from ostraca import NotFound, OstracaError, Unavailable
from processes import eventually

_MANNERS = ["silent", "one-way", "refused"]


class Faults:
    """The faults of one episode. They aim at one shard's copies, so that they meet."""

    def __init__(self, rig, status, rng):
        self._rig, self._network, self._rng = rig, rig.network, rng
        self._halted = set()  # A process that is dead or frozen cannot be made so again.
        self.notes = []
        (index,) = [each for each in status.indexes if each.name == BUSY]
        copies = [rig.shard_at(copy.server) for copy in rng.choice(index.layout).copies]
        self._primary, self._backup = copies[:2]
        self._shards = index.shards
        self._coordinator = rng.choice([rig.steering(), *rig.coordinators])

    def kill_server(self):
        return self._take_server().stopped()

    def freeze_server(self):
        return self._take_server().frozen()

    @contextmanager
    def restart_server(self):
        server = self._take_server()
        server.kill(signal.SIGTERM)
        server.start()
        yield

    @contextmanager
    def wipe_server(self):
        """Only safe while every shard has another copy in sync: first, and on a healthy cluster."""
        server = self._take_server()
        with server.stopped():
            shutil.rmtree(server.folder)
        yield

    def isolate_server(self):
        server = self._rng.choice([self._primary, self._backup])
        return self._cut([server], [each for each in self._rig.nodes if each is not server])

    def cut_primary_from_backup(self):
        return self._cut([self._primary], [self._backup])

    def cut_coordinator_from_server(self):
        return self._cut([self._coordinator], [self._rng.choice([self._primary, self._backup])])

    def cut_coordinator_from_etcd(self):
        return self._cut([self._coordinator], self._rig.members)

    def cut_coordinator_from_clients(self):
        """One way, so that writes land and are then retried through the other coordinator."""
        self.notes.append(self._coordinator.name)
        return self._network.cut([self._coordinator.name], [CLIENT], "one-way")

    def split_cluster(self):
        """A coordinator and a copy are left with each other, an old map, and their clients."""
        few = [self._coordinator, self._rng.choice([self._primary, self._backup])]
        return self._cut(few, [each for each in self._rig.proxies if each not in few])

    def kill_coordinator(self):
        return self._take([self._coordinator]).stopped()

    def freeze_coordinator(self):
        return self._take([self._coordinator]).frozen()

    def kill_etcd_leader(self):
        return self._take([self._rig.etcd.leader()]).stopped()

    def freeze_etcd_leader(self):
        return self._take([self._rig.etcd.leader()]).frozen()

    @contextmanager
    def kill_etcd(self):
        self._rig.etcd.kill()
        yield
        self._rig.etcd.start()

    def reshard(self):
        others = [n for n in range(2, 7) if n != self._shards]
        counts = itertools.cycle(self._rng.sample(others, len(others)))

        def step(client):
            shards = next(counts)
            for name in (BUSY, STILL):
                client.rebalance(name, shards=shards)

        return self._repeating(step)

    @contextmanager
    def add_copies(self):
        self._ask(lambda client: client.rebalance(BUSY, replicas=3))
        yield
        self._ask(lambda client: client.rebalance(BUSY, replicas=2))

    @contextmanager
    def drain_server(self):
        server = self._rng.choice([self._primary, self._backup])
        self.notes.append(server.name)

        def drain(client):
            with contextlib.suppress(NotFound):  # An attempt that raised may have landed.
                client.drain(self._rig.proxies[server])

        self._ask(drain)
        yield
        self._ask(lambda client: client.join(self._rig.proxies[server]))

    def _take_server(self):
        copies = [self._primary, self._primary, self._backup]
        return self._take([each for each in copies if each not in self._halted])

    def _take(self, nodes):
        self._halted.add(node := self._rng.choice(nodes))
        self.notes.append(node.name + " (primary)" * (node is self._primary))
        return node

    def _cut(self, *sides):
        manner = self._rng.choice(_MANNERS)
        senders, receivers = ([node.name for node in each] for each in self._rng.sample(sides, 2))
        self.notes.append(f"{manner} from {'+'.join(senders)} to {'+'.join(receivers)}")
        return self._network.cut(senders, receivers, manner)

    def _ask(self, request):
        with self._rig.client() as client:
            eventually(lambda: request(client) or True, seconds=60, errors=Unavailable)

    @contextmanager
    def _repeating(self, step):
        """Small shards move in an instant, so they are kept moving while other faults strike."""
        over = Event()

        def repeat():
            with self._rig.client() as client:
                while not over.is_set():
                    with contextlib.suppress(OstracaError):
                        step(client)
                    over.wait(1.0)

        with ThreadPoolExecutor(1) as thread:
            repeating = thread.submit(repeat)
            try:
                yield
            finally:
                over.set()
            repeating.result()
