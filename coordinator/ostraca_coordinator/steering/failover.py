"""Taking copies out of a shard and into it. Only an in-sync copy ever becomes the primary."""

from collections.abc import Iterable

from ostraca_coordinator.steering.outlook import Outlook
from ostraca_protos.cluster_pb2 import ClusterMap, Wish

Shard = ClusterMap.Shard


def fail_over(shard: Shard, wishes: Iterable[tuple[str, Wish]], outlook: Outlook) -> None:
    """`wishes` are those about this shard, each with the server that has it."""
    leaving = set(outlook.down)
    for server, wish in wishes:
        if wish.term == shard.term and wish.kind == Wish.LEAVE:
            leaving.add(server)
        elif wish.term == shard.term and server == shard.copies[0]:
            _grant(shard, wish)
    for joiner in [each for each in shard.joining if each.server in leaving]:
        dismiss(shard, joiner)
    # With no good copy alive, all stay in sync, and the first to return will do.
    staying = [server for server in shard.copies if server not in leaving]
    if len(staying) < len(shard.copies) and not outlook.up.isdisjoint(staying):
        if shard.copies[0] in leaving:
            staying.sort(key=lambda server: server not in outlook.up)
        set_copies(shard, staying)


def set_copies(shard: Shard, copies: list[str]) -> None:
    """Keep only these of the in-sync copies, the first as primary."""
    if copies[0] != shard.copies[0]:
        _begin_term(shard)
    shard.former.extend(server for server in shard.copies if server not in copies)
    shard.copies[:] = copies


def dismiss(shard: Shard, joiner: ClusterMap.Joiner) -> None:
    shard.former.append(joiner.server)
    shard.joining.remove(joiner)


def _grant(shard: Shard, wish: Wish) -> None:
    joiner = ClusterMap.Joiner(server=wish.server, since=wish.since)
    if wish.kind == Wish.NEW_TERM:
        _begin_term(shard)
    elif wish.kind == Wish.ADMIT and joiner in shard.joining:
        shard.joining.remove(joiner)
        shard.copies.append(joiner.server)
    elif wish.kind == Wish.EVICT and joiner in shard.joining:
        dismiss(shard, joiner)
    elif wish.kind == Wish.EVICT and not wish.since and wish.server in shard.copies[1:]:
        set_copies(shard, [server for server in shard.copies if server != wish.server])


def _begin_term(shard: Shard) -> None:
    """Joiners start again, since only the last term's primary knew how far they had got."""
    shard.term += 1
    for joiner in list(shard.joining):
        dismiss(shard, joiner)
