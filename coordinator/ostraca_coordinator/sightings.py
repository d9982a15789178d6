"""What the shard servers last said, and which of them have stopped answering. No I/O."""

from collections import Counter
from collections.abc import Mapping

from ostraca_coordinator.steering.outlook import Outlook
from ostraca_protos.cluster_pb2 import Synced

_MISSES_UNTIL_DOWN = 2
# Servers that start together should not be failed over for being a little slower than the rest.
_STARTING_SECONDS = 5.0
_LAGGING_SECONDS = 0.4


class Sightings:
    def __init__(self, started: float, rebuild_seconds: float) -> None:
        self._started, self._rebuild_seconds = started, rebuild_seconds
        # By server id.
        self.latest: dict[str, Synced] = {}
        self.confirmed: dict[str, float] = {}  # When it last had no map newer than ours.
        self._heard: dict[str, float] = {}
        self._misses: Counter[str] = Counter()
        # By address.
        self.occupants: dict[str, str] = {}  # The id that answered last.
        self.awaited: dict[str, float] = {}  # When the heartbeat that is out was sent.
        self.silent: set[str] = set()  # Let their heartbeats time out, as a frozen server does.

    def answered(self, address: str, synced: Synced, asked: float) -> None:
        server = synced.server
        self.occupants[address] = server
        self.silent.discard(address)
        self._misses[server] = 0
        self._heard[server] = max(asked, self._heard.get(server, asked))
        # An answer that waited for a map to be adopted is newer than those sent after it.
        if (known := self.latest.get(server)) is None or (
            asked >= self._heard[server] or synced.version_in_force > known.version_in_force
        ):
            self.latest[server] = synced

    def missed(self, address: str, servers: list[str], timed_out: bool) -> None:
        """A heartbeat to the address got no answer from these, which were expected there."""
        self._misses.update(servers)
        if timed_out and all(self._misses[each] >= _MISSES_UNTIL_DOWN for each in servers):
            self.silent.add(address)
        elif not timed_out:
            self.silent.discard(address)

    def is_at(self, server: str, address: str) -> bool:
        return self.occupants.get(address) == server and not self._misses[server]

    def is_down(self, server: str) -> bool:
        return self._misses[server] >= _MISSES_UNTIL_DOWN

    def is_suspect(self, server: str, address: str, now: float) -> bool:
        """Whether a read had better go to another copy."""
        return bool(self._misses[server]) or now - self.awaited.get(address, now) > _LAGGING_SECONDS

    def stored_versions(self) -> dict[str, int]:
        return {server: synced.map_version for server, synced in self.latest.items()}

    def outlook(self, addresses: Mapping[str, str], now: float) -> Outlook:
        """`addresses` gives where each server of the map is."""
        heard = {each: self.latest[each] for each in addresses if each in self.latest}
        heard = {each: synced for each, synced in heard.items() if not self._misses[each]}
        # One whose disk refuses the map can be given nothing new to do.
        up = frozenset(
            each for each, synced in heard.items() if synced.map_version >= synced.version_in_force
        )
        is_starting = now - self._started < _STARTING_SECONDS
        down = frozenset(
            each
            for each in addresses
            if self.is_down(each) and (each in self._heard or not is_starting)
        )
        gone = frozenset(
            each
            for each in down
            if self.occupants.get(addresses[each], each) != each
            or now - self._heard.get(each, self._started) > self._rebuild_seconds
        )
        wishes = {each: list(synced.wishes) for each, synced in heard.items()}
        return Outlook(up, down, gone, self.stored_versions(), wishes)
