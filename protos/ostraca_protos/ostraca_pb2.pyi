from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class IndexName(_message.Message):
    __slots__ = ("index",)
    INDEX_FIELD_NUMBER: _ClassVar[int]
    index: str
    def __init__(self, index: _Optional[str] = ...) -> None: ...

class Field(_message.Message):
    __slots__ = ("name", "kind", "weight", "source")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        TEXT: _ClassVar[Field.Kind]
        KEYWORD: _ClassVar[Field.Kind]
        NUMBER: _ClassVar[Field.Kind]
        DATE: _ClassVar[Field.Kind]
    TEXT: Field.Kind
    KEYWORD: Field.Kind
    NUMBER: Field.Kind
    DATE: Field.Kind
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: Field.Kind
    weight: int
    source: str
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[_Union[Field.Kind, str]] = ..., weight: _Optional[int] = ..., source: _Optional[str] = ...) -> None: ...

class Analyzer(_message.Message):
    __slots__ = ("language", "stopwords", "min_length")
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    STOPWORDS_FIELD_NUMBER: _ClassVar[int]
    MIN_LENGTH_FIELD_NUMBER: _ClassVar[int]
    language: str
    stopwords: _containers.RepeatedScalarFieldContainer[str]
    min_length: int
    def __init__(self, language: _Optional[str] = ..., stopwords: _Optional[_Iterable[str]] = ..., min_length: _Optional[int] = ...) -> None: ...

class Schema(_message.Message):
    __slots__ = ("fields", "analyzer")
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    ANALYZER_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedCompositeFieldContainer[Field]
    analyzer: Analyzer
    def __init__(self, fields: _Optional[_Iterable[_Union[Field, _Mapping]]] = ..., analyzer: _Optional[_Union[Analyzer, _Mapping]] = ...) -> None: ...

class Range(_message.Message):
    __slots__ = ("gt", "gte", "lt", "lte")
    GT_FIELD_NUMBER: _ClassVar[int]
    GTE_FIELD_NUMBER: _ClassVar[int]
    LT_FIELD_NUMBER: _ClassVar[int]
    LTE_FIELD_NUMBER: _ClassVar[int]
    gt: str
    gte: str
    lt: str
    lte: str
    def __init__(self, gt: _Optional[str] = ..., gte: _Optional[str] = ..., lt: _Optional[str] = ..., lte: _Optional[str] = ...) -> None: ...

class Condition(_message.Message):
    __slots__ = ("field", "values", "ranges", "negated")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    RANGES_FIELD_NUMBER: _ClassVar[int]
    NEGATED_FIELD_NUMBER: _ClassVar[int]
    field: str
    values: _containers.RepeatedScalarFieldContainer[str]
    ranges: _containers.RepeatedCompositeFieldContainer[Range]
    negated: bool
    def __init__(self, field: _Optional[str] = ..., values: _Optional[_Iterable[str]] = ..., ranges: _Optional[_Iterable[_Union[Range, _Mapping]]] = ..., negated: _Optional[bool] = ...) -> None: ...

class SearchRequest(_message.Message):
    __slots__ = ("index", "query", "limit", "offset", "scorer", "match_all", "no_operators", "where", "sort", "facets", "after", "count", "no_docs", "snippets", "explain", "allow_partial")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    SCORER_FIELD_NUMBER: _ClassVar[int]
    MATCH_ALL_FIELD_NUMBER: _ClassVar[int]
    NO_OPERATORS_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    SORT_FIELD_NUMBER: _ClassVar[int]
    FACETS_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    NO_DOCS_FIELD_NUMBER: _ClassVar[int]
    SNIPPETS_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    ALLOW_PARTIAL_FIELD_NUMBER: _ClassVar[int]
    index: str
    query: str
    limit: int
    offset: int
    scorer: str
    match_all: bool
    no_operators: bool
    where: _containers.RepeatedCompositeFieldContainer[Condition]
    sort: _containers.RepeatedScalarFieldContainer[str]
    facets: _containers.RepeatedScalarFieldContainer[str]
    after: str
    count: bool
    no_docs: bool
    snippets: bool
    explain: bool
    allow_partial: bool
    def __init__(self, index: _Optional[str] = ..., query: _Optional[str] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., scorer: _Optional[str] = ..., match_all: _Optional[bool] = ..., no_operators: _Optional[bool] = ..., where: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ..., sort: _Optional[_Iterable[str]] = ..., facets: _Optional[_Iterable[str]] = ..., after: _Optional[str] = ..., count: _Optional[bool] = ..., no_docs: _Optional[bool] = ..., snippets: _Optional[bool] = ..., explain: _Optional[bool] = ..., allow_partial: _Optional[bool] = ...) -> None: ...

