"""Where a lone coordinator keeps the cluster map. Its lock makes it the map's only writer."""

import asyncio
import threading
from pathlib import Path

from ostraca_core import files
from ostraca_core.errors import Unavailable
from ostraca_protos.cluster_pb2 import ClusterMap

MAP_FILE = "map"
_KIND = b"OMAP"


def read_map(folder: Path) -> ClusterMap:
    return ClusterMap.FromString(files.read_sealed(folder / MAP_FILE, _KIND))


class MapFile:
    shared = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.folder: Path | None = folder
        # A swap goes on in its thread after its caller is cancelled.
        self._swapping = threading.Lock()
        self._lock = files.lock_folder(folder)
        try:
            self.current = read_map(folder) if (folder / MAP_FILE).exists() else ClusterMap()
        except BaseException:
            self._lock.close()
            raise

    async def read(self) -> ClusterMap:
        return self.current

    async def swap(self, expected_version: int, new: ClusterMap) -> bool:
        return await asyncio.to_thread(self._swap, expected_version, new)

    async def lead(self, wanted: bool) -> bool:
        return True

    async def close(self) -> None:
        with self._swapping:
            self._lock.close()

    def _swap(self, expected_version: int, new: ClusterMap) -> bool:
        with self._swapping:
            if self._lock.closed:
                raise Unavailable("the coordinator is stopping")
            if self.current.version != expected_version:
                return False
            try:
                files.write_sealed(self._folder / MAP_FILE, _KIND, new.SerializeToString())
            except OSError as error:
                raise Unavailable(
                    f"cannot store the cluster map in {self._folder}: {error.strerror}"
                ) from None
            self.current = new
            return True
