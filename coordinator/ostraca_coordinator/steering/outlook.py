"""What a coordinator believes about the shard servers. Being wrong costs time, never a write."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ostraca_protos.cluster_pb2 import Wish


class Outlook(NamedTuple):
    """Servers are named by id. One that has only just stopped answering is neither up nor down."""

    up: frozenset[str]
    down: frozenset[str]
    gone: frozenset[str]  # Down for long, or replaced by another folder.
    stored: Mapping[str, int]  # The newest map version that each has stored.
    wishes: Mapping[str, Sequence[Wish]]
