"""One copy's part in its shard's protocol. Decisions only: nothing here does I/O or reads a clock.

This is primary and backups as in PacificA (Lin and others, 2008), with one commit in flight. A
commit is *pending* on a copy once it is in the log, *decided* once every in-sync copy has it, and
*published*, and so searchable, only after that. The primary logs a commit before it sends it, so
within a term a sequence number never stands for two commits.
"""

from typing import NamedTuple

from ostraca_protos.cluster_pb2 import ClusterMap, Wish


class Mark(NamedTuple):
    """A commit. Two logs that share one share all before it."""

    sequence: int
    term: int


class Verdict(NamedTuple):
    """What to do with a primary's message, in this order."""

    accepted: bool
    publish: bool = False  # The pending commit.
    discard: bool = False  # The pending commit.
    append: bool = False  # The message's commits, of which the last becomes pending.


class Duty:
    def __init__(self, me: str, entry: ClusterMap.Shard, restarted: bool) -> None:
        """`entry` is the shard in the stored map. No other map may be acted on."""
        self.me, self.entry = me, entry
        has_peers = len(entry.copies) > 1 or bool(entry.joining)
        # A restart forgets which joiners commits were waiting for. A new term starts them afresh.
        self._spent_term = entry.term if restarted and has_peers else None
        self.aligned = not has_peers  # As primary: every in-sync copy has this term's first log.
        self.heard = not restarted  # As backup: the primary has found this log to be current.
        self.unfit = False
        self._failed: set[str] = set()
        self._caught_up: set[str] = set()
        self._stopped_at: int | None = None

    def follow(self, entry: ClusterMap.Shard) -> bool:
        """Take a newer map. Returns whether a copy that older maps list may now fall behind."""
        # A joiner that had caught up may have been in sync, in a map that never came here.
        old, awaited, self.entry = self.entry, self.required, entry
        if entry.term != old.term:
            self.aligned = False
            self._failed.clear()
        if (entry.term, entry.sealed) != (old.term, old.sealed):
            self._stopped_at = None
        same_attempt = {each.server for each in entry.joining if each in old.joining}
        self._caught_up &= same_attempt
        self._failed &= same_attempt | (set(entry.copies) & set(old.copies))
        if self.me in old.copies and self.me not in entry.copies:
            self.unfit = False  # It has left, and gets another chance as a joiner.
        return entry.term != old.term or not awaited <= self.required

    @property
    def is_primary(self) -> bool:
        return self.entry.copies[0] == self.me

    @property
    def leads(self) -> bool:
        return self.is_primary and self.entry.term != self._spent_term

    @property
    def is_serving(self) -> bool:
        """Whether this is the primary, and has published every commit that was acknowledged."""
        return self.aligned and self.leads

    @property
    def is_in_doubt(self) -> bool:
        """Whether no other copy has seen this log since a restart. It may be an old folder's."""
        return not (self.heard or self.is_serving)

    @property
    def may_write(self) -> bool:
        return self.is_serving and not self.entry.sealed

    @property
    def required(self) -> set[str]:
        """The other servers that must hold a commit for it to be decided."""
        return {*self.entry.copies[1:], *self._caught_up}

    def note_answer(
        self, server: str, accepted: bool, published: int = 0, own_end: int = 0
    ) -> None:
        """Take a copy's answer to this term's latest message; or its failure to give one."""
        if published > own_end:
            self.unfit = True  # This folder is an old copy of itself.
        elif accepted:
            self._failed.discard(server)
        else:
            self._failed.add(server)

    def note_caught_up(self, joiner: ClusterMap.Joiner) -> None:
        """The joiner holds the whole log, and no commit is in flight."""
        if joiner in self.entry.joining:
            self._caught_up.add(joiner.server)

    def note_stopped(self, sequence: int) -> None:
        """No commit is in flight, and this is the last one."""
        if self.entry.sealed and self.is_serving:
            self._stopped_at = sequence

    def wishes(self) -> list[Wish]:
        entry, wishes = self.entry, []
        if self.unfit and len(entry.copies) > 1:
            wishes.append(Wish(kind=Wish.LEAVE))
        elif self.is_primary and not self.leads:
            wishes.append(Wish(kind=Wish.NEW_TERM))
        elif self.leads:
            attempts = {each.server: each.since for each in entry.joining}
            for server in sorted(self._failed | self._caught_up):
                kind = Wish.EVICT if server in self._failed else Wish.ADMIT
                wishes.append(Wish(kind=kind, server=server, since=attempts.get(server)))
            if self._stopped_at is not None:
                wishes.append(
                    Wish(kind=Wish.RESHAPE, since=entry.sealed, sequence=self._stopped_at)
                )
        for wish in wishes:
            wish.shard, wish.term = entry.id, entry.term
        return wishes

    def judge(
        self, published: Mark, pending: Mark | None, term: int, base: Mark, end: Mark
    ) -> Verdict:
        """Decide on a message whose commits follow `base`, which is decided, and reach `end`.

        It may be late, or a repeat.
        """
        if term != self.entry.term or self.is_primary:
            return Verdict(accepted=False)
        if publish := pending == base:
            published, pending = base, None
        if pending == end or published.sequence > base.sequence:
            return Verdict(pending == end or published.sequence >= end.sequence, publish)
        if published != base:
            return Verdict(False, publish)
        if pending and pending.term == term:
            return Verdict(accepted=end == base)
        # What is pending from an earlier term, and unknown to this primary, was never decided.
        return Verdict(True, publish, discard=pending is not None, append=end != base)
