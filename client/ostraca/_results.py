"""What a search returns. Hits and their documents are decoded only when they are looked at."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, overload

import msgspec

from ostraca_core.packing import unpack, unpack_floats
from ostraca_protos import ostraca_pb2 as pb

decode_document = msgspec.json.Decoder().decode


@dataclass(frozen=True)
class Snippet:
    """A passage of one text field. `text[start:end]` is a match, for each of the highlights."""

    text: str
    highlights: list[tuple[int, int]]
    field: str


@dataclass(frozen=True)
class TermScore:
    term: str
    tf: int
    df: int
    idf: float
    boost: float
    score: float


@dataclass(frozen=True)
class Explanation:
    """The terms' scores, added in this order, are the hit's score to the last bit."""

    terms: list[TermScore]
    documents: int  # N.
    length: int
    average_length: float
    shard: int


# A Struct, since its constructor is several times faster than one written in Python.
class Hit(msgspec.Struct, eq=False):
    id: str
    score: float
    _doc: Any = None
    snippet: Snippet | None = None
    explanation: Explanation | None = None

    @property
    def doc(self) -> Any:
        """The document as it was added: a dict, or None with `docs=False`."""
        if type(self._doc) is bytes:
            self._doc = decode_document(self._doc)
        return self._doc

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self.score, self.doc) == (
            other.id,
            other.score,
            other.doc,
        )

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score!r})"


def read_hits(page: pb.Page) -> list[Hit]:
    if not page.ids:
        return []
    ids = map(bytes.decode, unpack(page.ids))
    hits = list(
        map(Hit, ids, unpack_floats(page.scores), unpack(page.docs) or repeat(None), strict=False)
    )
    if not (page.snippets or page.explanations):
        return hits
    for hit, snippet in zip(hits, page.snippets, strict=False):
        edges = list(snippet.highlights)
        hit.snippet = Snippet(
            snippet.text, list(zip(edges[::2], edges[1::2], strict=True)), snippet.field
        )
    for hit, why in zip(hits, page.explanations, strict=False):
        terms = [TermScore(t.term, t.tf, t.df, t.idf, t.boost, t.score) for t in why.terms]
        hit.explanation = Explanation(
            terms, why.documents, why.length, why.average_length, why.shard
        )
    return hits


class Results(Sequence[Hit]):
    """A page of hits, best first."""

    __slots__ = ("_failed", "_hits", "_page")

    def __init__(self, page: pb.Page, failed_shards: tuple[int, ...]) -> None:
        self._page = page
        self._hits: list[Hit] | None = None
        self._failed = failed_shards

    @property
    def failed_shards(self) -> list[int]:
        """The shards left out under `allow_partial`. If empty, the answer is whole."""
        return list(self._failed)

    @property
    def total(self) -> int | None:
        """How many documents match, if `count` was asked for."""
        return self._page.total if self._page.HasField("total") else None

    @property
    def facets(self) -> dict[str, dict[Any, int]]:
        """For each field asked for, how many matches have each value, the most frequent first."""
        return {
            facet.field: dict(
                zip(
                    map(decode_document, facet.values)
                    if facet.kind == pb.Field.NUMBER
                    else facet.values,
                    facet.counts,
                    strict=True,
                )
            )
            for facet in self._page.facets
        }

    @property
    def cursor(self) -> str | None:
        """Pass it as `after` for the next page. None on the last."""
        return base64.urlsafe_b64encode(self._page.cursor).decode() or None

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        return self._read()[index]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self._read())

    def __len__(self) -> int:
        return len(self._page.scores) // 8

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Results | list) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Results({self._read()!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, (self._page, self._failed)

    def _read(self) -> list[Hit]:
        if self._hits is None:
            self._hits = read_hits(self._page)
        return self._hits
