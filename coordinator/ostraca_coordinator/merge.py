"""Merging the servers' best hits and facet counts. Plain functions, with no I/O."""

import struct
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from operator import neg
from typing import Any, NamedTuple

from ostraca_core import limits
from ostraca_core.packing import END
from ostraca_core.values import spell_value
from ostraca_protos.cluster_pb2 import Found
from ostraca_protos.ostraca_pb2 import Facet, Field


class Winners(NamedTuple):
    """One query's page, as the packed columns of a Page."""

    ids: bytes
    scores: bytes
    docs: bytes
    servers: Sequence[int]  # Which reply each hit came from.
    # The last hit's score, sort key and id, if there are hits beyond it.
    last: tuple[float, bytes, bytes] | None


_SCORE = struct.Struct("<d")
_NO_WINNERS = Winners(b"", b"", b"", (), None)


def merge_hits(founds: Sequence[Found], offset: int, limit: int, is_sorted: bool) -> list[Winners]:
    """For each query, the page [offset, offset + limit) of all the servers' hits in order."""
    with_docs = all(found.docs for found in founds)
    if len(founds) == 1 and not offset and not is_sorted:
        (found,) = founds
        return list(map(_trim, found.ids, found.scores, found.docs or repeat(b""), repeat(limit)))
    columns = [
        zip(
            found.ids,
            found.scores,
            found.docs if with_docs else repeat(b""),
            [extras.sort_keys for extras in found.extras] if is_sorted else repeat(None),
            strict=False,
        )
        for found in founds
    ]
    return [
        _merge_one(lists, offset, offset + limit, with_docs) for lists in zip(*columns, strict=True)
    ]


def _trim(ids: bytes, scores: bytes, docs: bytes, limit: int) -> Winners:
    """A lone server's hits are the page already, but for the one that shows there is more."""
    count = len(scores) // 8
    if count <= limit:
        return Winners(ids, scores, docs, bytes(count), None)
    if not limit:
        return _NO_WINNERS
    end = ids.rfind(END, 0, -1)
    (score,) = _SCORE.unpack_from(scores, 8 * limit - 8)
    last = score, b"", ids[ids.rfind(END, 0, end) + 1 : end]
    return Winners(ids[: end + 1], scores[:-8], docs, bytes(limit), last)


def _merge_one(
    lists: Sequence[tuple[bytes, bytes, bytes, Sequence[bytes] | None]],
    start: int,
    stop: int,
    with_docs: bool,
) -> Winners:
    rows: list[tuple[Any, bytes, int, bytes]] = []
    scores_of: dict[bytes, float] = {}
    for server, (packed_ids, packed_scores, docs, keys) in enumerate(lists):
        if packed_ids:
            ids, scores = packed_ids.split(END), array("d", packed_scores)
            if keys is not None:
                scores_of.update(zip(ids, scores, strict=False))
            # UTF-8 sorts by code point, and the runs are in order already, which the sort exploits.
            order = map(neg, scores) if keys is None else keys
            rows += zip(order, ids, repeat(server), docs.split(END) if with_docs else repeat(b""))
    rows.sort()
    if not (page := rows[start:stop]):
        return _NO_WINNERS
    order_keys, page_ids, servers, page_docs = zip(*page, strict=True)
    scores = array(
        "d", list(map(scores_of.__getitem__, page_ids) if scores_of else map(neg, order_keys))
    )
    return Winners(
        END.join(page_ids) + END,
        scores.tobytes(),
        END.join(page_docs) + END if with_docs else b"",
        servers,
        (scores[-1], order_keys[-1] if scores_of else b"", page_ids[-1])
        if len(rows) > stop
        else None,
    )


def merge_facet(field: str, kind: Field.Kind, parts: Sequence[Found.Counts]) -> Facet:
    totals: Counter[bytes] = Counter()
    for part in parts:
        totals.update(dict(zip(part.values, part.counts, strict=True)))
    limits.check_facet_size(field, len(totals))
    values = sorted(sorted(totals), key=totals.__getitem__, reverse=True)
    spelled = [spell_value(kind, value) for value in values]
    return Facet(field=field, kind=kind, values=spelled, counts=[totals[value] for value in values])
