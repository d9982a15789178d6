from ostraca_protos import ostraca_pb2 as _ostraca_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ClusterMap(_message.Message):
    __slots__ = ("cluster", "version", "servers", "indexes", "drops", "shared")
    class Server(_message.Message):
        __slots__ = ("id", "address", "zone", "state")
        class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
            __slots__ = ()
            ACTIVE: _ClassVar[ClusterMap.Server.State]
            DRAINING: _ClassVar[ClusterMap.Server.State]
            RETIRED: _ClassVar[ClusterMap.Server.State]
        ACTIVE: ClusterMap.Server.State
        DRAINING: ClusterMap.Server.State
        RETIRED: ClusterMap.Server.State
        ID_FIELD_NUMBER: _ClassVar[int]
        ADDRESS_FIELD_NUMBER: _ClassVar[int]
        ZONE_FIELD_NUMBER: _ClassVar[int]
        STATE_FIELD_NUMBER: _ClassVar[int]
        id: str
        address: str
        zone: str
        state: ClusterMap.Server.State
        def __init__(self, id: _Optional[str] = ..., address: _Optional[str] = ..., zone: _Optional[str] = ..., state: _Optional[_Union[ClusterMap.Server.State, str]] = ...) -> None: ...
    class Joiner(_message.Message):
        __slots__ = ("server", "since")
        SERVER_FIELD_NUMBER: _ClassVar[int]
        SINCE_FIELD_NUMBER: _ClassVar[int]
        server: str
        since: int
        def __init__(self, server: _Optional[str] = ..., since: _Optional[int] = ...) -> None: ...
    class Parent(_message.Message):
        __slots__ = ("id", "sequence")
        ID_FIELD_NUMBER: _ClassVar[int]
        SEQUENCE_FIELD_NUMBER: _ClassVar[int]
        id: int
        sequence: int
        def __init__(self, id: _Optional[int] = ..., sequence: _Optional[int] = ...) -> None: ...
    class Shard(_message.Message):
        __slots__ = ("id", "first_hash", "copies", "term", "joining", "former", "sealed", "parents", "born")
        ID_FIELD_NUMBER: _ClassVar[int]
        FIRST_HASH_FIELD_NUMBER: _ClassVar[int]
        COPIES_FIELD_NUMBER: _ClassVar[int]
        TERM_FIELD_NUMBER: _ClassVar[int]
        JOINING_FIELD_NUMBER: _ClassVar[int]
        FORMER_FIELD_NUMBER: _ClassVar[int]
        SEALED_FIELD_NUMBER: _ClassVar[int]
        PARENTS_FIELD_NUMBER: _ClassVar[int]
        BORN_FIELD_NUMBER: _ClassVar[int]
        id: int
        first_hash: int
        copies: _containers.RepeatedScalarFieldContainer[str]
        term: int
        joining: _containers.RepeatedCompositeFieldContainer[ClusterMap.Joiner]
        former: _containers.RepeatedScalarFieldContainer[str]
        sealed: int
        parents: _containers.RepeatedCompositeFieldContainer[ClusterMap.Parent]
        born: int
        def __init__(self, id: _Optional[int] = ..., first_hash: _Optional[int] = ..., copies: _Optional[_Iterable[str]] = ..., term: _Optional[int] = ..., joining: _Optional[_Iterable[_Union[ClusterMap.Joiner, _Mapping]]] = ..., former: _Optional[_Iterable[str]] = ..., sealed: _Optional[int] = ..., parents: _Optional[_Iterable[_Union[ClusterMap.Parent, _Mapping]]] = ..., born: _Optional[int] = ...) -> None: ...
    class Goal(_message.Message):
        __slots__ = ("first_hash", "servers")
        FIRST_HASH_FIELD_NUMBER: _ClassVar[int]
        SERVERS_FIELD_NUMBER: _ClassVar[int]
        first_hash: int
        servers: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, first_hash: _Optional[int] = ..., servers: _Optional[_Iterable[str]] = ...) -> None: ...
    class Index(_message.Message):
        __slots__ = ("id", "name", "schema", "analysis_version", "shards", "goals", "next_shard_id")
        ID_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        SCHEMA_FIELD_NUMBER: _ClassVar[int]
        ANALYSIS_VERSION_FIELD_NUMBER: _ClassVar[int]
        SHARDS_FIELD_NUMBER: _ClassVar[int]
        GOALS_FIELD_NUMBER: _ClassVar[int]
        NEXT_SHARD_ID_FIELD_NUMBER: _ClassVar[int]
        id: str
        name: str
        schema: _ostraca_pb2.Schema
        analysis_version: str
        shards: _containers.RepeatedCompositeFieldContainer[ClusterMap.Shard]
        goals: _containers.RepeatedCompositeFieldContainer[ClusterMap.Goal]
        next_shard_id: int
        def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., schema: _Optional[_Union[_ostraca_pb2.Schema, _Mapping]] = ..., analysis_version: _Optional[str] = ..., shards: _Optional[_Iterable[_Union[ClusterMap.Shard, _Mapping]]] = ..., goals: _Optional[_Iterable[_Union[ClusterMap.Goal, _Mapping]]] = ..., next_shard_id: _Optional[int] = ...) -> None: ...
    class Drop(_message.Message):
        __slots__ = ("index", "version", "shard", "server")
        INDEX_FIELD_NUMBER: _ClassVar[int]
        VERSION_FIELD_NUMBER: _ClassVar[int]
        SHARD_FIELD_NUMBER: _ClassVar[int]
        SERVER_FIELD_NUMBER: _ClassVar[int]
        index: str
        version: int
        shard: int
        server: str
        def __init__(self, index: _Optional[str] = ..., version: _Optional[int] = ..., shard: _Optional[int] = ..., server: _Optional[str] = ...) -> None: ...
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SERVERS_FIELD_NUMBER: _ClassVar[int]
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    DROPS_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    cluster: str
    version: int
    servers: _containers.RepeatedCompositeFieldContainer[ClusterMap.Server]
    indexes: _containers.RepeatedCompositeFieldContainer[ClusterMap.Index]
    drops: _containers.RepeatedCompositeFieldContainer[ClusterMap.Drop]
    shared: bool
    def __init__(self, cluster: _Optional[str] = ..., version: _Optional[int] = ..., servers: _Optional[_Iterable[_Union[ClusterMap.Server, _Mapping]]] = ..., indexes: _Optional[_Iterable[_Union[ClusterMap.Index, _Mapping]]] = ..., drops: _Optional[_Iterable[_Union[ClusterMap.Drop, _Mapping]]] = ..., shared: _Optional[bool] = ...) -> None: ...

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
    __slots__ = ("tag", "timeout_seconds", "server", "map_version", "index", "shards", "versions", "pinned", "pin_seconds", "cost", "acknowledged", "sync", "gather", "search", "fetch", "write", "scan", "vocabulary", "stats", "replicate", "settle", "fill")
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
    ACKNOWLEDGED_FIELD_NUMBER: _ClassVar[int]
    SYNC_FIELD_NUMBER: _ClassVar[int]
    GATHER_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    FETCH_FIELD_NUMBER: _ClassVar[int]
    WRITE_FIELD_NUMBER: _ClassVar[int]
    SCAN_FIELD_NUMBER: _ClassVar[int]
    VOCABULARY_FIELD_NUMBER: _ClassVar[int]
    STATS_FIELD_NUMBER: _ClassVar[int]
    REPLICATE_FIELD_NUMBER: _ClassVar[int]
    SETTLE_FIELD_NUMBER: _ClassVar[int]
    FILL_FIELD_NUMBER: _ClassVar[int]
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
    acknowledged: _containers.RepeatedScalarFieldContainer[int]
    sync: Sync
    gather: Gather
    search: Search
    fetch: Fetch
    write: Write
    scan: Scan
    vocabulary: Vocabulary
    stats: _ostraca_pb2.Empty
    replicate: Replicate
    settle: _ostraca_pb2.Empty
    fill: Fill
    def __init__(self, tag: _Optional[int] = ..., timeout_seconds: _Optional[float] = ..., server: _Optional[str] = ..., map_version: _Optional[int] = ..., index: _Optional[str] = ..., shards: _Optional[_Iterable[int]] = ..., versions: _Optional[_Iterable[int]] = ..., pinned: _Optional[bool] = ..., pin_seconds: _Optional[float] = ..., cost: _Optional[_Union[Call.Cost, str]] = ..., acknowledged: _Optional[_Iterable[int]] = ..., sync: _Optional[_Union[Sync, _Mapping]] = ..., gather: _Optional[_Union[Gather, _Mapping]] = ..., search: _Optional[_Union[Search, _Mapping]] = ..., fetch: _Optional[_Union[Fetch, _Mapping]] = ..., write: _Optional[_Union[Write, _Mapping]] = ..., scan: _Optional[_Union[Scan, _Mapping]] = ..., vocabulary: _Optional[_Union[Vocabulary, _Mapping]] = ..., stats: _Optional[_Union[_ostraca_pb2.Empty, _Mapping]] = ..., replicate: _Optional[_Union[Replicate, _Mapping]] = ..., settle: _Optional[_Union[_ostraca_pb2.Empty, _Mapping]] = ..., fill: _Optional[_Union[Fill, _Mapping]] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("tag", "error", "refusal", "versions", "synced", "gathered", "found", "fetched", "written", "scanned", "words", "stats", "held", "settled")
    class Refusal(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        NONE: _ClassVar[Reply.Refusal]
        STALE: _ClassVar[Reply.Refusal]
        OTHER_MAP: _ClassVar[Reply.Refusal]
        NOT_READY: _ClassVar[Reply.Refusal]
    NONE: Reply.Refusal
    STALE: Reply.Refusal
    OTHER_MAP: Reply.Refusal
    NOT_READY: Reply.Refusal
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
    HELD_FIELD_NUMBER: _ClassVar[int]
    SETTLED_FIELD_NUMBER: _ClassVar[int]
    tag: int
    error: _ostraca_pb2.Error
    refusal: Reply.Refusal
    versions: _containers.RepeatedScalarFieldContainer[int]
    synced: Synced
    gathered: Gathered
    found: Found
    fetched: Fetched
    written: Written
    scanned: Scanned
    words: Words
    stats: _ostraca_pb2.StatsResponse
    held: Held
    settled: Replicate
    def __init__(self, tag: _Optional[int] = ..., error: _Optional[_Union[_ostraca_pb2.Error, _Mapping]] = ..., refusal: _Optional[_Union[Reply.Refusal, str]] = ..., versions: _Optional[_Iterable[int]] = ..., synced: _Optional[_Union[Synced, _Mapping]] = ..., gathered: _Optional[_Union[Gathered, _Mapping]] = ..., found: _Optional[_Union[Found, _Mapping]] = ..., fetched: _Optional[_Union[Fetched, _Mapping]] = ..., written: _Optional[_Union[Written, _Mapping]] = ..., scanned: _Optional[_Union[Scanned, _Mapping]] = ..., words: _Optional[_Union[Words, _Mapping]] = ..., stats: _Optional[_Union[_ostraca_pb2.StatsResponse, _Mapping]] = ..., held: _Optional[_Union[Held, _Mapping]] = ..., settled: _Optional[_Union[Replicate, _Mapping]] = ...) -> None: ...

class Sync(_message.Message):
    __slots__ = ("map", "count", "wait", "moving")
    MAP_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    MOVING_FIELD_NUMBER: _ClassVar[int]
    map: ClusterMap
    count: bool
    wait: bool
    moving: _containers.RepeatedCompositeFieldContainer[Synced.Shard]
    def __init__(self, map: _Optional[_Union[ClusterMap, _Mapping]] = ..., count: _Optional[bool] = ..., wait: _Optional[bool] = ..., moving: _Optional[_Iterable[_Union[Synced.Shard, _Mapping]]] = ...) -> None: ...

class Synced(_message.Message):
    __slots__ = ("server", "pid", "cluster", "map_version", "map", "shards", "problems", "version_in_force", "zone", "wishes", "queued_reads", "queued_write_bytes")
    class Shard(_message.Message):
        __slots__ = ("index", "shard", "documents", "sequence", "segments", "disk_bytes", "filled", "in_doubt")
        class FilledEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: float
            def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
        INDEX_FIELD_NUMBER: _ClassVar[int]
        SHARD_FIELD_NUMBER: _ClassVar[int]
        DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
        SEQUENCE_FIELD_NUMBER: _ClassVar[int]
        SEGMENTS_FIELD_NUMBER: _ClassVar[int]
        DISK_BYTES_FIELD_NUMBER: _ClassVar[int]
        FILLED_FIELD_NUMBER: _ClassVar[int]
        IN_DOUBT_FIELD_NUMBER: _ClassVar[int]
        index: str
        shard: int
        documents: int
        sequence: int
        segments: int
        disk_bytes: int
        filled: _containers.ScalarMap[str, float]
        in_doubt: bool
        def __init__(self, index: _Optional[str] = ..., shard: _Optional[int] = ..., documents: _Optional[int] = ..., sequence: _Optional[int] = ..., segments: _Optional[int] = ..., disk_bytes: _Optional[int] = ..., filled: _Optional[_Mapping[str, float]] = ..., in_doubt: _Optional[bool] = ...) -> None: ...
    SERVER_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    MAP_VERSION_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    VERSION_IN_FORCE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    WISHES_FIELD_NUMBER: _ClassVar[int]
    QUEUED_READS_FIELD_NUMBER: _ClassVar[int]
    QUEUED_WRITE_BYTES_FIELD_NUMBER: _ClassVar[int]
    server: str
    pid: int
    cluster: str
    map_version: int
    map: ClusterMap
    shards: _containers.RepeatedCompositeFieldContainer[Synced.Shard]
    problems: _containers.RepeatedScalarFieldContainer[str]
    version_in_force: int
    zone: str
    wishes: _containers.RepeatedCompositeFieldContainer[Wish]
    queued_reads: int
    queued_write_bytes: int
    def __init__(self, server: _Optional[str] = ..., pid: _Optional[int] = ..., cluster: _Optional[str] = ..., map_version: _Optional[int] = ..., map: _Optional[_Union[ClusterMap, _Mapping]] = ..., shards: _Optional[_Iterable[_Union[Synced.Shard, _Mapping]]] = ..., problems: _Optional[_Iterable[str]] = ..., version_in_force: _Optional[int] = ..., zone: _Optional[str] = ..., wishes: _Optional[_Iterable[_Union[Wish, _Mapping]]] = ..., queued_reads: _Optional[int] = ..., queued_write_bytes: _Optional[int] = ...) -> None: ...

class Wish(_message.Message):
    __slots__ = ("kind", "index", "shard", "term", "server", "since", "sequence")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        LEAVE: _ClassVar[Wish.Kind]
        EVICT: _ClassVar[Wish.Kind]
        ADMIT: _ClassVar[Wish.Kind]
        NEW_TERM: _ClassVar[Wish.Kind]
        RESHAPE: _ClassVar[Wish.Kind]
    LEAVE: Wish.Kind
    EVICT: Wish.Kind
    ADMIT: Wish.Kind
    NEW_TERM: Wish.Kind
    RESHAPE: Wish.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    SERVER_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    kind: Wish.Kind
    index: str
    shard: int
    term: int
    server: str
    since: int
    sequence: int
    def __init__(self, kind: _Optional[_Union[Wish.Kind, str]] = ..., index: _Optional[str] = ..., shard: _Optional[int] = ..., term: _Optional[int] = ..., server: _Optional[str] = ..., since: _Optional[int] = ..., sequence: _Optional[int] = ...) -> None: ...

class Mark(_message.Message):
    __slots__ = ("sequence", "term")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    term: int
    def __init__(self, sequence: _Optional[int] = ..., term: _Optional[int] = ...) -> None: ...

class Replicate(_message.Message):
    __slots__ = ("term", "base", "end", "records")
    TERM_FIELD_NUMBER: _ClassVar[int]
    BASE_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    term: int
    base: Mark
    end: Mark
    records: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, term: _Optional[int] = ..., base: _Optional[_Union[Mark, _Mapping]] = ..., end: _Optional[_Union[Mark, _Mapping]] = ..., records: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Held(_message.Message):
    __slots__ = ("accepted", "published", "end")
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    PUBLISHED_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    accepted: bool
    published: Mark
    end: Mark
    def __init__(self, accepted: _Optional[bool] = ..., published: _Optional[_Union[Mark, _Mapping]] = ..., end: _Optional[_Union[Mark, _Mapping]] = ...) -> None: ...

class Fill(_message.Message):
    __slots__ = ("since", "segment", "offset", "data", "manifest")
    SINCE_FIELD_NUMBER: _ClassVar[int]
    SEGMENT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    MANIFEST_FIELD_NUMBER: _ClassVar[int]
    since: int
    segment: int
    offset: int
    data: bytes
    manifest: bytes
    def __init__(self, since: _Optional[int] = ..., segment: _Optional[int] = ..., offset: _Optional[int] = ..., data: _Optional[bytes] = ..., manifest: _Optional[bytes] = ...) -> None: ...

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
    __slots__ = ("scorer", "documents", "words", "terms", "frequencies", "boosts", "term_counts", "roles", "programs", "steps")
    SCORER_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    FREQUENCIES_FIELD_NUMBER: _ClassVar[int]
    BOOSTS_FIELD_NUMBER: _ClassVar[int]
    TERM_COUNTS_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    PROGRAMS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    documents: int
    words: int
    terms: _containers.RepeatedScalarFieldContainer[bytes]
    frequencies: bytes
    boosts: bytes
    term_counts: bytes
    roles: bytes
    programs: bytes
    steps: bytes
    def __init__(self, scorer: _Optional[str] = ..., documents: _Optional[int] = ..., words: _Optional[int] = ..., terms: _Optional[_Iterable[bytes]] = ..., frequencies: _Optional[bytes] = ..., boosts: _Optional[bytes] = ..., term_counts: _Optional[bytes] = ..., roles: _Optional[bytes] = ..., programs: _Optional[bytes] = ..., steps: _Optional[bytes] = ...) -> None: ...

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
    __slots__ = ("request_id", "ids", "docs", "merge", "filters", "positions")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    DOCS_FIELD_NUMBER: _ClassVar[int]
    MERGE_FIELD_NUMBER: _ClassVar[int]
    FILTERS_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    request_id: bytes
    ids: _containers.RepeatedScalarFieldContainer[str]
    docs: _containers.RepeatedScalarFieldContainer[bytes]
    merge: bool
    filters: _containers.RepeatedCompositeFieldContainer[Filter]
    positions: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, request_id: _Optional[bytes] = ..., ids: _Optional[_Iterable[str]] = ..., docs: _Optional[_Iterable[bytes]] = ..., merge: _Optional[bool] = ..., filters: _Optional[_Iterable[_Union[Filter, _Mapping]]] = ..., positions: _Optional[_Iterable[int]] = ...) -> None: ...

class Written(_message.Message):
    __slots__ = ("parts",)
    class Part(_message.Message):
        __slots__ = ("first", "last", "response")
        FIRST_FIELD_NUMBER: _ClassVar[int]
        LAST_FIELD_NUMBER: _ClassVar[int]
        RESPONSE_FIELD_NUMBER: _ClassVar[int]
        first: int
        last: int
        response: _ostraca_pb2.WriteResponse
        def __init__(self, first: _Optional[int] = ..., last: _Optional[int] = ..., response: _Optional[_Union[_ostraca_pb2.WriteResponse, _Mapping]] = ...) -> None: ...
    PARTS_FIELD_NUMBER: _ClassVar[int]
    parts: _containers.RepeatedCompositeFieldContainer[Written.Part]
    def __init__(self, parts: _Optional[_Iterable[_Union[Written.Part, _Mapping]]] = ...) -> None: ...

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
