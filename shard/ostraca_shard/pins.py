"""Which view a read gets: the current one, or one that an earlier round of its search pinned."""

import time
from collections.abc import Sequence
from operator import is_
from typing import NamedTuple

from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import Call
from ostraca_shard.search.view import Snapshot, View

_Shards = tuple[object, ...]  # An index's id, then some of its shards.


class Pin(NamedTuple):
    view: View
    schema: Schema
    expires: float


class Pins:
    def __init__(self) -> None:
        self._current: dict[_Shards, View] = {}
        self._pinned: dict[tuple[_Shards, tuple[int, ...]], Pin] = {}

    def view_for(
        self, call: Call, snapshots: Sequence[Snapshot], numbers: Sequence[int]
    ) -> View | None:
        """Returns None if the versions that the call names have passed."""
        shards = (call.index, *call.shards)
        view = self._current.get(shards)
        if (
            view is None
            or view.numbers != numbers
            or not all(map(is_, view.snapshots, snapshots, strict=True))
        ):
            view = self._current[shards] = View(snapshots, numbers)
        versions = list(call.versions)
        if not versions or versions == view.versions:
            return view
        return pin.view if (pin := self.held_for(call)) else None

    def held_for(self, call: Call) -> Pin | None:
        key = (call.index, *call.shards), tuple(call.versions)
        return self._pinned.get(key) if call.pinned else None

    def pin(self, call: Call, view: View, schema: Schema) -> None:
        if call.pin_seconds:
            key = (call.index, *call.shards), tuple(view.versions)
            earlier, expires = self._pinned.get(key), time.monotonic() + call.pin_seconds
            self._pinned[key] = Pin(view, schema, max(earlier.expires if earlier else 0, expires))

    def expire(self) -> None:
        """Let go of old views, and with them of the segments that merges have replaced."""
        now = time.monotonic()
        self._current.clear()
        self._pinned = {key: pin for key, pin in self._pinned.items() if pin.expires > now}
