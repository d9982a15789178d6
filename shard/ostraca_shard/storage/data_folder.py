"""A shard server's data folder: its one owner, its identity, the last map, and its shards."""

import contextlib
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from ostraca_core import files
from ostraca_core.errors import Damaged
from ostraca_protos.cluster_pb2 import ClusterMap
from ostraca_protos.storage_pb2 import ServerState
from ostraca_shard.storage.shard_files import ShardFiles

STATE_FILE = "server"
_KIND = b"OSRV"
_INDEX_ID = re.compile(r"[0-9a-f]{32}")


def read_state(folder: Path) -> ServerState:
    return ServerState.FromString(files.read_sealed(folder / STATE_FILE, _KIND))


def own_shards(state: ServerState) -> Iterator[tuple[ClusterMap.Index, int]]:
    for index in state.map.indexes:
        yield from ((index, shard.id) for shard in index.shards if state.id in shard.copies)


def index_folder(folder: Path, index: str) -> Path:
    if not _INDEX_ID.fullmatch(index):
        raise Damaged(f"the cluster map holds a malformed index id, {index!r:.80}")
    return folder / "indexes" / index


def shard_folder(folder: Path, index: str, shard: int) -> Path:
    return index_folder(folder, index) / str(shard)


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
        """Create new shards first, so that one missing from a stored map means damage."""
        state = ServerState(id=self.state.id, map=cluster_map)
        present = {(index.id, shard) for index, shard in own_shards(self.state)}
        for index, shard in own_shards(state):
            folder = ShardFiles(shard_folder(self.path, index.id, shard))
            if (index.id, shard) not in present and not folder.exists():
                folder.create()
        self._write(state)
        self.state = state

    def remove_dropped(self, cluster_map: ClusterMap) -> None:
        """Only a record of a drop deletes data. A map that merely lacks an index does not."""
        for drop in cluster_map.drops:
            if (folder := index_folder(self.path, drop.index)).exists():
                shutil.rmtree(folder, ignore_errors=True)
                # The record is soon forgotten, so nothing would remove what a power cut undid.
                with contextlib.suppress(OSError):
                    files.sync_folder(folder.parent)

    def close(self) -> None:
        self._lock.close()

    def _write(self, state: ServerState) -> None:
        files.write_sealed(self.path / STATE_FILE, _KIND, state.SerializeToString())