class Snippet(_message.Message):
    __slots__ = ("text", "highlights", "field")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHTS_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    text: str
    highlights: _containers.RepeatedScalarFieldContainer[int]
    field: str
    def __init__(self, text: _Optional[str] = ..., highlights: _Optional[_Iterable[int]] = ..., field: _Optional[str] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("terms", "documents", "length", "average_length", "shard")
    class Term(_message.Message):
        __slots__ = ("term", "tf", "df", "idf", "boost", "score")
        TERM_FIELD_NUMBER: _ClassVar[int]
        TF_FIELD_NUMBER: _ClassVar[int]
        DF_FIELD_NUMBER: _ClassVar[int]
        IDF_FIELD_NUMBER: _ClassVar[int]
        BOOST_FIELD_NUMBER: _ClassVar[int]
        SCORE_FIELD_NUMBER: _ClassVar[int]
        term: str
        tf: int
        df: int
        idf: float
        boost: float
        score: float
        def __init__(self, term: _Optional[str] = ..., tf: _Optional[int] = ..., df: _Optional[int] = ..., idf: _Optional[float] = ..., boost: _Optional[float] = ..., score: _Optional[float] = ...) -> None: ...
    TERMS_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    AVERAGE_LENGTH_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    terms: _containers.RepeatedCompositeFieldContainer[Explanation.Term]
    documents: int
    length: int
    average_length: float
    shard: int
    def __init__(self, terms: _Optional[_Iterable[_Union[Explanation.Term, _Mapping]]] = ..., documents: _Optional[int] = ..., length: _Optional[int] = ..., average_length: _Optional[float] = ..., shard: _Optional[int] = ...) -> None: ...

class Facet(_message.Message):
    __slots__ = ("field", "kind", "values", "counts")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    field: str
    kind: Field.Kind
    values: _containers.RepeatedScalarFieldContainer[str]
    counts: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, field: _Optional[str] = ..., kind: _Optional[_Union[Field.Kind, str]] = ..., values: _Optional[_Iterable[str]] = ..., counts: _Optional[_Iterable[int]] = ...) -> None: ...

class Hit(_message.Message):
    __slots__ = ("id", "score", "doc_json", "snippet", "explanation")
    ID_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    DOC_JSON_FIELD_NUMBER: _ClassVar[int]
    SNIPPET_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    id: str
    score: float
    doc_json: str
    snippet: Snippet
    explanation: Explanation
    def __init__(self, id: _Optional[str] = ..., score: _Optional[float] = ..., doc_json: _Optional[str] = ..., snippet: _Optional[_Union[Snippet, _Mapping]] = ..., explanation: _Optional[_Union[Explanation, _Mapping]] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ("hits", "total", "facets", "cursor", "failed_shards")
    HITS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    FACETS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    FAILED_SHARDS_FIELD_NUMBER: _ClassVar[int]
    hits: _containers.RepeatedCompositeFieldContainer[Hit]
    total: int
    facets: _containers.RepeatedCompositeFieldContainer[Facet]
    cursor: str
    failed_shards: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, hits: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., total: _Optional[int] = ..., facets: _Optional[_Iterable[_Union[Facet, _Mapping]]] = ..., cursor: _Optional[str] = ..., failed_shards: _Optional[_Iterable[int]] = ...) -> None: ...

