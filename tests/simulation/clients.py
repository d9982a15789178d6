"""Mirrors ostraca_coordinator.writes and .reader, with a client that retries at any coordinator."""

import math

from ostraca_core.limits import LEASE_SECONDS
from simulation.disk import IDS, Entry, within
from simulation.server_model import OTHER_MAP

READER_LEASE_SECONDS = 0.9 * LEASE_SECONDS


def write(world, request, ids, attempts):
    """Returns whether it was acknowledged."""
    entries = frozenset(Entry(request, id, IDS[id]) for id in ids)
    coordinator, done = None, {}
    for attempt in range(attempts):
        if not (coordinator and coordinator.alive) or world.random.random() < 0.2:
            coordinator, done = world.random.choice(world.coordinators), {}
        cluster_map, calls = coordinator.map, []
        route = world.route(cluster_map)
        for (server, (shard,)), span in zip(route.primaries, route.spans, strict=True):
            if (share := within(entries, span)) and not any(each.covers(span) for each in done):
                call = server, cluster_map.version, (route.id, shard), request, share
                calls.append(_call(coordinator, cluster_map, "write", *call, timeout=0.8))
        replies = []
        for call in calls:
            replies.append((yield call))
            done |= {each.span: each.applied for each in replies[-1] or ()}
        if all(replies):
            world.referee.note_acknowledged(entries, sum(done.values()))
            return True
        yield min(0.05 * 2**attempt, 0.5)
    return False


def read(world):
    """One attempt on every shard, each at any copy. Returns whether all of them answered."""
    coordinator, random = world.random.choice(world.coordinators), world.random
    due, oldest = frozenset(world.referee.acknowledged), world.clock.now - READER_LEASE_SECONDS
    cluster_map = coordinator.map
    route = world.route(cluster_map)
    if cluster_map.shared and not (yield from _hold_lease(coordinator, route, oldest)):
        return False
    if coordinator.map is not cluster_map:
        return False
    calls = [
        _call(
            coordinator, cluster_map, "read", random.choice(on), route.map_version, (route.id, id)
        )
        for id, on in route.copies.items()
    ]
    for call, span in zip(calls, route.spans, strict=True):
        if not (content := (yield call)):
            return False
        world.referee.note_read(within(due, span), content.entries, span)
    return True


def _hold_lease(coordinator, route, oldest):
    def late_rivals():
        confirmed = coordinator.sightings.confirmed
        return [each for each in sorted(route.rivals) if confirmed.get(each, -math.inf) < oldest]

    if coordinator.confirmed >= oldest or not late_rivals() or (yield from coordinator.refresh()):
        return True
    for rival in late_rivals():
        if address := coordinator.world.addresses(coordinator.map).get(rival):
            yield from coordinator.sync(address, wait=False)
    return not late_rivals()


def _call(coordinator, cluster_map, method, server, *arguments, **timeout):
    def call():
        address = world.addresses(cluster_map)[server]
        reply = yield world.network.call(
            coordinator.address, address, method, server, *arguments, **timeout
        )
        if reply is not OTHER_MAP:
            return reply
        coordinator.spawn(coordinator.sync(address))
        return None

    world = coordinator.world
    return world.people.spawn(call())
