"""Folders on one machine: the user's cache, and a cluster as `up` and `Client.local` keep it."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("OSTRACA_CACHE") or platformdirs.user_cache_dir("ostraca"))


def coordinator_folder(root: Path) -> Path:
    return root / "coordinator"


def shard_server_folders(root: Path, count: int) -> list[Path]:
    """At least `count`; more if the folder has had more, since those may hold shards."""
    suffixes = [path.name.removeprefix("shard-") for path in root.glob("shard-*")]
    present = [int(suffix) + 1 for suffix in suffixes if suffix.isdecimal()]
    return [root / f"shard-{number}" for number in range(max([count, *present]))]
