"""Responses of the public service as JSON values."""

from typing import Any

import msgspec
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from ostraca_protos import ostraca_pb2 as pb


def search(response: pb.SearchResponse) -> dict[str, Any]:
    """The shape that `ostraca search --json` prints."""
    counted = {
        each.field: dict(zip(each.values, each.counts, strict=True)) for each in response.facets
    }
    return {
        "hits": [_hit(each) for each in response.hits],
        "total": response.total if response.HasField("total") else None,
        "facets": counted,
        "cursor": response.cursor or None,
        "failed_shards": response.failed_shards[:],
    }


def _hit(hit: pb.Hit) -> dict[str, Any]:
    value: dict[str, Any] = {"id": hit.id, "score": hit.score}
    if hit.HasField("snippet"):
        edges = hit.snippet.highlights
        pairs = list(zip(edges[::2], edges[1::2], strict=True))
        value["snippet"] = plain(hit.snippet) | {"highlights": pairs}
    if hit.HasField("explanation"):
        value["explanation"] = plain(hit.explanation)
    if doc := hit.doc_json:
        value["doc"] = msgspec.Raw(doc)  # Never parsed, so every digit stays.
    return value


def stats(response: pb.StatsResponse) -> dict[str, Any]:
    sums = {
        name: sum(getattr(shard, name) for shard in response.shards)
        for name in ("documents", "words", "disk_bytes")
    }
    return sums | {
        "fields": {field.name: _field(field) for field in response.schema.fields},
        "analyzer": plain(response.schema.analyzer),
        "shards": list(map(plain, response.shards)),
    }


def _field(field: pb.Field) -> dict[str, Any]:
    value = {"type": pb.Field.Kind.Name(field.kind).lower(), "source": field.source or field.name}
    return value | ({"weight": field.weight} if field.kind == pb.Field.TEXT else {})


def plain(message: Message) -> dict[str, Any]:
    """Every field, set or not. Unlike protobuf's own JSON, counts stay numbers."""
    value = {}
    for field in message.DESCRIPTOR.fields:
        held = getattr(message, field.name)
        if field.type == FieldDescriptor.TYPE_MESSAGE:
            held = list(map(plain, held)) if field.is_repeated else plain(held)
        elif field.is_repeated:
            held = held[:]
        elif field.type == FieldDescriptor.TYPE_FIXED64:
            held = hexadecimal(held)
        value[field.name] = held
    return value


def hexadecimal(hash: int) -> str:
    """Many JSON readers would round a 64-bit number."""
    return f"{hash:016x}"
