"""The invariants, checked with a view of every disk and every version of the map."""

import math
from itertools import pairwise

from ostraca_coordinator.cluster_map import replicas_of
from ostraca_coordinator.steering.placement import spans
from simulation.clients import READER_LEASE_SECONDS
from simulation.disk import within

KEPT = "every in-sync copy holds every published write"
ONCE = "a write applies once"
ONE_HISTORY = "a published commit is never rolled back, and logs have no gaps"
ONE_PRIMARY = "a term has one primary"
ONE_OWNER = "a hash has one owner"
FRESH = "a read sees every write acknowledged before it"
NEEDED = "no copy is given up while it is needed"
LIVE = "once faults stop, the cluster reaches its goals and serves"


class Violation(AssertionError):
    def __init__(self, invariant, *facts):
        super().__init__(f"broken: {invariant}: {facts}")
        self.invariant = invariant


def require(holds, invariant, *facts):
    if not holds:
        raise Violation(invariant, *facts)


class Referee:
    def __init__(self, world):
        self._world, self.is_due = world, False
        self.acknowledged, self._published = set(), set()
        self._commits, self._primaries = {}, {}
        self._layouts = []  # For each map: its version, when it was replaced, and its shards.
        self._due = {}  # By span: the published entries in it.

    def audit(self):
        self.is_due = False
        for key, span, copies, born, parents in self._layouts[-1][2]:
            if (due := self._due.get(span)) is None:
                due = self._due[span] = within(self._published, span)
            for server in copies:
                held = self._held(server, key, born, parents)
                require(held is not None, NEEDED, "its files are gone", server, key[1])
                require(due <= held, KEPT, server, key[1])

    def note_logged(self, key, server, record):
        self._note_primary(key, record.mark.term, server)

    def note_published(self, key, before, record):
        require(record.mark.sequence == before.mark.sequence + 1, ONE_HISTORY, key[1], record)
        require(before.entries.isdisjoint(record.entries), ONCE, key[1], record)
        if known := self._commits.get((key, record.mark.sequence)):
            require(known == (before.mark, record), ONE_HISTORY, key[1], known, record)
            return
        owned = {each[0]: each[1] for each in self._layouts[-1][2]}
        require(key in owned, ONE_OWNER, "a replaced shard took a write", key[1])
        require(within(record.entries, owned[key]) == record.entries, ONE_OWNER, key[1], record)
        require(self._published.isdisjoint(record.entries), ONCE, key[1], record)
        self._commits[key, record.mark.sequence] = before.mark, record
        self._published |= record.entries
        self._due.pop(owned[key], None)
        self.is_due = True

    def note_answered(self, entries):
        """Real reads seldom hit the worst moment, so try every one that a lease would allow."""
        world = self._world
        for version, replaced, shards in reversed(self._layouts if world.shared else ()):
            if replaced < world.clock.now - READER_LEASE_SECONDS:
                break
            for key, span, copies, born, parents in shards:
                for server in copies:
                    if world.folders[server].map.version <= version:
                        held = self._held(server, key, born, parents) or frozenset()
                        require(within(entries, span) <= held, FRESH, server, key[1], version)

    def note_acknowledged(self, entries, applied):
        require(entries <= self._published, KEPT, "acknowledged but not published", entries)
        require(applied == len(entries), ONCE, "the answer counts", applied, entries)
        self.acknowledged |= entries
        self._world.counts["acknowledged writes"] += 1

    def note_read(self, due, seen, span):
        require(due <= seen, FRESH, due - seen)
        require(seen <= self._published, ONE_HISTORY, seen - self._published)
        require(within(seen, span) == seen, ONE_OWNER, span)
        self._world.counts["reads"] += 1

    def note_map(self, old, new, outlook=None):
        (index,), world, shards = new.indexes, self._world, []
        if world.trace:
            world.log(_describe(new))
        firsts = [shard.first_hash for shard in index.shards]
        require(firsts[0] == 0 and all(a < b for a, b in pairwise(firsts)), ONE_OWNER, firsts)
        before = {shard.id: shard for each in old.indexes for shard in each.shards}
        for shard, span in zip(index.shards, spans(index.shards), strict=True):
            key, copies = (index.id, shard.id), tuple(shard.copies)
            self._note_primary(key, shard.term, copies[0])
            parents = [(index.id, parent.id) for parent in shard.parents]
            shards.append((key, span, copies, shard.born, parents))
            if (was := before.get(shard.id)) is None:
                world.counts["joins" if len(parents) > 1 else "splits"] += bool(parents)
            elif was != shard:
                self._note_shard(was, shard, outlook)
        for drop in new.drops:
            for key, _, copies, _, _ in shards if drop.version == new.version else ():
                is_spare = drop.server not in ("", *copies) and len(copies) >= replicas_of(index)
                require(key[1] != drop.shard or is_spare, NEEDED, drop)
        if self._layouts:
            self._layouts[-1][1] = world.clock.now
        self._layouts.append([new.version, math.inf, shards])
        self._due.clear()
        self.is_due = True

    def _note_shard(self, old, new, outlook):
        counts, left = self._world.counts, set(old.copies) - set(new.copies)
        require(new.term >= old.term, ONE_PRIMARY, old, new)
        if left and not outlook.wishes.get(old.copies[0]):
            require(not outlook.up.isdisjoint(new.copies), NEEDED, "no live copy is left", new)
        if new.copies[0] != old.copies[0]:
            counts["failovers" if old.copies[0] in outlook.down else "handovers"] += 1
        elif new.term > old.term:
            counts["terms of restarted primaries"] += 1
        counts["evictions"] += bool(left - {old.copies[0]})
        counts["admissions"] += len(set(new.copies) - set(old.copies))
        counts["seals lifted"] += bool(old.sealed and not new.sealed)

    def _note_primary(self, key, term, server):
        require(
            self._primaries.setdefault((key, term), server) == server, ONE_PRIMARY, key[1], term
        )

    def _held(self, server, key, born, parents):
        """The entries that a copy has, or will have once it is made. None if it never will be."""
        folder = self._world.folders[server]
        if log := folder.logs.get(key):
            return log.entries
        if not born:
            return None if folder.map.version else frozenset()
        if folder.map.version >= born or not parents or any(k not in folder.logs for k in parents):
            return None
        return frozenset().union(*(folder.logs[each].entries for each in parents))


def _describe(cluster_map):
    (index,) = cluster_map.indexes
    shards = [
        f"{each.id}: term {each.term} on {each.copies}"
        + "".join(f" +{joiner.server}" for joiner in each.joining)
        + "".join(f" -{server}" for server in each.former)
        + " sealed" * bool(each.sealed)
        for each in index.shards
    ]
    servers = [f"{each.id} {each.State.Name(each.state)}" for each in cluster_map.servers]
    return f"map {cluster_map.version} {shards} to {[g.servers for g in index.goals]} {servers}"
