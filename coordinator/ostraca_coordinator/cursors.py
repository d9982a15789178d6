"""A cursor: where a page ended, and the statistics that the first page was scored with.

Later pages use those too, so a write between two pages cannot move a hit from one to the other.
"""

import base64
import io
import struct
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import xxhash

from ostraca_core.errors import InvalidRequest
from ostraca_protos.cluster_pb2 import Position
from ostraca_protos.ostraca_pb2 import SearchRequest

# After a checksum: the score, and the sizes of the frequencies, the sort key and the id.
_HEAD = struct.Struct("<dIII")
_CHECKSUM_BYTES = 8


class FirstPage(NamedTuple):
    """What held when the first page was searched, for all the queries of its batch."""

    documents: int
    words: int
    absent_fields: list[str]  # So `name:word` keeps its meaning if the field appears or vanishes.
    failed_shards: list[int]  # Of any page so far: their better hits are behind the cursor.


class Cursor(NamedTuple):
    first_page: FirstPage
    frequencies: bytes
    position: Position


def search_seed(index_id: str, request: SearchRequest) -> int:
    """Sums up everything but the query that decides the order of hits."""
    deciding = SearchRequest(
        index=index_id,
        scorer=request.scorer or "bm25",
        match_all=request.match_all,
        no_operators=request.no_operators,
        where=sorted(request.where, key=lambda condition: condition.field),
        sort=request.sort,
    )
    return xxhash.xxh3_64_intdigest(deciding.SerializeToString())


def write_cursor(
    seed: int,
    query: str,
    first_page: bytes,
    frequencies: bytes,
    score: float,
    key: bytes,
    id: bytes,
) -> bytes:
    body = (
        _HEAD.pack(score, len(frequencies), len(key), len(id)) + frequencies + key + id + first_page
    )
    return xxhash.xxh3_64_digest(body + query.encode(), seed) + body


def read_cursor(request: SearchRequest, seed: int, queries: Sequence[str]) -> Cursor:
    if len(queries) != 1:
        raise InvalidRequest("a cursor belongs to one query")
    try:
        data = io.BytesIO(base64.urlsafe_b64decode(request.after))
        checksum, body = data.read(_CHECKSUM_BYTES), data.getvalue()[_CHECKSUM_BYTES:]
        score, *sizes = _HEAD.unpack(data.read(_HEAD.size))
        frequencies, key, id = map(data.read, sizes)
        first_page = msgspec.msgpack.decode(data.read(), type=FirstPage)
    except ValueError, struct.error, msgspec.DecodeError:
        raise InvalidRequest("after is not a cursor") from None
    if checksum != xxhash.xxh3_64_digest(body + queries[0].encode(), seed):
        raise InvalidRequest("this cursor is from another query, index, scorer, filter or sort")
    if first_page.failed_shards and not request.allow_partial:
        raise InvalidRequest("this cursor is from a partial page: start again, or allow_partial")
    return Cursor(first_page, frequencies, Position(score=score, sort_key=key, id=id))
