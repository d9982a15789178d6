from ostraca_protos import cluster_pb2 as _cluster_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ServerState(_message.Message):
    __slots__ = ("id", "map")
    ID_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    id: str
    map: _cluster_pb2.ClusterMap
    def __init__(self, id: _Optional[str] = ..., map: _Optional[_Union[_cluster_pb2.ClusterMap, _Mapping]] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("request_id", "part")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    request_id: bytes
    part: _cluster_pb2.Written.Part
    def __init__(self, request_id: _Optional[bytes] = ..., part: _Optional[_Union[_cluster_pb2.Written.Part, _Mapping]] = ...) -> None: ...

class LogRecord(_message.Message):
    __slots__ = ("ids", "docs", "receipts", "term")
    IDS_FIELD_NUMBER: _ClassVar[int]
    DOCS_FIELD_NUMBER: _ClassVar[int]
    RECEIPTS_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    docs: _containers.RepeatedScalarFieldContainer[bytes]
    receipts: _containers.RepeatedCompositeFieldContainer[Receipt]
    term: int
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., docs: _Optional[_Iterable[bytes]] = ..., receipts: _Optional[_Iterable[_Union[Receipt, _Mapping]]] = ..., term: _Optional[int] = ...) -> None: ...

class Manifest(_message.Message):
    __slots__ = ("sequence", "segments", "term", "receipts")
    class Segment(_message.Message):
        __slots__ = ("number", "checksum", "deleted")
        NUMBER_FIELD_NUMBER: _ClassVar[int]
        CHECKSUM_FIELD_NUMBER: _ClassVar[int]
        DELETED_FIELD_NUMBER: _ClassVar[int]
        number: int
        checksum: int
        deleted: bytes
        def __init__(self, number: _Optional[int] = ..., checksum: _Optional[int] = ..., deleted: _Optional[bytes] = ...) -> None: ...
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    RECEIPTS_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    segments: _containers.RepeatedCompositeFieldContainer[Manifest.Segment]
    term: int
    receipts: bytes
    def __init__(self, sequence: _Optional[int] = ..., segments: _Optional[_Iterable[_Union[Manifest.Segment, _Mapping]]] = ..., term: _Optional[int] = ..., receipts: _Optional[bytes] = ...) -> None: ...
