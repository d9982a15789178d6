"""Mirrors ostraca_shard.replication.copy and .filling, around the real Duty and Backlog.

Where they raise, this returns None.
"""

from typing import NamedTuple

from ostraca_core.limits import LEASE_SECONDS
from ostraca_shard.replication.backlog import Backlog
from ostraca_shard.replication.duty import Mark, Verdict
from simulation.clock import Future, Lock


class Replicate(NamedTuple):
    term: int
    base: Mark
    end: Mark
    records: tuple = ()


class Held(NamedTuple):
    accepted: bool
    published: Mark
    end: Mark


class Copy:
    def __init__(self, server, key, span, log, duty):
        self.key, self.span, self.log, self.duty = key, span, log, duty
        self._server, self._world, self._clock = server, server.world, server.clock
        self._turn, self._backlog, self._chores = Lock(), Backlog(), {}
        self._news, self._closed, self._fenced_until = Future(self._clock), False, 0.0
        if not duty.heard or duty.entry.born:
            self._fence()

    def follow(self, entry):
        if self.duty.follow(entry):
            self._fence()
        self._trim_backlog()
        self._news.finish()
        self._start_chores()

    def close(self):
        self._closed = True
        self._news.finish()
        for chore in self._chores.values():
            chore.end()
        yield self._turn

    def in_turn(self, step):
        def take():
            yield self._turn
            return None if self._closed else (yield from step)

        return self._server.spawn(take())

    def flush(self, last_sequence=None):
        yield self._world.disk_seconds()
        if self.log.pending and self.log.pending.sequence == last_sequence:
            self.log.publish()
        self.log.flush()
        return self.log.published

    @property
    def is_current(self):
        duty = self.duty
        return duty.is_serving if duty.is_primary else duty.heard and not self.log.pending

    def held(self, accepted=True):
        return Held(accepted, self.log.mark, self.log.end)

    # As a backup.

    def settle(self):
        duty = self.duty
        if not duty.is_primary:
            answer = yield from self._server.ask(duty.entry.copies[0], self.key, "decided")
            if answer and self._judge(answer) == Verdict(accepted=True):
                duty.heard = True
                return True
            if answer and (held := (yield self.in_turn(self.receive(answer)))) and held.accepted:
                return True
        return self.is_current

    def receive(self, message):
        log, duty, verdict = self.log, self.duty, self._judge(message)
        if any(verdict[1:]):
            yield self._world.disk_seconds()
        if verdict.publish:
            log.publish()
        if verdict.discard:
            self._world.counts["discards"] += 1
            log.discard()
            yield self._world.disk_seconds()
        if verdict.append:
            log.append(message.records)
        self._world.counts["messages of deposed primaries"] += message.term < duty.entry.term
        duty.heard |= verdict.accepted
        if duty.me in duty.entry.copies and message.base.sequence > log.end.sequence:
            duty.unfit = True
        return self.held(verdict.accepted and message.term == duty.entry.term)

    def _judge(self, message):
        return self.duty.judge(self.log.mark, self.log.pending, *message[:3])

    # As the primary.

    def decided(self):
        if self.duty.is_serving:
            return Replicate(self.duty.entry.term, self.log.mark, self.log.mark)
        return None

    def commit(self, request, entries):
        yield self._turn
        duty, entry, log, world = self.duty, self.duty.entry, self.log, self._world
        if not duty.may_write or log.pending:
            return None
        yield world.disk_seconds()
        receipts = log.stage(request, entries, self.span, entry.term)
        if not log.pending:
            world.counts["retries answered from receipts"] += 1
        else:
            world.referee.note_logged(self.key, duty.me, log.record)
            if len(entry.copies) == 1 and not entry.joining and not entry.former:
                log.publish()
            elif not (yield from self._decide(entry.term)):
                return None
        duty.unfit = False
        while (wait := self._fenced_until - self._clock.now) > 0:
            yield wait + 1e-9
        world.referee.note_answered(entries)
        return receipts

    def _decide(self, term):
        log, duty, sends = self.log, self.duty, {}
        base, end, record = log.mark, log.end, log.record
        message = Replicate(term, base, end, (record,) if record else ())
        while leads := not self._closed and duty.entry.term == term and duty.leads:
            required = duty.required
            for server in sorted(sends.keys() - required):
                sends.pop(server).end()
            for server in sorted(required - sends.keys()):
                sends[server] = self._server.spawn(self._deliver(server, message))
            if all(each.done for each in sends.values()):
                break
            self._news = Future(self._clock)
            yield self._news
        for each in sends.values():
            each.end()
        if leads and record:
            self._backlog.add(base, end, record)
            self._trim_backlog()
            yield self._world.disk_seconds()
            log.publish()
        return leads

    def _deliver(self, server, message):
        while True:
            held = yield from self._server.ask(server, self.key, "receive", message)
            accepted, published = (held.accepted, held.published.sequence) if held else (False, 0)
            if message.term == self.duty.entry.term:
                self.duty.note_answer(server, accepted, published, message.end.sequence)
            if accepted and published <= message.end.sequence:
                self._news.finish()
                return
            yield 0.2

    def _align(self, term):
        def align():
            if decided := (yield from self._decide(term)):
                self.duty.aligned = self.duty.entry.term == term
            return decided

        if (yield self.in_turn(align())):
            self._start_chores()

    def _stop_writes(self):
        def stop():
            yield from self.flush()
            if not self.log.pending:
                self.duty.note_stopped(self.log.mark.sequence)

        yield self.in_turn(stop())

    def _start_chores(self):
        duty, entry, wanted = self.duty, self.duty.entry, {}
        if duty.leads and not duty.aligned:
            wanted["align", entry.term] = self._align(entry.term)
        elif entry.sealed:
            wanted["seal", entry.term, entry.sealed] = self._stop_writes()
        for joiner in entry.joining if duty.is_serving else ():
            wanted[joiner.server, joiner.since] = self._fill(joiner, entry.term)
        for name in [name for name in self._chores if name not in wanted]:
            self._chores.pop(name).end()
        for name, steps in wanted.items():
            if name not in self._chores and not self._closed:
                self._chores[name] = self._server.spawn(steps)

    def _trim_backlog(self):
        entry = self.duty.entry
        is_wanted = (entry.joining or entry.former) and self.duty.leads
        self._backlog.trim(self._world.backlog_bytes if is_wanted else 0)

    def _fence(self):
        if self._server.map.shared:
            self._fenced_until = self._clock.now + LEASE_SECONDS

    # Filling a joiner.

    def _fill(self, joiner, term):
        def ask(*call):
            held = yield from self._server.ask(joiner.server, self.key, *call)
            return held if held and held.accepted else None

        def send_commits(base):
            records, end = backlog.following(base, 150)
            return (yield from ask("receive", Replicate(term, base, end, tuple(records)))) and end

        def find_start():
            held = yield from ask("fill", joiner, None)
            if not held or held.published.sequence > log.end.sequence:
                return None
            for mark in (held.end, held.published):
                if mark in backlog or mark == log.mark:
                    self._world.counts["fills from the backlog"] += mark != log.mark
                    return mark
            image = yield self.in_turn(self.flush())
            return image and (yield from ask("fill", joiner, image)) and image.mark

        log, backlog = self.log, self._backlog
        mark = yield from find_start()
        while mark and backlog.following(mark, 50)[1] in backlog:
            mark = yield from send_commits(mark)
        if mark:
            yield self._turn
            mark = yield from send_commits(mark)
            while mark in backlog:
                mark = yield from send_commits(mark)
        if mark == log.end:
            self.duty.note_caught_up(joiner)
        else:
            name = joiner.server, joiner.since
            self._chores[name] = self._server.spawn(self._give_up(joiner))

    def _give_up(self, joiner):
        """A task of its own, so that the turn is free meanwhile."""
        yield 0.2
        self.duty.note_answer(joiner.server, accepted=False)
