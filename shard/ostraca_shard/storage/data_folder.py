"""A shard server's data folder: its one owner, its identity, the last map, and its shards."""

import contextlib
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ostraca_core import files
from ostraca_core.errors import Damaged
from ostraca_core.hashing import Span, spans_of
from ostraca_protos.cluster_pb2 import ClusterMap
from ostraca_protos.storage_pb2 import ServerState

STATE_FILE = "server"
_KIND = b"OSRV"
_INDEX_ID = re.compile(r"[0-9a-f]{32}")

type Key = tuple[str, int]  # The ids of an index and of one of its shards.


class Listing(NamedTuple):
    """A shard that the map gives this server, in sync or to be filled."""

    owner: ClusterMap.Index
    shard: ClusterMap.Shard
    number: int
    span: Span


def read_state(folder: Path) -> ServerState:
    return ServerState.FromString(files.read_sealed(folder / STATE_FILE, _KIND))


def listings(cluster_map: ClusterMap, server: str) -> Iterator[tuple[Key, Listing]]:
    for index in cluster_map.indexes:
        spans = spans_of([shard.first_hash for shard in index.shards])
        for number, shard in enumerate(index.shards):
            if server in shard.copies or any(each.server == server for each in shard.joining):
                yield (index.id, shard.id), Listing(index, shard, number, spans[number])


def index_folder(folder: Path, index: str) -> Path:
    if not _INDEX_ID.fullmatch(index):
        raise Damaged(f"the cluster map holds a malformed index id, {index!r:.80}")
    return folder / "indexes" / index


def shard_folder(folder: Path, index: str, shard: int) -> Path:
    return index_folder(folder, index) / str(shard)


def incoming_folder(folder: Path, index: str, shard: int) -> Path:
    """Where a joiner receives the files that will replace its own."""
    return shard_folder(folder, index, shard).with_suffix(".incoming")


def remove_folder(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder, ignore_errors=True)
        # A drop's record is soon forgotten, so nothing would remove what a power cut undid.
        with contextlib.suppress(OSError):
            files.sync_folder(folder.parent)


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = files.lock_folder(path)
        try:
            # With shards but no identity, the folder is damaged and not new.
            if not (path / STATE_FILE).exists() and not (path / "indexes").exists():
                self._write(ServerState(id=uuid.uuid4().hex))
            self.state = read_state(path)
        except BaseException:
            self._lock.close()
            raise

    def adopt(self, cluster_map: ClusterMap) -> None:
        state = ServerState(id=self.state.id, map=cluster_map)
        self._write(state)
        self.state = state

    def remove_dropped(self, in_force: ClusterMap) -> None:
        """Only a record of a drop deletes data. A map that merely lacks an index does not."""
        for drop in in_force.drops:
            if not drop.HasField("shard"):
                remove_folder(index_folder(self.path, drop.index))
        # Until the map is stored, a shard's successors may not have been made from it.
        for drop in self.state.map.drops:
            if drop.HasField("shard") and drop.server in ("", self.state.id):
                remove_folder(shard_folder(self.path, drop.index, drop.shard))
                remove_folder(incoming_folder(self.path, drop.index, drop.shard))

    def close(self) -> None:
        self._lock.close()

    def _write(self, state: ServerState) -> None:
        files.write_sealed(self.path / STATE_FILE, _KIND, state.SerializeToString())
