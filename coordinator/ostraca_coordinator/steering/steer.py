"""One round of steering: every change that the map is due, given what the servers say."""

from collections import defaultdict

from ostraca_coordinator.steering.failover import fail_over
from ostraca_coordinator.steering.outlook import Outlook
from ostraca_coordinator.steering.placement import Placer
from ostraca_coordinator.steering.resharding import Resharder, is_at_rest
from ostraca_protos.cluster_pb2 import ClusterMap, Wish

Server = ClusterMap.Server


def steer(new: ClusterMap, outlook: Outlook) -> None:
    """Edit a copy of the map, whose version is already the next one."""
    wishes: dict[tuple[str, int], list[tuple[str, Wish]]] = defaultdict(list)
    for server, its_wishes in outlook.wishes.items():
        for wish in its_wishes:
            wishes[wish.index, wish.shard].append((server, wish))
    for index in new.indexes:
        for shard in index.shards:
            fail_over(shard, wishes.get((index.id, shard.id), ()), outlook)
    _replace_unusable(new, outlook)
    if moving := [index for index in new.indexes if not is_at_rest(index)]:
        resharder = Resharder(new, wishes, outlook)
        for index in moving:
            resharder.advance(index)
    _let_servers_go(new, outlook)


def usable_servers(cluster_map: ClusterMap, up: frozenset[str]) -> list[str]:
    return [
        each.id for each in cluster_map.servers if each.id in up and each.state == Server.ACTIVE
    ]


def servers_in_use(cluster_map: ClusterMap) -> set[str]:
    used: set[str] = set()
    for index in cluster_map.indexes:
        for shard in index.shards:
            used.update(shard.copies, shard.former, (joiner.server for joiner in shard.joining))
        used.update(server for goal in index.goals for server in goal.servers)
    return used


def _replace_unusable(new: ClusterMap, outlook: Outlook) -> None:
    unusable = outlook.gone | {each.id for each in new.servers if each.state != Server.ACTIVE}
    if affected := [
        index
        for index in (new.indexes if unusable else ())
        if any(not unusable.isdisjoint(goal.servers) for goal in index.goals)
    ]:
        placer = Placer(new, usable_servers(new, outlook.up))
        for index in affected:
            placer.replace(index, unusable, outlook)


def _let_servers_go(new: ClusterMap, outlook: Outlook) -> None:
    """A drained server retires once it has deleted its shards, or at once if it is down."""
    if draining := [each for each in new.servers if each.state == Server.DRAINING]:
        used = servers_in_use(new)
        for server in draining:
            last = max(
                (each.version for each in new.drops if each.server in ("", server.id)), default=0
            )
            is_empty = outlook.stored.get(server.id, 0) >= last or server.id in outlook.down
            if server.id not in used and is_empty:
                server.state = Server.RETIRED
    # A folder that another has replaced is forgotten once nothing rests on it.
    taken = {each.address for each in new.servers if each.id in outlook.up}
    if replaced := [
        each for each in new.servers if each.id in outlook.gone and each.address in taken
    ]:
        used = servers_in_use(new)
        for server in replaced:
            if server.id not in used:
                new.servers.remove(server)
