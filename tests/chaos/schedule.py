"""Which faults come when. Nothing here does I/O; a name is a method of `Faults`."""

from typing import NamedTuple

RESIZING = ["reshard", "add_copies", "drain_server"]
SERVER_LOSSES = ["kill_server", "freeze_server", "restart_server", "wipe_server", "isolate_server"]
_CUTS = ["cut_primary_from_backup", "cut_coordinator_from_server"]
_COORDINATOR_LOSSES = ["kill_coordinator", "freeze_coordinator"]
_SHARED_ONLY = ["cut_coordinator_from_etcd", "cut_coordinator_from_clients", "split_cluster"]
_ETCD_LOSSES = ["kill_etcd_leader", "freeze_etcd_leader", "kill_etcd"]


class Episode(NamedTuple):
    """It starts on a healthy cluster. Its faults begin in order, and are mended in reverse."""

    faults: list[str]
    seconds: float = 2.0  # For which all of them hold.

    @property
    def is_mild(self):
        """Whether a copy of every shard stays within reach, so that no search may fail."""
        harmful = [each for each in self.faults if each not in RESIZING]
        return len(harmful) <= 1 and set(harmful) <= {*SERVER_LOSSES, *_CUTS[:1], *_ETCD_LOSSES}


# Between them, these two meet every kind.
_FILE_TOUR = [
    Episode(["reshard", "kill_server"], 1.0),
    Episode(["add_copies", "freeze_server"]),
    Episode(["wipe_server", "kill_coordinator"], 0.2),
    Episode(["drain_server", "isolate_server"]),
    Episode(["cut_primary_from_backup", "restart_server"], 0.2),
]
_ETCD_TOUR = [
    Episode(["reshard", "kill_etcd_leader", "cut_primary_from_backup"]),
    Episode(["cut_coordinator_from_etcd", "cut_coordinator_from_server"], 3.0),
    Episode(["split_cluster"]),
    Episode(["freeze_coordinator", "freeze_etcd_leader"]),
    Episode(["cut_coordinator_from_clients", "kill_etcd"]),
]


def tour(with_etcd):
    return _ETCD_TOUR if with_etcd else _FILE_TOUR


def random_episode(rng, with_etcd):
    """At most one from each family, in an order in which each can begin and be mended."""
    families = [RESIZING, SERVER_LOSSES, SERVER_LOSSES[:2], _CUTS, _CUTS, _COORDINATOR_LOSSES]
    families += [_SHARED_ONLY, _ETCD_LOSSES] if with_etcd else []
    faults = [rng.choice(each) for each in rng.sample(families, rng.choice([1, 2, 2, 3]))]
    if set(faults).isdisjoint(RESIZING) and rng.random() < 0.3:
        faults.append("reshard")
    # Resizing needs a cluster that answers, and a wipe one that has lost no copy yet.
    faults.sort(key=lambda name: (name not in RESIZING, name != "wipe_server"))
    return Episode(faults, rng.choice([0.1, 0.5, 1.0, 2.0, 3.0, 4.0, 7.0]))
