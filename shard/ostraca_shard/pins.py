"""Which view a read gets: the current one, or one that an earlier round of its search pinned."""

import time
from collections.abc import Sequence
from operator import is_

from ostraca_protos.cluster_pb2 import Call
from ostraca_shard.search.view import Snapshot, View

_Shards = tuple[object, ...]  # An index's id, then some of its shards.


class Pins:
    def __init__(self) -> None:
        self._current: dict[_Shards, View] = {}
        self._pinned: dict[tuple[_Shards, tuple[int, ...]], tuple[View, float]] = {}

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
        pinned = self._pinned.get((shards, tuple(versions))) if call.pinned else None
        return pinned[0] if pinned else None

    def pin(self, call: Call, view: View) -> None:
        if call.pin_seconds:
            key = ((call.index, *call.shards), tuple(view.versions))
            _, expires = self._pinned.get(key, (view, 0.0))
            self._pinned[key] = view, max(expires, time.monotonic() + call.pin_seconds)

    def expire(self) -> None:
        """Let go of old views, and with them of the segments that merges have replaced."""
        now = time.monotonic()
        self._current.clear()
        self._pinned = {key: pin for key, pin in self._pinned.items() if pin[1] > now}
