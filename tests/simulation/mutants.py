"""Deliberate faults in the real decisions, each with the invariant that it should break."""

from typing import NamedTuple

from ostraca_coordinator.steering import failover, steer
from ostraca_coordinator.steering.resharding import Resharder
from ostraca_protos.cluster_pb2 import Wish
from ostraca_shard.replication.duty import Duty, Verdict
from simulation.referee import FRESH, KEPT, LIVE, NEEDED, ONE_HISTORY, ONE_OWNER, ONE_PRIMARY

MUTANTS = {}


class Mutant(NamedTuple):
    breaks: str
    owner: object
    name: str
    replacement: object


def mutant(breaks, owner, name):
    """The function stands in for `owner.name`, and is given the real one first."""

    def register(function):
        real = getattr(owner, name)
        is_property = isinstance(real, property)

        def changed(*arguments):
            return function(real.fget if is_property else real, *arguments)

        replacement = property(changed) if is_property else changed
        MUTANTS[function.__name__] = Mutant(breaks, owner, name, replacement)

    return register


@mutant(KEPT, Duty, "required")
def acknowledges_without_the_last_backup(real, duty):
    return real(duty) - {duty.entry.copies[-1]}


@mutant(KEPT, Duty, "required")
def skips_a_failed_copy_before_the_map_does(real, duty):
    return real(duty) - duty._failed


@mutant(KEPT, Duty, "required")
def does_not_wait_for_a_joiner_that_caught_up(real, duty):
    return real(duty) & set(duty.entry.copies)


@mutant(KEPT, Duty, "judge")
def takes_any_commit_of_the_right_number_for_the_same(real, duty, published, pending, term, *marks):
    if pending and pending.sequence == marks[1].sequence:
        pending = marks[1]
    return real(duty, published, pending, term, *marks)


@mutant(KEPT, Duty, "judge")
def obeys_a_deposed_primary(real, duty, published, pending, term, base, end):
    if term < duty.entry.term and published == base != end:
        return Verdict(True, discard=pending is not None, append=True)
    return real(duty, published, pending, term, base, end)


@mutant(ONE_HISTORY, Duty, "judge")
def publishes_what_is_not_decided(real, duty, published, pending, term, base, end):
    verdict = real(duty, published, pending, term, base, end)
    return Verdict(True, publish=True) if verdict.discard else verdict


@mutant(FRESH, Duty, "is_serving")
def serves_reads_before_aligning(_, duty):
    return duty.leads


@mutant(FRESH, Duty, "follow")
def does_not_wait_out_the_lease(real, duty, entry):
    real(duty, entry)
    return False


@mutant(ONE_OWNER, Duty, "may_write")
def writes_to_a_sealed_shard(_, duty):
    return duty.is_serving


@mutant(LIVE, Duty, "wishes")
def never_asks_for_a_new_term(real, duty):
    return [wish for wish in real(duty) if wish.kind != Wish.NEW_TERM]


@mutant(ONE_PRIMARY, failover, "_begin_term")
def fails_over_within_a_term(real, shard):
    real(shard)
    shard.term -= 1


@mutant(KEPT, steer, "fail_over")
def promotes_a_copy_that_fell_behind(real, shard, wishes, outlook):
    behind = [*shard.former, *(joiner.server for joiner in shard.joining)]
    if outlook.down.issuperset(shard.copies) and (alive := outlook.up.intersection(behind)):
        failover.set_copies(shard, [min(alive)])
    real(shard, wishes, outlook)


@mutant(KEPT, failover, "_grant")
def admits_a_joiner_for_an_earlier_attempt(real, shard, wish):
    attempts = {joiner.server: joiner.since for joiner in shard.joining}
    if wish.kind == Wish.ADMIT:
        wish = Wish(kind=wish.kind, server=wish.server, since=attempts.get(wish.server))
    real(shard, wish)


@mutant(NEEDED, Resharder, "advance")
def forgets_parents_before_every_copy_has_split(real, resharder, index):
    for shard in index.shards:
        del shard.parents[:]
    real(resharder, index)


@mutant(NEEDED, Resharder, "_place")
def deletes_old_copies_before_the_shard_is_whole(real, resharder, index, shard, wanted):
    for server in shard.former:
        resharder._drop(index, shard, server)
    real(resharder, index, shard, wanted)


@mutant(ONE_OWNER, Resharder, "_reshape")
def keeps_a_shard_beside_its_halves(real, *arguments):
    real(*arguments)
    return False
