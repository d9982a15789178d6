"""A cursor: where a page ended, and the statistics that the first page was scored with.

Later pages use those too, so a write between two pages cannot move a hit from one to the other.
"""

import base64
import struct
from typing import NamedTuple

import xxhash

from ostraca_core.errors import InvalidRequest
from ostraca_protos.cluster_pb2 import Position
from ostraca_protos.ostraca_pb2 import SearchRequest

# After a checksum: documents, words, score, and the sizes of the frequencies and the sort key.
_HEAD = struct.Struct("<qqdII")
_CHECKSUM_BYTES = 8


class Cursor(NamedTuple):
    documents: int
    words: int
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
    documents: int,
    words: int,
    frequencies: bytes,
    score: float,
    key: bytes,
    id: bytes,
) -> bytes:
    body = _HEAD.pack(documents, words, score, len(frequencies), len(key)) + frequencies + key + id
    return xxhash.xxh3_64_digest(body + query.encode(), seed) + body


def read_cursor(text: str, seed: int, query: str, terms: int) -> Cursor:
    try:
        data = base64.urlsafe_b64decode(text)
        checksum, body = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        documents, words, score, frequency_bytes, key_bytes = _HEAD.unpack_from(body)
    except (ValueError, struct.error):
        raise InvalidRequest("after is not a cursor") from None
    if (
        checksum != xxhash.xxh3_64_digest(body + query.encode(), seed)
        or frequency_bytes != 8 * terms
    ):
        raise InvalidRequest("this cursor is from another query, index, scorer, filter or sort")
    frequencies, rest = body[_HEAD.size :][:frequency_bytes], body[_HEAD.size + frequency_bytes :]
    position = Position(score=score, sort_key=rest[:key_bytes], id=rest[key_bytes:])
    return Cursor(documents, words, frequencies, position)
