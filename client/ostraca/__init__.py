"""Ostraca: a distributed full-text search cluster that ranks exactly as one index would."""

from ostraca._filters import Not, Range
from ostraca._public import AsyncClient, AsyncIndex, Client, Index
from ostraca._reports import (
    ClusterStatus,
    CopyStatus,
    IndexStats,
    IndexStatus,
    Posting,
    ServerStatus,
    ShardStats,
    ShardStatus,
    TermFrequency,
    TermInfo,
)
from ostraca._results import Explanation, Hit, Results, Snippet, TermScore
from ostraca_core.errors import (
    AlreadyExists,
    BulkError,
    DeadlineExceeded,
    Failure,
    InvalidRequest,
    NotFound,
    OstracaError,
    Overloaded,
    Unauthenticated,
    Unavailable,
)
from ostraca_core.schema import Analyzer, Date, Keyword, Number, Text
from ostraca_core.scoring import BM25

__all__ = [
    "BM25", "AlreadyExists", "Analyzer", "AsyncClient", "AsyncIndex", "BulkError", "Client",
    "ClusterStatus", "CopyStatus", "Date", "DeadlineExceeded", "Explanation", "Failure", "Hit",
    "Index", "IndexStats", "IndexStatus", "InvalidRequest", "Keyword", "Not", "NotFound", "Number",
    "OstracaError", "Overloaded", "Posting", "Range", "Results", "ServerStatus", "ShardStats",
    "ShardStatus", "Snippet", "TermFrequency", "TermInfo", "TermScore", "Text", "Unauthenticated",
    "Unavailable",
]  # fmt: skip
