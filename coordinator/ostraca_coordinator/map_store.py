"""Where the cluster map is kept: one value, changed only by compare-and-swap."""

from pathlib import Path
from typing import Protocol

from ostraca_protos.cluster_pb2 import ClusterMap


class MapStore(Protocol):
    """Every method raises Unavailable, within a few seconds, if the store cannot be used."""

    shared: bool  # Whether other coordinators may change the map too.
    folder: Path | None  # The coordinator's own, if it has one.

    async def read(self) -> ClusterMap:
        """The map as it was at some moment during the call; an empty one if there is none yet."""

    async def swap(self, expected_version: int, new: ClusterMap) -> bool:
        """Store `new` durably, if the map is at that version. One that raises may still land."""

    async def lead(self, wanted: bool) -> bool:
        """Take, keep or give up the job of steering. It lapses unless asked for every second."""

    async def close(self) -> None: ...
