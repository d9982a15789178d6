"""An analyzer at work: the same words become the same terms in documents, queries and snippets."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import Stemmer

from ostraca_core import limits
from ostraca_core.analysis.common_words import COMMON_WORDS
from ostraca_core.analysis.folding import fold
from ostraca_core.analysis.splitting import CLASSES, split_words
from ostraca_core.errors import Unavailable
from ostraca_core.schema import Analyzer

# Raise this with any change to splitting or folding.
_RULES_VERSION = "2"
_REMEMBERED_WORDS = 100_000
_LONGEST_REMEMBERED = 40


class Word(NamedTuple):
    """A word of a query."""

    term: bytes  # Empty if the analyzer removes the word.
    folded: str
    common: bool
    paired: bool  # A character of an unspaced script that a pair beside it also covers.


class _Memo[Value](dict[str, Value]):
    """Analyzes each distinct text once, in bounded memory, at the speed of a dict lookup."""

    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> Value:
        value = self._compute(key)
        if len(key) <= _LONGEST_REMEMBERED:
            if len(self) >= _REMEMBERED_WORDS:
                self.clear()
            self[key] = value
        return value


class Analysis:
    def __init__(self, analyzer: Analyzer) -> None:
        self._stemmer = analyzer.language and Stemmer.Stemmer(analyzer.language, 0)
        self._stemmer_lock = threading.Lock()
        self._stopwords = frozenset(map(fold, analyzer.stopwords))
        self._common = frozenset(map(fold, COMMON_WORDS.get(analyzer.language or "", "").split()))
        self._min_length = analyzer.min_length
        # The words in a piece of query text.
        self.words_of: Callable[[str], list[Word]] = _Memo(self._read_text).__getitem__
        self.terms_of: Callable[[str], list[bytes]] = _Memo(self._read_terms).__getitem__
        # The terms that a piece gives when it stands loose beside other words.
        self.loose_terms_of: Callable[[str], list[bytes]] = _Memo(self._read_loose).__getitem__

    def term_of(self, word: bytes) -> bytes:
        """The term for a word as a document spells it; empty if the word is removed."""
        return self._term(fold(word.decode()))

    def _term(self, folded: str) -> bytes:
        term = folded.encode()
        too_short, too_long = len(folded) < self._min_length, len(term) > limits.WORD_BYTES
        if too_short or too_long or folded in self._stopwords:
            return b""
        if not self._stemmer:
            return term
        with self._stemmer_lock:
            return self._stemmer.stemWord(term) or term

    def _word(self, spelling: str, paired: bool) -> Word:
        folded = fold(spelling)
        return Word(self._term(folded), folded, folded in self._common, paired)

    def _read_terms(self, text: str) -> list[bytes]:
        if text.isascii() and text.isalnum():
            return [term] if (term := self._term(fold(text))) else []
        return [word.term for word in self._read_text(text) if word.term]

    def _read_loose(self, text: str) -> list[bytes]:
        if not (text.isascii() and text.isalnum()):
            return loose_terms(self._read_text(text), keep_common=False)
        folded = fold(text)
        return [term] if folded not in self._common and (term := self._term(folded)) else []

    def _read_text(self, text: str) -> list[Word]:
        if text.isascii() and text.isalnum():
            return [self._word(text, False)]
        data = text.encode()
        spans = [0] * (2 * len(data))
        del spans[split_words(data, 0, len(data), CLASSES, spans) :]
        starts, ends = spans[::2], spans[1::2]
        return [
            self._word(
                data[start:end].decode(),
                paired=starts[at + 1 : at + 2] == [start] or (at > 0 and ends[at - 1] == end),
            )
            for at, (start, end) in enumerate(zip(starts, ends, strict=True))
        ]


def loose_terms(words: list[Word], keep_common: bool) -> list[bytes]:
    return [
        term
        for term, _, common, paired in words
        if term and not paired and (keep_common or not common)
    ]


@lru_cache(maxsize=16)
def analysis_for(analyzer: Analyzer) -> Analysis:
    return Analysis(analyzer)


def analysis_version(analyzer: Analyzer) -> str:
    """Name everything that decides an index's terms."""
    if analyzer.language is None:
        return _RULES_VERSION
    return f"{_RULES_VERSION}, PyStemmer {'.'.join(Stemmer.version().split('.')[:2])}"


def check_analysis_version(index: str, analyzer: Analyzer, recorded: str) -> None:
    if recorded != analysis_version(analyzer):
        raise Unavailable(
            f"the index {index!r} was built with analysis version {recorded}, and this "
            f"installation has {analysis_version(analyzer)}; searching it would miss matches, "
            "so back it up with the release that built it, and restore it here"
        )
