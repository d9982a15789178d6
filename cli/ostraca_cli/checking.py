"""Verifies a shard server's folder, a coordinator's, or a folder that holds a whole cluster."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from ostraca_coordinator.acknowledged import read_acknowledged
from ostraca_coordinator.map_file import MAP_FILE, read_map
from ostraca_core import local_layout
from ostraca_core.errors import Damaged, InvalidRequest, Unavailable
from ostraca_protos.cluster_pb2 import ClusterMap
from ostraca_shard.storage.check import Finding, check_folder
from ostraca_shard.storage.data_folder import STATE_FILE, Key, read_state


def check_data(root: Path) -> list[Finding]:
    if not root.is_dir():
        raise InvalidRequest(f"{root} is not a folder")
    candidates = [
        root,
        local_layout.coordinator_folder(root),
        *local_layout.shard_server_folders(root, 0),
    ]
    coordinators = [each for each in candidates if (each / MAP_FILE).is_file()]
    servers = [
        each for each in candidates if (each / STATE_FILE).is_file() or (each / "indexes").is_dir()
    ]
    with contextlib.ExitStack() as locks:
        for folder in candidates:
            _hold_still(folder, locks)
        if not (coordinators or servers):
            raise InvalidRequest(f"{root} holds no data of a shard server, a coordinator or `up`")
        findings, maps = [], []
        acknowledged: dict[Key, int] = {}
        for folder in candidates:
            try:
                for index, shards in read_acknowledged(folder).items():
                    acknowledged |= {(index, shard): end for shard, end in shards.items()}
            except Damaged as error:
                findings.append(Finding(str(folder), str(error)))
        for folder in coordinators:
            try:
                maps.append(read_map(folder))
            except Damaged as error:
                findings.append(Finding(str(folder), str(error)))
            else:
                findings.append(Finding(f"{folder}: the cluster map", None))
        for folder in servers:
            findings += check_folder(folder, acknowledged)
        if root not in coordinators + servers:
            findings += _find_missing(root, servers, maps)
        return findings


def _hold_still(folder: Path, locks: contextlib.ExitStack) -> None:
    """A running server replaces files as they are read, which would look like damage."""
    if (folder / "lock").is_file():
        lock = locks.enter_context((folder / "lock").open("rb"))
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Unavailable(f"{folder} is in use by a running Ostraca; stop it first") from None


def _find_missing(root: Path, servers: list[Path], maps: list[ClusterMap]) -> Iterator[Finding]:
    """Each folder may be sound by itself while another is gone, emptied or another cluster's."""
    states = []
    for folder in servers:
        with contextlib.suppress(Damaged):  # It is among the findings already.
            states.append(read_state(folder))
    newest = max(maps or [each.map for each in states], key=lambda each: each.version, default=None)
    if newest is None:
        return
    map_path = local_layout.coordinator_folder(root) / MAP_FILE
    if newest.version and not map_path.exists():
        problem = f"{map_path} is missing; the next start recovers it from the shard servers"
        yield Finding(str(map_path.parent), problem)
    present = {state.id for state in states}
    addresses = {server.id: server.address for server in newest.servers}
    for index in newest.indexes:
        for number, shard in enumerate(index.shards):
            subject = f"{root}: index {index.name}, shard {number}"
            for server in [each for each in shard.copies if each not in present]:
                problem = (
                    f"the folder of its copy on {addresses[server]} is missing, damaged, "
                    "replaced or kept elsewhere"
                )
                yield Finding(subject, f"{subject}: {problem}")
