from ostraca_protos import ostraca_pb2 as _ostraca_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ClusterMap(_message.Message):
    __slots__ = ("cluster", "version", "servers", "indexes", "drops")
    class Server(_message.Message):
        __slots__ = ("id", "address")
        ID_FIELD_NUMBER: _ClassVar[int]
        ADDRESS_FIELD_NUMBER: _ClassVar[int]
        id: str
        address: str
        def __init__(self, id: _Optional[str] = ..., address: _Optional[str] = ...) -> None: ...
    class Shard(_message.Message):
        __slots__ = ("id", "first_hash", "copies")
        ID_FIELD_NUMBER: _ClassVar[int]
        FIRST_HASH_FIELD_NUMBER: _ClassVar[int]
        COPIES_FIELD_NUMBER: _ClassVar[int]
        id: int
        first_hash: int
        copies: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, id: _Optional[int] = ..., first_hash: _Optional[int] = ..., copies: _Optional[_Iterable[str]] = ...) -> None: ...
    class Index(_message.Message):
        __slots__ = ("id", "name", "schema", "analysis_version", "shards")
        ID_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        SCHEMA_FIELD_NUMBER: _ClassVar[int]
        ANALYSIS_VERSION_FIELD_NUMBER: _ClassVar[int]
        SHARDS_FIELD_NUMBER: _ClassVar[int]
        id: str
        name: str
        schema: _ostraca_pb2.Schema
        analysis_version: str
        shards: _containers.RepeatedCompositeFieldContainer[ClusterMap.Shard]
        def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., schema: _Optional[_Union[_ostraca_pb2.Schema, _Mapping]] = ..., analysis_version: _Optional[str] = ..., shards: _Optional[_Iterable[_Union[ClusterMap.Shard, _Mapping]]] = ...) -> None: ...
    class Drop(_message.Message):
        __slots__ = ("index", "version")
        INDEX_FIELD_NUMBER: _ClassVar[int]
        VERSION_FIELD_NUMBER: _ClassVar[int]
        index: str
        version: int
        def __init__(self, index: _Optional[str] = ..., version: _Optional[int] = ...) -> None: ...
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SERVERS_FIELD_NUMBER: _ClassVar[int]
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    DROPS_FIELD_NUMBER: _ClassVar[int]
    cluster: str
    version: int
    servers: _containers.RepeatedCompositeFieldContainer[ClusterMap.Server]
    indexes: _containers.RepeatedCompositeFieldContainer[ClusterMap.Index]
    drops: _containers.RepeatedCompositeFieldContainer[ClusterMap.Drop]
    def __init__(self, cluster: _Optional[str] = ..., version: _Optional[int] = ..., servers: _Optional[_Iterable[_Union[ClusterMap.Server, _Mapping]]] = ..., indexes: _Optional[_Iterable[_Union[ClusterMap.Index, _Mapping]]] = ..., drops: _Optional[_Iterable[_Union[ClusterMap.Drop, _Mapping]]] = ...) -> None: ...

class Calls(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Call]
    def __init__(self, items: _Optional[_Iterable[_Union[Call, _Mapping]]] = ...) -> None: ...

class Replies(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Reply]
    def __init__(self, items: _Optional[_Iterable[_Union[Reply, _Mapping]]] = ...) -> None: ...

