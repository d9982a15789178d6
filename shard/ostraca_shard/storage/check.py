"""Verifying a shard server's data folder, without changing it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ostraca_core.errors import Damaged
from ostraca_shard.storage.data_folder import Key, listings, read_state, shard_folder
from ostraca_shard.storage.shard_files import ShardFiles


class Finding(NamedTuple):
    subject: str
    problem: str | None


def check_folder(folder: Path, acknowledged: Mapping[Key, int]) -> Iterator[Finding]:
    """`acknowledged` is how far each shard's log is known to reach."""
    try:
        state = read_state(folder)
    except Damaged as error:
        yield Finding(str(folder), str(error))
        return
    yield Finding(str(folder), None)
    for key, (index, shard, number, _) in listings(state.map, state.id):
        if state.id not in shard.copies:
            continue  # It is being filled, and nothing rests on it yet.
        subject = f"{folder}: index {index.name}, shard {number}"
        try:
            end = ShardFiles(shard_folder(folder, *key)).read().log.sequence
        except (Damaged, OSError) as error:
            yield Finding(subject, str(error))
        else:
            is_old = len(shard.copies) == 1 and end < acknowledged.get(key, 0)
            yield Finding(subject, f"{subject}: it lacks acknowledged writes" if is_old else None)
