"""An index's fields and analyzer, as users declare them and as they travel."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import Stemmer

from ostraca_core import limits
from ostraca_core.errors import InvalidRequest
from ostraca_protos import ostraca_pb2 as pb


def _is_text(value: object) -> bool:
    """A string that UTF-8 can carry, which one with half a surrogate pair is not."""
    return isinstance(value, str) and value.encode(errors="replace").decode() == value


@dataclass(frozen=True)
class Field:
    """Reads the dotted path `source` of each document, or else the path that is its name."""

    kind: ClassVar[pb.Field.Kind]
    _: KW_ONLY
    source: str | None = None

    def __post_init__(self) -> None:
        if self.source is not None and not (_is_text(self.source) and self.source):
            raise InvalidRequest("a field's source is a dotted path, such as 'author.name'")


@dataclass(frozen=True)
class Text(Field):
    """Searched by its words, each of which counts `weight` times."""

    kind = pb.Field.TEXT
    weight: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.weight) is not int or not 1 <= self.weight <= limits.FIELD_WEIGHT:
            raise InvalidRequest("a field's weight is a whole number from 1 to 100")


@dataclass(frozen=True)
class Keyword(Field):
    """An exact, case-sensitive string, to filter, sort and facet on."""

    kind = pb.Field.KEYWORD


@dataclass(frozen=True)
class Number(Field):
    """A float or a 64-bit integer, or its decimal string, to filter, sort and facet on."""

    kind = pb.Field.NUMBER


@dataclass(frozen=True)
class Date(Field):
    """An ISO 8601 date or time, in UTC unless it has an offset, to filter, sort and facet on."""

    kind = pb.Field.DATE


FIELD_TYPES: dict[int, type[Field]] = {each.kind: each for each in (Text, Keyword, Number, Date)}


@dataclass(frozen=True)
class Analyzer:
    """Stems in a Snowball `language`, after removing `stopwords` and words below `min_length`."""

    language: str | None = None
    stopwords: Collection[str] = ()
    min_length: int = 1

    def __post_init__(self) -> None:
        if self.language is not None and self.language not in Stemmer.algorithms():
            raise InvalidRequest(
                f"unknown analyzer {self.language!r:.80}; "
                f"choose plain or one of {', '.join(Stemmer.algorithms())}"
            )
        several = isinstance(self.stopwords, Iterable) and not isinstance(self.stopwords, str)
        words = list(self.stopwords) if several else []
        if not (several and all(map(_is_text, words))):
            raise InvalidRequest("stopwords must be a list of words")
        if type(self.min_length) is not int or not 1 <= self.min_length <= limits.WORD_BYTES:
            raise InvalidRequest("min_length is a whole number from 1 to 255")
        object.__setattr__(self, "stopwords", tuple(sorted(set(words))))


@dataclass(frozen=True)
class Schema:
    """With no fields, every string but the id is text and every number a Number."""

    fields: Mapping[str, Field]
    analyzer: Analyzer

    @classmethod
    def declare(cls, fields: Mapping[str, Field] | None, analyzer: str | Analyzer) -> Schema:
        if not isinstance(fields, Mapping | None):
            raise InvalidRequest("fields maps names to Text(), Keyword(), Number() or Date()")
        fields = dict(fields or {})
        if len(fields) > limits.INDEXED_FIELDS:
            raise InvalidRequest("an index has at most 1,000 indexed fields")
        for name, field in fields.items():
            if not _is_text(name) or not name or name.startswith("-"):
                raise InvalidRequest(
                    f"a field's name is text that does not start with '-', not {name!r:.80}"
                )
            if type(field) not in FIELD_TYPES.values():
                raise InvalidRequest(f"{name!r} must be Text(), Keyword(), Number() or Date()")
        readers = Counter(field.source or name for name, field in fields.items())
        if max(readers.values(), default=0) > limits.FIELDS_PER_SOURCE:
            raise InvalidRequest("at most 8 fields may read the same source")
        if not isinstance(analyzer, Analyzer):
            analyzer = Analyzer(None if analyzer == "plain" else str(analyzer))
        return cls(fields, analyzer)

    @classmethod
    def from_wire(cls, message: pb.Schema) -> Schema:
        fields: dict[str, Field] = {}
        for field in message.fields:
            if field.kind not in FIELD_TYPES or field.name in fields:
                raise InvalidRequest(f"the field {field.name!r} is repeated or of an unknown kind")
            source = field.source or None
            if field.kind == pb.Field.TEXT:
                fields[field.name] = Text(field.weight or 1, source=source)
            else:
                fields[field.name] = FIELD_TYPES[field.kind](source=source)
        if not message.HasField("analyzer"):
            return cls.declare(fields, "english")
        given = message.analyzer
        analyzer = Analyzer(given.language or None, given.stopwords, given.min_length or 1)
        return cls.declare(fields, analyzer)

    def to_wire(self) -> pb.Schema:
        return pb.Schema(
            fields=[
                pb.Field(
                    name=name,
                    kind=field.kind,
                    weight=field.weight if isinstance(field, Text) else 0,
                    source=field.source,
                )
                for name, field in self.fields.items()
            ],
            analyzer=pb.Analyzer(
                language=self.analyzer.language,
                stopwords=self.analyzer.stopwords,
                min_length=self.analyzer.min_length,
            ),
        )
