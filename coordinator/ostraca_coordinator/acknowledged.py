"""How far each shard's log is known to reach, by which an old copy of a folder is noticed."""

import threading
from pathlib import Path

import msgspec

from ostraca_core import files
from ostraca_protos.cluster_pb2 import ClusterMap

_FILE = "acknowledged"
_KIND = b"OACK"

type Reach = dict[str, dict[int, int]]  # The last commit, by the ids of an index and of its shard.


def read_acknowledged(folder: Path | None) -> Reach:
    if folder is None or not (folder / _FILE).exists():
        return {}
    return msgspec.json.decode(files.read_sealed(folder / _FILE, _KIND), type=Reach)


class Acknowledged:
    """It may lag behind the logs, but is never ahead of one that has every acknowledged write."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._saving = folder, threading.Lock()
        self.reach = read_acknowledged(folder)
        self.has_changed = False

    def note(self, index: str, shard: int, sequence: int) -> None:
        shards = self.reach.setdefault(index, {})
        shards[shard] = max(sequence, shards.get(shard, 0))
        self.has_changed = True

    def take_changes(self, cluster_map: ClusterMap) -> bytes:
        """Forget the shards that are no more, and return what to `save`."""
        self.has_changed = False
        self.reach = {
            index.id: {each.id: shards[each.id] for each in index.shards if each.id in shards}
            for index in cluster_map.indexes
            if (shards := self.reach.get(index.id))
        }
        return msgspec.json.encode(self.reach)

    def save(self, content: bytes) -> None:
        """Blocks. On a full disk the file stays as it was, which is safe, until the next try."""
        try:
            with self._saving:
                if self._folder:
                    files.write_sealed(self._folder / _FILE, _KIND, content)
        except OSError:
            self.has_changed = True
