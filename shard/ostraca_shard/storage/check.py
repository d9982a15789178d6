"""Verifying a shard server's data folder, without changing it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ostraca_core.errors import Damaged
from ostraca_shard.storage.data_folder import own_shards, read_state, shard_folder
from ostraca_shard.storage.shard_files import ShardFiles


class Finding(NamedTuple):
    subject: str
    problem: str | None


def check_folder(folder: Path) -> Iterator[Finding]:
    try:
        state = read_state(folder)
    except Damaged as error:
        yield Finding(str(folder), str(error))
        return
    yield Finding(str(folder), None)
    for index, shard in own_shards(state):
        subject = f"{folder}: index {index.name}, shard {shard}"
        try:
            ShardFiles(shard_folder(folder, index.id, shard)).read()
        except (Damaged, OSError) as error:
            yield Finding(subject, str(error))
        else:
            yield Finding(subject, None)
