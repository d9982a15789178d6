"""A primary's latest decided commits, from which a copy that was briefly away catches up."""

from collections import OrderedDict

from ostraca_shard.replication.duty import Mark

_BYTES_PER_ENTRY = 300


class Backlog:
    def __init__(self) -> None:
        self._after: OrderedDict[Mark, tuple[Mark, bytes]] = OrderedDict()  # By the commit before.
        self._size = 0
        self.bytes_ever_added = 0

    def __contains__(self, base: Mark) -> bool:
        return base in self._after

    def add(self, base: Mark, mark: Mark, record: bytes) -> None:
        self._after[base] = mark, record
        self._size += (size := len(record) + _BYTES_PER_ENTRY)
        self.bytes_ever_added += size

    def trim(self, most_bytes: int) -> None:
        while self._size > most_bytes:
            _, (_, record) = self._after.popitem(last=False)
            self._size -= len(record) + _BYTES_PER_ENTRY

    def following(self, base: Mark, most_bytes: int) -> tuple[list[bytes], Mark]:
        """Return the next commits, up to the one that passes the size, and the last's mark."""
        records = []
        while base in self._after and most_bytes > 0:
            base, record = self._after[base]
            records.append(record)
            most_bytes -= len(record)
        return records, base
