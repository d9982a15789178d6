"""The folder of a cluster on one machine, which `ostraca up` and `Client.local` share."""

from pathlib import Path


def coordinator_folder(root: Path) -> Path:
    return root / "coordinator"


def shard_server_folders(root: Path, count: int) -> list[Path]:
    """At least `count`; more if the folder has had more, since those may hold shards."""
    suffixes = [path.name.removeprefix("shard-") for path in root.glob("shard-*")]
    present = [int(suffix) + 1 for suffix in suffixes if suffix.isdecimal()]
    return [root / f"shard-{number}" for number in range(max([count, *present]))]
