"""Reads a test collection's queries and relevance judgments, in BEIR's formats or TREC's."""

import re
from collections.abc import Iterable, Iterator

from ostraca_cli.ingest import Reading, find_sources
from ostraca_cli.readers import Batch, Document
from ostraca_cli.readers.json_array import read_json_array
from ostraca_cli.readers.results import BadFileError, Records, Unparsed
from ostraca_cli.readers.tables import read_table
from ostraca_core.errors import InvalidRequest

# Each column's accepted names, in lower case and without punctuation. The first is BEIR's.
_QUERY_COLUMNS = (("id", "queryid", "qid"), ("text", "query", "title"))
_JUDGMENT_COLUMNS = (
    ("queryid", "qid"),
    ("corpusid", "docid", "docno"),
    ("score", "relevance", "rel"),
)
_LINES_ABOVE_HEADER = 20
_TOPIC = re.compile(
    r"<num>\s*(?:Number:)?\s*([^\s<]+)(?:(?!<num>).)*?<title>\s*(?:Topic:)?([^<]*)",
    re.DOTALL | re.IGNORECASE,
)
_GRADE = re.compile(r"([+-]?[0-9]{1,4})(\.0*)?")

type Columns = tuple[tuple[str, ...], ...]
type Row = tuple[int, list[str]]  # A line's number, and its values.


def read_queries(path: str) -> dict[str, str]:
    text = _read_text(path)
    rows: Iterable[Row]
    if re.search("<top>", text, re.IGNORECASE):
        rows = _topics(path, text)
    else:
        rows = _named_rows(path, text, _QUERY_COLUMNS) or _split_lines(text, most=2)
    queries: dict[str, str] = {}
    for line, values in rows:
        if len(values) != 2 or not values[0]:
            raise InvalidRequest(f"{path}:{line}: expected a query's id, a tab and its text")
        if queries.setdefault(values[0], values[1]) != values[1]:
            raise InvalidRequest(f"{path}:{line}: a second query has the id {values[0]!r}")
    return queries


def read_judgments(path: str) -> dict[str, dict[str, int]]:
    """For each query's id, the grade of each document's id."""
    text = _read_text(path)
    judgments: dict[str, dict[str, int]] = {}
    for line, values in _named_rows(path, text, _JUDGMENT_COLUMNS) or _split_lines(text):
        if len(values) not in (3, 4) or not all(values):
            raise InvalidRequest(
                f"{path}:{line}: expected 'QUERY DOCUMENT GRADE' or 'QUERY 0 DOCUMENT GRADE'"
            )
        query, document = values[0], values[-2]
        if not (grade := _GRADE.fullmatch(values[-1])):
            raise InvalidRequest(
                f"{path}:{line}: the grade {values[-1]!r} is not a whole number below 10,000"
            )
        if judgments.setdefault(query, {}).setdefault(document, int(grade[1])) != int(grade[1]):
            raise InvalidRequest(f"{path}:{line}: {document!r} has two grades for query {query!r}")
    return judgments


def _read_text(path: str) -> str:
    sources, _ = find_sources([path])
    if len(sources) != 1 or not sources[0].named:
        raise InvalidRequest(f"{path} is not a file")
    (item,) = Reading(None, "text", None).read(sources[0])
    if not isinstance(item, Batch):
        raise InvalidRequest(str(item))
    if not item.docs[0]["text"].strip():
        raise InvalidRequest(f"{path} is empty")
    return str(item.docs[0]["text"])


def _topics(path: str, text: str) -> Iterator[Row]:
    topics = list(_TOPIC.finditer(text))
    if len(topics) != text.lower().count("<top>"):
        raise InvalidRequest(f"{path}: every <top> needs a <num> and a <title>")
    for topic in topics:
        # Early topics are numbered 051, and their judgments 51.
        number = str(int(topic[1])) if topic[1].isdecimal() else topic[1]
        yield text.count("\n", 0, topic.start()) + 1, [number, " ".join(topic[2].split())]


def _split_lines(text: str, most: int = 0) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip():
            values = line.split(None, most - 1)
            # Between tabs, an id may hold spaces.
            if len(cells := re.split("\t+", line, maxsplit=max(most - 1, 0))) >= (most or 3):
                values = cells
            yield number, [value.strip() for value in values]


def _named_rows(path: str, text: str, columns: Columns) -> list[Row] | None:
    """The rows of JSON, or of a table with a header. None if the text is neither."""
    parsed: Iterator[Records | Unparsed]
    if text.lstrip().startswith(("{", "[")):
        parsed = read_json_array(iter([text.encode()]))
    elif _has_header(text, columns):
        parsed = read_table(iter([text.encode()]), "\t", None)
    else:
        return None
    rows = []
    try:
        for item in parsed:
            if isinstance(item, Unparsed):
                raise InvalidRequest(f"{path}:{item.line}: {item.reason}")
            for record, line in zip(item.docs, item.lines, strict=True):
                rows.append((line, [_pick(f"{path}:{line}", record, each) for each in columns]))
    except BadFileError as error:
        raise InvalidRequest(f"{path}: {error}") from None
    if not rows:
        raise InvalidRequest(f"{path} has no records")
    return rows


def _has_header(text: str, columns: Columns) -> bool:
    for line in text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER]:
        cells = set(map(_bare, re.split("[\t,;|]", line)))
        if all(cells.intersection(names) for names in columns):
            return True
    return False


def _pick(place: str, record: Document, names: tuple[str, ...]) -> str:
    values = {_bare(key): value for key, value in record.items()}
    value = next((values[name] for name in names if name in values), None)
    if not isinstance(value, str | int | float):
        raise InvalidRequest(f"{place}: the record has no {' or '.join(names)}")
    return str(value).strip()


def _bare(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())
