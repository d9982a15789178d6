"""What a load test sends: queries from a file or from the index, and documents to write."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from ostraca import Index, IndexStats, InvalidRequest, Text
from ostraca_cli.loadtest.plan import Plan
from ostraca_cli.loadtest.query_file import read_query_file

_SAMPLED_QUERIES = 20_000
_SAMPLED_DOCUMENTS = 2000
_SAMPLED_BYTES = 16 * 2**20
_QUERY_LENGTHS = (1, 2, 2, 3, 3, 4)
_LONGEST_WORD = 24  # Where a script has no spaces, a "word" may be a whole paragraph.
_CHARACTERS_PER_TEXT = 20_000


class Workload(NamedTuple):
    queries: list[str]
    operators: bool
    documents: list[dict[str, Any]]

    def share(self, driver: int, drivers: int) -> Workload:
        return Workload(
            self.queries[driver::drivers] or self.queries,
            self.operators,
            self.documents[driver::drivers] or self.documents,
        )


def prepare(plan: Plan, index: Index, stats: IndexStats) -> Workload:
    queries = read_query_file(plan.query_file) if plan.query_file is not None else []
    documents = list(_sample(index)) if plan.write_percent or not queries else []
    if plan.write_percent and not documents:
        raise InvalidRequest(f"{plan.index} has no documents for --writes to copy")
    if not queries:
        texts = [_searched_text(document, stats) for document in documents]
        queries = list(islice(queries_from(texts, plan.seed), _SAMPLED_QUERIES))
    if not queries:
        raise InvalidRequest(f"{plan.index} has no text to sample queries from; give --queries")
    random.Random(plan.seed).shuffle(queries)
    # Punctuation in a sampled passage was not meant as query syntax.
    operators = plan.operators and plan.query_file is not None
    return Workload(queries, operators, documents if plan.write_percent else [])


def queries_from(texts: Sequence[str], seed: int) -> Iterator[str]:
    """Endless runs of one to four words, so that words are as frequent as in the texts."""
    passages = [words for text in texts if (words := _words(text))]
    chance = random.Random(seed)
    while passages:
        words, length = chance.choice(passages), chance.choice(_QUERY_LENGTHS)
        first = chance.randint(0, max(len(words) - length, 0))
        yield " ".join(words[first : first + length])


def _words(text: str) -> list[str]:
    words = text[:_CHARACTERS_PER_TEXT].split()
    return [word[:_LONGEST_WORD] for word in words if any(map(str.isalnum, word))]


def _sample(index: Index) -> Iterator[dict[str, Any]]:
    size = 0
    for hit in islice(index.scan(), _SAMPLED_DOCUMENTS):
        document = hit.doc or {}
        yield document
        size += len(msgspec.json.encode(document))
        if size > _SAMPLED_BYTES:
            return


def _searched_text(document: dict[str, Any], stats: IndexStats) -> str:
    paths = {each.source or name for name, each in stats.fields.items() if isinstance(each, Text)}
    pending: list[tuple[str, object]] = list(document.items())
    texts = []
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += ((f"{path}.{key}", item) for key, item in value.items())
        elif isinstance(value, list):
            pending += ((path, item) for item in value)
        elif isinstance(value, str) and (path in paths if stats.fields else path != "id"):
            texts.append(value)
    # As one passage, or a one-word label would supply as many queries as the body.
    return " ".join(texts)
