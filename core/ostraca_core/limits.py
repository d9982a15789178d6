"""The limits that every part of a cluster enforces alike."""

import re

from ostraca_core.errors import InvalidRequest

MIB = 1 << 20

DOCUMENT_BYTES = 64 * MIB
DOCUMENT_DEPTH = 256
ID_BYTES = 1024
INDEXED_FIELDS = 1000
FIELD_NAME_CHARACTERS = 1024
FIELDS_PER_SOURCE = 8
FIELD_WEIGHT = 100
WORD_BYTES = 255
QUERY_BYTES = 64 * 1024
QUERY_TERMS = 4096
QUERY_DEPTH = 64
QUERIES_PER_CALL = 1024
RESULT_WINDOW = 10_000
RESPONSE_BYTES = 256 * MIB
FACET_VALUES = 65_536
INDEXES = 1000
SHARDS = 1024
REQUEST_ID_BYTES = 32

DEFAULT_TIMEOUT_SECONDS = 30.0
# How long one of several coordinators may read by a map after it last found it current.
LEASE_SECONDS = 0.5

# A restore fills an index named "NAME~SUFFIX", which only the status lists until it is renamed.
STAGING_MARK = "~"
_INDEX_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}(~[0-9a-f]{32})?")


def check_index_name(name: str) -> None:
    if not isinstance(name, str) or not _INDEX_NAME.fullmatch(name):
        raise InvalidRequest(
            f"an index name has 1 to 64 letters, digits, '-' and '_'; {name!r:.80} does not"
        )


def check_query_size(query: str) -> None:
    if len(query) > QUERY_BYTES // 4 and len(query.encode()) > QUERY_BYTES:
        raise InvalidRequest("the query is longer than the limit of 64 KiB")


def check_response_size(size: int) -> None:
    if size > RESPONSE_BYTES:
        raise InvalidRequest(
            "the response would pass the limit of 256 MiB; ask for fewer hits, or use scan"
        )


def check_facet_size(field: str, values: int) -> None:
    if values > FACET_VALUES:
        raise InvalidRequest(f"the facet {field!r} has more than the limit of 65,536 values")


def check_id(id: str) -> None:
    if not 0 < len(id.encode()) <= ID_BYTES:
        raise InvalidRequest("an id must have 1 to 1,024 bytes")


def check_document_size(doc: bytes) -> None:
    if len(doc) > DOCUMENT_BYTES:
        raise InvalidRequest("the document is larger than the limit of 64 MiB of JSON")
