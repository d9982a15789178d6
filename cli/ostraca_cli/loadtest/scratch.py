"""The index that takes a load test's writes, so that the user's own is only ever read."""

import contextlib
import hashlib
import re
import secrets
import time
from collections.abc import Iterator

from ostraca import Client, IndexStats, NotFound, OstracaError
from ostraca_cli.terminal import warn

_NAME = re.compile(r"loadtest-([0-9]+)-([0-9a-f]{12})-[0-9a-f]{8}")
_CLOCK_SKEW_SECONDS = 600


def scratch_name(expiry: int, token: str) -> str:
    """Ends in a checksum, so that no name chosen by a person passes for one of these."""
    stem = f"loadtest-{expiry}-{token}"
    return f"{stem}-{hashlib.blake2b(stem.encode(), digest_size=4).hexdigest()}"


def sweep(client: Client, tested: str) -> None:
    """Drop the scratch indexes of tests that were killed, once they cannot still be running."""
    for name in client.list_indexes():
        parts = _NAME.fullmatch(name)
        ours = parts and name == scratch_name(int(parts[1]), parts[2]) and name != tested
        if parts and ours and int(parts[1]) < time.time():
            _drop(client, name)


@contextlib.contextmanager
def scratch_index(client: Client, like: IndexStats, longest_seconds: float) -> Iterator[str]:
    expiry = int(time.time() + longest_seconds + _CLOCK_SKEW_SECONDS)
    name = scratch_name(expiry, secrets.token_hex(6))
    try:
        client.create_index(
            name, fields=like.fields or None, analyzer=like.analyzer, shards=len(like.shards)
        )
        yield name
    finally:
        _drop(client, name)


def _drop(client: Client, name: str) -> None:
    try:
        client.drop_index(name)
    except NotFound:
        pass
    except OstracaError as error:
        warn(f"warning: a scratch index may remain ({error}); run: ostraca drop {name}")
