"""Sizes that trade speed against memory and never change an answer. Tests make them tiny."""

import os
from typing import NamedTuple

import msgspec

from ostraca_core.limits import MIB


class Settings(NamedTuple):
    block_shift: int = 6  # A block of postings holds 1 << block_shift of them.
    window: int = 131_072  # The most documents that a search considers at a time.
    flush_bytes: int = 32 * MIB  # Of log, which a restart must replay.
    idle_seconds: float = 1.0  # A shard this long without writes is flushed and merged harder.

    @classmethod
    def from_environment(cls) -> Settings:
        """OSTRACA_TUNING holds any of these as a JSON object."""
        return cls(**msgspec.json.decode(os.environ.get("OSTRACA_TUNING", "{}")))
