"""A reader written from docs/format.md alone must understand a segment."""

import json
import re
import struct
from itertools import pairwise
from pathlib import Path

import xxhash
import zstandard

from ostraca import Client

PAGE = Path(__file__).parents[2] / "docs" / "format.md"


def numbers(section):
    return [number for (number,) in struct.iter_unpack("<I", section)]


def test_a_segment_is_laid_out_as_documented(tmp_path):
    docs = [
        {"id": "a", "text": "fox"},
        {"id": "b", "text": "a b", "n": -1},
        {"id": "c", "text": "a fox fox"},
    ]
    with Client.local(tmp_path) as client:
        client.create_index("docs", analyzer="plain").add(docs)
    data = next(tmp_path.glob("shard-0/indexes/*/0/00000001.segment")).read_bytes()
    assert data[:8] == b"OSEG\1\0\0\0"
    *places, shift, _, checksum = struct.unpack("<28qQ", data[-232:])
    assert (shift, checksum) == (6, xxhash.xxh3_64_intdigest(data[:-8]))
    sections = [data[at : at + size] for at, size in zip(places[::2], places[1::2], strict=True)]

    def items(number):
        return [sections[number][low:high] for low, high in pairwise(numbers(sections[number + 1]))]

    minus_one = bytes.fromhex("400fffffffffffff 8000")
    assert items(2) == [b"\1text", b"\2n", b"\3n\xff" + minus_one, b"a", b"b", b"fox"]
    example = re.findall(r"^((?:[0-9a-f]{2} )+) ", PAGE.read_text(), re.MULTILINE)
    assert items(0)[-1] == bytes.fromhex("".join(example))
    assert struct.unpack("<q", sections[4]) == (int.from_bytes(b"\1text\0\0\0") - 2**63,)
    assert (numbers(sections[5]), items(6)) == ([1, 2, 3], [b"a", b"b", b"c"])
    hashes = sorted((xxhash.xxh3_64_intdigest(id) >> 32, doc) for doc, id in enumerate(items(6)))
    assert list(zip(numbers(sections[8]), numbers(sections[9]), strict=True)) == hashes
    decompressor = zstandard.ZstdDecompressor(format=zstandard.FORMAT_ZSTD1_MAGICLESS)
    assert [json.loads(decompressor.decompress(doc)) for doc in items(10)] == docs