class SearchCalls(_message.Message):
    __slots__ = ("items",)
    class Call(_message.Message):
        __slots__ = ("tag", "timeout_seconds", "request", "queries")
        TAG_FIELD_NUMBER: _ClassVar[int]
        TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
        REQUEST_FIELD_NUMBER: _ClassVar[int]
        QUERIES_FIELD_NUMBER: _ClassVar[int]
        tag: int
        timeout_seconds: float
        request: bytes
        queries: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, tag: _Optional[int] = ..., timeout_seconds: _Optional[float] = ..., request: _Optional[bytes] = ..., queries: _Optional[_Iterable[str]] = ...) -> None: ...
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[SearchCalls.Call]
    def __init__(self, items: _Optional[_Iterable[_Union[SearchCalls.Call, _Mapping]]] = ...) -> None: ...

class SearchReplies(_message.Message):
    __slots__ = ("items",)
    class Reply(_message.Message):
        __slots__ = ("tag", "error", "pages", "failed_shards")
        TAG_FIELD_NUMBER: _ClassVar[int]
        ERROR_FIELD_NUMBER: _ClassVar[int]
        PAGES_FIELD_NUMBER: _ClassVar[int]
        FAILED_SHARDS_FIELD_NUMBER: _ClassVar[int]
        tag: int
        error: Error
        pages: _containers.RepeatedCompositeFieldContainer[Page]
        failed_shards: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, tag: _Optional[int] = ..., error: _Optional[_Union[Error, _Mapping]] = ..., pages: _Optional[_Iterable[_Union[Page, _Mapping]]] = ..., failed_shards: _Optional[_Iterable[int]] = ...) -> None: ...
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[SearchReplies.Reply]
    def __init__(self, items: _Optional[_Iterable[_Union[SearchReplies.Reply, _Mapping]]] = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class Page(_message.Message):
    __slots__ = ("ids", "scores", "docs", "cursor", "total", "facets", "snippets", "explanations")
    IDS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    DOCS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    FACETS_FIELD_NUMBER: _ClassVar[int]
    SNIPPETS_FIELD_NUMBER: _ClassVar[int]
    EXPLANATIONS_FIELD_NUMBER: _ClassVar[int]
    ids: bytes
    scores: bytes
    docs: bytes
    cursor: bytes
    total: int
    facets: _containers.RepeatedCompositeFieldContainer[Facet]
    snippets: _containers.RepeatedCompositeFieldContainer[Snippet]
    explanations: _containers.RepeatedCompositeFieldContainer[Explanation]
    def __init__(self, ids: _Optional[bytes] = ..., scores: _Optional[bytes] = ..., docs: _Optional[bytes] = ..., cursor: _Optional[bytes] = ..., total: _Optional[int] = ..., facets: _Optional[_Iterable[_Union[Facet, _Mapping]]] = ..., snippets: _Optional[_Iterable[_Union[Snippet, _Mapping]]] = ..., explanations: _Optional[_Iterable[_Union[Explanation, _Mapping]]] = ...) -> None: ...

class ScanRequest(_message.Message):
    __slots__ = ("search", "resume")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    search: SearchRequest
    resume: bytes
    def __init__(self, search: _Optional[_Union[SearchRequest, _Mapping]] = ..., resume: _Optional[bytes] = ...) -> None: ...

class ScanResponse(_message.Message):
    __slots__ = ("page", "resume")
    PAGE_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    page: Page
    resume: bytes
    def __init__(self, page: _Optional[_Union[Page, _Mapping]] = ..., resume: _Optional[bytes] = ...) -> None: ...

class CloseScanRequest(_message.Message):
    __slots__ = ("resume",)
    RESUME_FIELD_NUMBER: _ClassVar[int]
    resume: bytes
    def __init__(self, resume: _Optional[bytes] = ...) -> None: ...

class GetRequest(_message.Message):
    __slots__ = ("index", "id")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    index: str
    id: str
    def __init__(self, index: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class GetResponse(_message.Message):
    __slots__ = ("doc_json",)
    DOC_JSON_FIELD_NUMBER: _ClassVar[int]
    doc_json: bytes
    def __init__(self, doc_json: _Optional[bytes] = ...) -> None: ...

class AddRequest(_message.Message):
    __slots__ = ("index", "ids", "docs_json", "merge", "request_id")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    DOCS_JSON_FIELD_NUMBER: _ClassVar[int]
    MERGE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    index: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    docs_json: _containers.RepeatedScalarFieldContainer[bytes]
    merge: bool
    request_id: bytes
    def __init__(self, index: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ..., docs_json: _Optional[_Iterable[bytes]] = ..., merge: _Optional[bool] = ..., request_id: _Optional[bytes] = ...) -> None: ...

class DeleteRequest(_message.Message):
    __slots__ = ("index", "ids", "where", "request_id")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    index: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    where: _containers.RepeatedCompositeFieldContainer[Condition]
    request_id: bytes
    def __init__(self, index: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ..., where: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ..., request_id: _Optional[bytes] = ...) -> None: ...

class WriteResponse(_message.Message):
    __slots__ = ("count", "failures")
    class Failure(_message.Message):
        __slots__ = ("position", "reason")
        POSITION_FIELD_NUMBER: _ClassVar[int]
        REASON_FIELD_NUMBER: _ClassVar[int]
        position: int
        reason: str
        def __init__(self, position: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...
    COUNT_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    count: int
    failures: _containers.RepeatedCompositeFieldContainer[WriteResponse.Failure]
    def __init__(self, count: _Optional[int] = ..., failures: _Optional[_Iterable[_Union[WriteResponse.Failure, _Mapping]]] = ...) -> None: ...

class TermsRequest(_message.Message):
    __slots__ = ("index", "prefix", "resume")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    index: str
    prefix: str
    resume: bytes
    def __init__(self, index: _Optional[str] = ..., prefix: _Optional[str] = ..., resume: _Optional[bytes] = ...) -> None: ...

class TermsResponse(_message.Message):
    __slots__ = ("terms", "dfs", "resume")
    TERMS_FIELD_NUMBER: _ClassVar[int]
    DFS_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    terms: _containers.RepeatedScalarFieldContainer[str]
    dfs: _containers.RepeatedScalarFieldContainer[int]
    resume: bytes
    def __init__(self, terms: _Optional[_Iterable[str]] = ..., dfs: _Optional[_Iterable[int]] = ..., resume: _Optional[bytes] = ...) -> None: ...

class PostingsRequest(_message.Message):
    __slots__ = ("index", "word", "resume", "limit")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    WORD_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    index: str
    word: str
    resume: bytes
    limit: int
    def __init__(self, index: _Optional[str] = ..., word: _Optional[str] = ..., resume: _Optional[bytes] = ..., limit: _Optional[int] = ...) -> None: ...

class PostingsResponse(_message.Message):
    __slots__ = ("term", "documents", "shard_dfs", "shard_documents", "ids", "tfs", "shards", "resume")
    TERM_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SHARD_DFS_FIELD_NUMBER: _ClassVar[int]
    SHARD_DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    TFS_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    term: str
    documents: int
    shard_dfs: _containers.RepeatedScalarFieldContainer[int]
    shard_documents: _containers.RepeatedScalarFieldContainer[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    tfs: _containers.RepeatedScalarFieldContainer[int]
    shards: _containers.RepeatedScalarFieldContainer[int]
    resume: bytes
    def __init__(self, term: _Optional[str] = ..., documents: _Optional[int] = ..., shard_dfs: _Optional[_Iterable[int]] = ..., shard_documents: _Optional[_Iterable[int]] = ..., ids: _Optional[_Iterable[str]] = ..., tfs: _Optional[_Iterable[int]] = ..., shards: _Optional[_Iterable[int]] = ..., resume: _Optional[bytes] = ...) -> None: ...

class ShardStats(_message.Message):
    __slots__ = ("shard", "server", "documents", "words", "disk_bytes", "segments", "deleted")
    SHARD_FIELD_NUMBER: _ClassVar[int]
    SERVER_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    DISK_BYTES_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    shard: int
    server: str
    documents: int
    words: int
    disk_bytes: int
    segments: int
    deleted: int
    def __init__(self, shard: _Optional[int] = ..., server: _Optional[str] = ..., documents: _Optional[int] = ..., words: _Optional[int] = ..., disk_bytes: _Optional[int] = ..., segments: _Optional[int] = ..., deleted: _Optional[int] = ...) -> None: ...

class StatsResponse(_message.Message):
    __slots__ = ("shards", "schema")
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    shards: _containers.RepeatedCompositeFieldContainer[ShardStats]
    schema: Schema
    def __init__(self, shards: _Optional[_Iterable[_Union[ShardStats, _Mapping]]] = ..., schema: _Optional[_Union[Schema, _Mapping]] = ...) -> None: ...

class CreateIndexRequest(_message.Message):
    __slots__ = ("index", "schema", "shards", "replicas")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    index: str
    schema: Schema
    shards: int
    replicas: int
    def __init__(self, index: _Optional[str] = ..., schema: _Optional[_Union[Schema, _Mapping]] = ..., shards: _Optional[int] = ..., replicas: _Optional[int] = ...) -> None: ...

class RebalanceRequest(_message.Message):
    __slots__ = ("index", "shards", "replicas")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    index: str
    shards: int
    replicas: int
    def __init__(self, index: _Optional[str] = ..., shards: _Optional[int] = ..., replicas: _Optional[int] = ...) -> None: ...

class ServerAddress(_message.Message):
    __slots__ = ("address",)
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    address: str
    def __init__(self, address: _Optional[str] = ...) -> None: ...

class RenameIndexRequest(_message.Message):
    __slots__ = ("index", "new_name", "replace")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    NEW_NAME_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    index: str
    new_name: str
    replace: bool
    def __init__(self, index: _Optional[str] = ..., new_name: _Optional[str] = ..., replace: _Optional[bool] = ...) -> None: ...

class ListIndexesResponse(_message.Message):
    __slots__ = ("indexes",)
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    indexes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, indexes: _Optional[_Iterable[str]] = ...) -> None: ...

class StatusResponse(_message.Message):
    __slots__ = ("servers", "indexes", "health", "queued_queries", "queued_write_bytes", "problems")
    class Server(_message.Message):
        __slots__ = ("address", "pid", "up", "problems", "zone", "draining", "queued_reads", "queued_write_bytes")
        ADDRESS_FIELD_NUMBER: _ClassVar[int]
        PID_FIELD_NUMBER: _ClassVar[int]
        UP_FIELD_NUMBER: _ClassVar[int]
        PROBLEMS_FIELD_NUMBER: _ClassVar[int]
        ZONE_FIELD_NUMBER: _ClassVar[int]
        DRAINING_FIELD_NUMBER: _ClassVar[int]
        QUEUED_READS_FIELD_NUMBER: _ClassVar[int]
        QUEUED_WRITE_BYTES_FIELD_NUMBER: _ClassVar[int]
        address: str
        pid: int
        up: bool
        problems: _containers.RepeatedScalarFieldContainer[str]
        zone: str
        draining: bool
        queued_reads: int
        queued_write_bytes: int
        def __init__(self, address: _Optional[str] = ..., pid: _Optional[int] = ..., up: _Optional[bool] = ..., problems: _Optional[_Iterable[str]] = ..., zone: _Optional[str] = ..., draining: _Optional[bool] = ..., queued_reads: _Optional[int] = ..., queued_write_bytes: _Optional[int] = ...) -> None: ...
    class Copy(_message.Message):
        __slots__ = ("server", "role", "up", "lag", "progress", "segments", "disk_bytes")
        SERVER_FIELD_NUMBER: _ClassVar[int]
        ROLE_FIELD_NUMBER: _ClassVar[int]
        UP_FIELD_NUMBER: _ClassVar[int]
        LAG_FIELD_NUMBER: _ClassVar[int]
        PROGRESS_FIELD_NUMBER: _ClassVar[int]
        SEGMENTS_FIELD_NUMBER: _ClassVar[int]
        DISK_BYTES_FIELD_NUMBER: _ClassVar[int]
        server: str
        role: str
        up: bool
        lag: int
        progress: float
        segments: int
        disk_bytes: int
        def __init__(self, server: _Optional[str] = ..., role: _Optional[str] = ..., up: _Optional[bool] = ..., lag: _Optional[int] = ..., progress: _Optional[float] = ..., segments: _Optional[int] = ..., disk_bytes: _Optional[int] = ...) -> None: ...
    class Shard(_message.Message):
        __slots__ = ("shard", "first_hash", "last_hash", "documents", "copies")
        SHARD_FIELD_NUMBER: _ClassVar[int]
        FIRST_HASH_FIELD_NUMBER: _ClassVar[int]
        LAST_HASH_FIELD_NUMBER: _ClassVar[int]
        DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
        COPIES_FIELD_NUMBER: _ClassVar[int]
        shard: int
        first_hash: int
        last_hash: int
        documents: int
        copies: _containers.RepeatedCompositeFieldContainer[StatusResponse.Copy]
        def __init__(self, shard: _Optional[int] = ..., first_hash: _Optional[int] = ..., last_hash: _Optional[int] = ..., documents: _Optional[int] = ..., copies: _Optional[_Iterable[_Union[StatusResponse.Copy, _Mapping]]] = ...) -> None: ...
    class Index(_message.Message):
        __slots__ = ("name", "shards", "documents", "failed_shards", "replicas", "health", "progress", "layout")
        NAME_FIELD_NUMBER: _ClassVar[int]
        SHARDS_FIELD_NUMBER: _ClassVar[int]
        DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
        FAILED_SHARDS_FIELD_NUMBER: _ClassVar[int]
        REPLICAS_FIELD_NUMBER: _ClassVar[int]
        HEALTH_FIELD_NUMBER: _ClassVar[int]
        PROGRESS_FIELD_NUMBER: _ClassVar[int]
        LAYOUT_FIELD_NUMBER: _ClassVar[int]
        name: str
        shards: int
        documents: int
        failed_shards: _containers.RepeatedScalarFieldContainer[int]
        replicas: int
        health: str
        progress: float
        layout: _containers.RepeatedCompositeFieldContainer[StatusResponse.Shard]
        def __init__(self, name: _Optional[str] = ..., shards: _Optional[int] = ..., documents: _Optional[int] = ..., failed_shards: _Optional[_Iterable[int]] = ..., replicas: _Optional[int] = ..., health: _Optional[str] = ..., progress: _Optional[float] = ..., layout: _Optional[_Iterable[_Union[StatusResponse.Shard, _Mapping]]] = ...) -> None: ...
    SERVERS_FIELD_NUMBER: _ClassVar[int]
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    HEALTH_FIELD_NUMBER: _ClassVar[int]
    QUEUED_QUERIES_FIELD_NUMBER: _ClassVar[int]
    QUEUED_WRITE_BYTES_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    servers: _containers.RepeatedCompositeFieldContainer[StatusResponse.Server]
    indexes: _containers.RepeatedCompositeFieldContainer[StatusResponse.Index]
    health: str
    queued_queries: int
    queued_write_bytes: int
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, servers: _Optional[_Iterable[_Union[StatusResponse.Server, _Mapping]]] = ..., indexes: _Optional[_Iterable[_Union[StatusResponse.Index, _Mapping]]] = ..., health: _Optional[str] = ..., queued_queries: _Optional[int] = ..., queued_write_bytes: _Optional[int] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...