class Call(_message.Message):
    __slots__ = ("tag", "timeout_seconds", "server", "map_version", "index", "shards", "versions", "pinned", "pin_seconds", "cost", "sync", "gather", "search", "fetch", "write", "scan", "vocabulary", "stats")
    class Cost(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        QUICK: _ClassVar[Call.Cost]
        SLOW: _ClassVar[Call.Cost]
        HEAVY: _ClassVar[Call.Cost]
    QUICK: Call.Cost
    SLOW: Call.Cost
    HEAVY: Call.Cost
    TAG_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SERVER_FIELD_NUMBER: _ClassVar[int]
    MAP_VERSION_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    PIN_SECONDS_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    SYNC_FIELD_NUMBER: _ClassVar[int]
    GATHER_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    FETCH_FIELD_NUMBER: _ClassVar[int]
    WRITE_FIELD_NUMBER: _ClassVar[int]
    SCAN_FIELD_NUMBER: _ClassVar[int]
    VOCABULARY_FIELD_NUMBER: _ClassVar[int]
    STATS_FIELD_NUMBER: _ClassVar[int]
    tag: int
    timeout_seconds: float
    server: str
    map_version: int
    index: str
    shards: _containers.RepeatedScalarFieldContainer[int]
    versions: _containers.RepeatedScalarFieldContainer[int]
    pinned: bool
    pin_seconds: float
    cost: Call.Cost
    sync: Sync
    gather: Gather
    search: Search
    fetch: Fetch
    write: Write
    scan: Scan
    vocabulary: Vocabulary
    stats: _ostraca_pb2.Empty
    def __init__(self, tag: _Optional[int] = ..., timeout_seconds: _Optional[float] = ..., server: _Optional[str] = ..., map_version: _Optional[int] = ..., index: _Optional[str] = ..., shards: _Optional[_Iterable[int]] = ..., versions: _Optional[_Iterable[int]] = ..., pinned: _Optional[bool] = ..., pin_seconds: _Optional[float] = ..., cost: _Optional[_Union[Call.Cost, str]] = ..., sync: _Optional[_Union[Sync, _Mapping]] = ..., gather: _Optional[_Union[Gather, _Mapping]] = ..., search: _Optional[_Union[Search, _Mapping]] = ..., fetch: _Optional[_Union[Fetch, _Mapping]] = ..., write: _Optional[_Union[Write, _Mapping]] = ..., scan: _Optional[_Union[Scan, _Mapping]] = ..., vocabulary: _Optional[_Union[Vocabulary, _Mapping]] = ..., stats: _Optional[_Union[_ostraca_pb2.Empty, _Mapping]] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("tag", "error", "refusal", "versions", "synced", "gathered", "found", "fetched", "written", "scanned", "words", "stats")
    class Refusal(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        NONE: _ClassVar[Reply.Refusal]
        STALE: _ClassVar[Reply.Refusal]
        NEEDS_MAP: _ClassVar[Reply.Refusal]
    NONE: Reply.Refusal
    STALE: Reply.Refusal
    NEEDS_MAP: Reply.Refusal
    TAG_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    SYNCED_FIELD_NUMBER: _ClassVar[int]
    GATHERED_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    FETCHED_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_FIELD_NUMBER: _ClassVar[int]
    SCANNED_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    STATS_FIELD_NUMBER: _ClassVar[int]
    tag: int
    error: _ostraca_pb2.Error
    refusal: Reply.Refusal
    versions: _containers.RepeatedScalarFieldContainer[int]
    synced: Synced
    gathered: Gathered
    found: Found
    fetched: Fetched
    written: _ostraca_pb2.WriteResponse
    scanned: Scanned
    words: Words
    stats: _ostraca_pb2.StatsResponse
    def __init__(self, tag: _Optional[int] = ..., error: _Optional[_Union[_ostraca_pb2.Error, _Mapping]] = ..., refusal: _Optional[_Union[Reply.Refusal, str]] = ..., versions: _Optional[_Iterable[int]] = ..., synced: _Optional[_Union[Synced, _Mapping]] = ..., gathered: _Optional[_Union[Gathered, _Mapping]] = ..., found: _Optional[_Union[Found, _Mapping]] = ..., fetched: _Optional[_Union[Fetched, _Mapping]] = ..., written: _Optional[_Union[_ostraca_pb2.WriteResponse, _Mapping]] = ..., scanned: _Optional[_Union[Scanned, _Mapping]] = ..., words: _Optional[_Union[Words, _Mapping]] = ..., stats: _Optional[_Union[_ostraca_pb2.StatsResponse, _Mapping]] = ...) -> None: ...

class Sync(_message.Message):
    __slots__ = ("map", "count")
    MAP_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    map: ClusterMap
    count: bool
    def __init__(self, map: _Optional[_Union[ClusterMap, _Mapping]] = ..., count: _Optional[bool] = ...) -> None: ...

class Synced(_message.Message):
    __slots__ = ("server", "pid", "cluster", "map_version", "map", "shards", "problems")
    class Shard(_message.Message):
        __slots__ = ("index", "shard", "documents")
        INDEX_FIELD_NUMBER: _ClassVar[int]
        SHARD_FIELD_NUMBER: _ClassVar[int]
        DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
        index: str
        shard: int
        documents: int
        def __init__(self, index: _Optional[str] = ..., shard: _Optional[int] = ..., documents: _Optional[int] = ...) -> None: ...
    SERVER_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    MAP_VERSION_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    server: str
    pid: int
    cluster: str
    map_version: int
    map: ClusterMap
    shards: _containers.RepeatedCompositeFieldContainer[Synced.Shard]
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, server: _Optional[str] = ..., pid: _Optional[int] = ..., cluster: _Optional[str] = ..., map_version: _Optional[int] = ..., map: _Optional[_Union[ClusterMap, _Mapping]] = ..., shards: _Optional[_Iterable[_Union[Synced.Shard, _Mapping]]] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class Gather(_message.Message):
    __slots__ = ("terms",)
    TERMS_FIELD_NUMBER: _ClassVar[int]
    terms: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, terms: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Gathered(_message.Message):
    __slots__ = ("documents", "words", "frequencies")
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    FREQUENCIES_FIELD_NUMBER: _ClassVar[int]
    documents: int
    words: int
    frequencies: bytes
    def __init__(self, documents: _Optional[int] = ..., words: _Optional[int] = ..., frequencies: _Optional[bytes] = ...) -> None: ...

class Queries(_message.Message):
    __slots__ = ("scorer", "documents", "words", "terms", "frequencies", "boosts", "term_counts", "structures")
    class Structure(_message.Message):
        __slots__ = ("query", "roles", "steps", "entry", "open")
        QUERY_FIELD_NUMBER: _ClassVar[int]
        ROLES_FIELD_NUMBER: _ClassVar[int]
        STEPS_FIELD_NUMBER: _ClassVar[int]
        ENTRY_FIELD_NUMBER: _ClassVar[int]
        OPEN_FIELD_NUMBER: _ClassVar[int]
        query: int
        roles: bytes
        steps: _containers.RepeatedScalarFieldContainer[int]
        entry: int
        open: bool
        def __init__(self, query: _Optional[int] = ..., roles: _Optional[bytes] = ..., steps: _Optional[_Iterable[int]] = ..., entry: _Optional[int] = ..., open: _Optional[bool] = ...) -> None: ...
    SCORER_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    FREQUENCIES_FIELD_NUMBER: _ClassVar[int]
    BOOSTS_FIELD_NUMBER: _ClassVar[int]
    TERM_COUNTS_FIELD_NUMBER: _ClassVar[int]
    STRUCTURES_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    documents: int
    words: int
    terms: _containers.RepeatedScalarFieldContainer[bytes]
    frequencies: bytes
    boosts: bytes
    term_counts: bytes
    structures: _containers.RepeatedCompositeFieldContainer[Queries.Structure]
    def __init__(self, scorer: _Optional[str] = ..., documents: _Optional[int] = ..., words: _Optional[int] = ..., terms: _Optional[_Iterable[bytes]] = ..., frequencies: _Optional[bytes] = ..., boosts: _Optional[bytes] = ..., term_counts: _Optional[bytes] = ..., structures: _Optional[_Iterable[_Union[Queries.Structure, _Mapping]]] = ...) -> None: ...

class Filter(_message.Message):
    __slots__ = ("lows", "highs", "negated", "digest")
    LOWS_FIELD_NUMBER: _ClassVar[int]
    HIGHS_FIELD_NUMBER: _ClassVar[int]
    NEGATED_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    lows: _containers.RepeatedScalarFieldContainer[bytes]
    highs: _containers.RepeatedScalarFieldContainer[bytes]
    negated: bool
    digest: bytes
    def __init__(self, lows: _Optional[_Iterable[bytes]] = ..., highs: _Optional[_Iterable[bytes]] = ..., negated: _Optional[bool] = ..., digest: _Optional[bytes] = ...) -> None: ...

class SortField(_message.Message):
    __slots__ = ("field", "descending")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    DESCENDING_FIELD_NUMBER: _ClassVar[int]
    field: str
    descending: bool
    def __init__(self, field: _Optional[str] = ..., descending: _Optional[bool] = ...) -> None: ...

class Position(_message.Message):
    __slots__ = ("score", "sort_key", "id")
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SORT_KEY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    score: float
    sort_key: bytes
    id: bytes
    def __init__(self, score: _Optional[float] = ..., sort_key: _Optional[bytes] = ..., id: _Optional[bytes] = ...) -> None: ...

class Search(_message.Message):
    __slots__ = ("queries", "limit", "filters", "sort", "facets", "after", "count", "docs")
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    FILTERS_FIELD_NUMBER: _ClassVar[int]
    SORT_FIELD_NUMBER: _ClassVar[int]
    FACETS_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    DOCS_FIELD_NUMBER: _ClassVar[int]
    queries: Queries
    limit: int
    filters: _containers.RepeatedCompositeFieldContainer[Filter]
    sort: _containers.RepeatedCompositeFieldContainer[SortField]
    facets: _containers.RepeatedScalarFieldContainer[str]
    after: Position
    count: bool
    docs: int
    def __init__(self, queries: _Optional[_Union[Queries, _Mapping]] = ..., limit: _Optional[int] = ..., filters: _Optional[_Iterable[_Union[Filter, _Mapping]]] = ..., sort: _Optional[_Iterable[_Union[SortField, _Mapping]]] = ..., facets: _Optional[_Iterable[str]] = ..., after: _Optional[_Union[Position, _Mapping]] = ..., count: _Optional[bool] = ..., docs: _Optional[int] = ...) -> None: ...

class Found(_message.Message):
    __slots__ = ("ids", "scores", "docs", "extras")
    class Counts(_message.Message):
        __slots__ = ("values", "counts")
        VALUES_FIELD_NUMBER: _ClassVar[int]
        COUNTS_FIELD_NUMBER: _ClassVar[int]
        values: _containers.RepeatedScalarFieldContainer[bytes]
        counts: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, values: _Optional[_Iterable[bytes]] = ..., counts: _Optional[_Iterable[int]] = ...) -> None: ...
    class Extras(_message.Message):
        __slots__ = ("total", "sort_keys", "facets")
        TOTAL_FIELD_NUMBER: _ClassVar[int]
        SORT_KEYS_FIELD_NUMBER: _ClassVar[int]
        FACETS_FIELD_NUMBER: _ClassVar[int]
        total: int
        sort_keys: _containers.RepeatedScalarFieldContainer[bytes]
        facets: _containers.RepeatedCompositeFieldContainer[Found.Counts]
        def __init__(self, total: _Optional[int] = ..., sort_keys: _Optional[_Iterable[bytes]] = ..., facets: _Optional[_Iterable[_Union[Found.Counts, _Mapping]]] = ...) -> None: ...
    IDS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    DOCS_FIELD_NUMBER: _ClassVar[int]
    EXTRAS_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[bytes]
    scores: _containers.RepeatedScalarFieldContainer[bytes]
    docs: _containers.RepeatedScalarFieldContainer[bytes]
    extras: _containers.RepeatedCompositeFieldContainer[Found.Extras]
    def __init__(self, ids: _Optional[_Iterable[bytes]] = ..., scores: _Optional[_Iterable[bytes]] = ..., docs: _Optional[_Iterable[bytes]] = ..., extras: _Optional[_Iterable[_Union[Found.Extras, _Mapping]]] = ...) -> None: ...

class Fetch(_message.Message):
    __slots__ = ("ids", "docs", "snippets", "explain", "queries", "query_of_id")
    IDS_FIELD_NUMBER: _ClassVar[int]
    DOCS_FIELD_NUMBER: _ClassVar[int]
    SNIPPETS_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    QUERY_OF_ID_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[bytes]
    docs: bool
    snippets: bool
    explain: bool
    queries: Queries
    query_of_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, ids: _Optional[_Iterable[bytes]] = ..., docs: _Optional[bool] = ..., snippets: _Optional[bool] = ..., explain: _Optional[bool] = ..., queries: _Optional[_Union[Queries, _Mapping]] = ..., query_of_id: _Optional[_Iterable[int]] = ...) -> None: ...

class Fetched(_message.Message):
    __slots__ = ("docs", "snippets", "explanations")
    DOCS_FIELD_NUMBER: _ClassVar[int]
    SNIPPETS_FIELD_NUMBER: _ClassVar[int]
    EXPLANATIONS_FIELD_NUMBER: _ClassVar[int]
    docs: _containers.RepeatedScalarFieldContainer[bytes]
    snippets: _containers.RepeatedCompositeFieldContainer[_ostraca_pb2.Snippet]
    explanations: _containers.RepeatedCompositeFieldContainer[_ostraca_pb2.Explanation]
    def __init__(self, docs: _Optional[_Iterable[bytes]] = ..., snippets: _Optional[_Iterable[_Union[_ostraca_pb2.Snippet, _Mapping]]] = ..., explanations: _Optional[_Iterable[_Union[_ostraca_pb2.Explanation, _Mapping]]] = ...) -> None: ...

class Write(_message.Message):
    __slots__ = ("request_id", "ids", "docs", "merge", "filters")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    DOCS_FIELD_NUMBER: _ClassVar[int]
    MERGE_FIELD_NUMBER: _ClassVar[int]
    FILTERS_FIELD_NUMBER: _ClassVar[int]
    request_id: bytes
    ids: _containers.RepeatedScalarFieldContainer[str]
    docs: _containers.RepeatedScalarFieldContainer[bytes]
    merge: bool
    filters: _containers.RepeatedCompositeFieldContainer[Filter]
    def __init__(self, request_id: _Optional[bytes] = ..., ids: _Optional[_Iterable[str]] = ..., docs: _Optional[_Iterable[bytes]] = ..., merge: _Optional[bool] = ..., filters: _Optional[_Iterable[_Union[Filter, _Mapping]]] = ...) -> None: ...

class Scan(_message.Message):
    __slots__ = ("id", "search", "term", "read", "offset", "close", "shard_limit")
    ID_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    READ_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    CLOSE_FIELD_NUMBER: _ClassVar[int]
    SHARD_LIMIT_FIELD_NUMBER: _ClassVar[int]
    id: str
    search: Search
    term: bytes
    read: bool
    offset: int
    close: bool
    shard_limit: int
    def __init__(self, id: _Optional[str] = ..., search: _Optional[_Union[Search, _Mapping]] = ..., term: _Optional[bytes] = ..., read: _Optional[bool] = ..., offset: _Optional[int] = ..., close: _Optional[bool] = ..., shard_limit: _Optional[int] = ...) -> None: ...

class Scanned(_message.Message):
    __slots__ = ("size", "shard_sizes", "shard_documents", "page", "shards")
    SIZE_FIELD_NUMBER: _ClassVar[int]
    SHARD_SIZES_FIELD_NUMBER: _ClassVar[int]
    SHARD_DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    size: int
    shard_sizes: _containers.RepeatedScalarFieldContainer[int]
    shard_documents: _containers.RepeatedScalarFieldContainer[int]
    page: _ostraca_pb2.Page
    shards: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, size: _Optional[int] = ..., shard_sizes: _Optional[_Iterable[int]] = ..., shard_documents: _Optional[_Iterable[int]] = ..., page: _Optional[_Union[_ostraca_pb2.Page, _Mapping]] = ..., shards: _Optional[_Iterable[int]] = ...) -> None: ...

class Vocabulary(_message.Message):
    __slots__ = ("low", "high", "limit")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    low: bytes
    high: bytes
    limit: int
    def __init__(self, low: _Optional[bytes] = ..., high: _Optional[bytes] = ..., limit: _Optional[int] = ...) -> None: ...

class Words(_message.Message):
    __slots__ = ("terms", "frequencies")
    TERMS_FIELD_NUMBER: _ClassVar[int]
    FREQUENCIES_FIELD_NUMBER: _ClassVar[int]
    terms: _containers.RepeatedScalarFieldContainer[bytes]
    frequencies: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, terms: _Optional[_Iterable[bytes]] = ..., frequencies: _Optional[_Iterable[int]] = ...) -> None: ...

class ScanState(_message.Message):
    __slots__ = ("id", "parts", "offset")
    class Part(_message.Message):
        __slots__ = ("server", "size")
        SERVER_FIELD_NUMBER: _ClassVar[int]
        SIZE_FIELD_NUMBER: _ClassVar[int]
        server: str
        size: int
        def __init__(self, server: _Optional[str] = ..., size: _Optional[int] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    id: str
    parts: _containers.RepeatedCompositeFieldContainer[ScanState.Part]
    offset: int
    def __init__(self, id: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[ScanState.Part, _Mapping]]] = ..., offset: _Optional[int] = ...) -> None: ...
