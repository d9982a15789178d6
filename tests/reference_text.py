"""Analysis done the slow, obvious way: classify each character, then match a regular expression."""

import re
import unicodedata
from functools import cache

import Stemmer

from ostraca import Analyzer
from ostraca_core.analysis.common_words import COMMON_WORDS

_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_SIGNS = {**dict.fromkeys("'‘’ʼ＇", "'"), "+": "+", "＋": "+", "#": "#", "＃": "#"}
# Over one letter per character: Letter, Digit, Mark, Unspaced, or the sign itself.
_WORD = re.compile(r"UM*|L\+\+|L#(?!L)|[LD](?:[LDM]|'L)*")
_PLAIN = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "’": "'", "\xad": ""}
_ELIDED = "c d j l m n s t qu jusqu lorsqu puisqu quoiqu un all dall dell nell sull quell quest"


@cache
def classify(character):
    """Right for the scripts that tests write in."""
    category = unicodedata.category(character)[0]
    if character in _SIGNS:
        return _SIGNS[character]
    if category == "M" or character == "\xad":
        return "M"
    if category == "L":
        name = unicodedata.name(character, "").removeprefix("HALFWIDTH ")
        return "U" if name.startswith(_UNSPACED) else "L"
    return "D" if category == "N" else " "


def split(text, classify=classify):
    """Each word's (start, end). Two unspaced neighbours have their pair between them."""
    classes = "".join(map(classify, text))
    spans = []
    for word in _WORD.finditer(classes):
        if spans and spans[-1][1] == word.start() and classes[spans[-1][0]] == word[0][0] == "U":
            spans.append((spans[-1][0], word.end()))
        spans.append(word.span())
    return spans


def fold(word):
    folded = ""
    for character in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold()):
        if not ("\u0300" <= character <= "\u036f" and "a" <= folded[-1:] <= "z"):
            folded += _PLAIN.get(character, character)
    article, _, rest = folded.partition("'")
    elided = article in _ELIDED.split() and rest.startswith(tuple("aeiouyh"))
    return unicodedata.normalize("NFC", rest if elided else folded)


class SlowAnalyzer:
    def __init__(self, analyzer):
        if isinstance(analyzer, str):
            analyzer = Analyzer(None if analyzer == "plain" else analyzer)
        self._stem = Stemmer.Stemmer(analyzer.language).stemWord if analyzer.language else str
        self._stopwords = set(map(fold, analyzer.stopwords))
        self._common = set(map(fold, COMMON_WORDS.get(analyzer.language, "").split()))
        self._min_length = analyzer.min_length
        self.term = cache(self._term)

    def _term(self, spelling):
        """None if the word is removed."""
        word = fold(spelling)
        if word in self._stopwords or len(word) < self._min_length or len(word.encode()) > 255:
            return None
        return self._stem(word) or word

    def terms(self, text):
        return [term for start, end in split(text) if (term := self.term(text[start:end]))]

    def loose_terms(self, text, keep_common):
        """A loose run of unspaced characters is searched by its pairs."""
        spans = split(text)
        words = [
            text[start:end]
            for start, end in spans
            if sum(low <= start and end <= high for low, high in spans) == 1
        ]
        kept = [word for word in words if keep_common or fold(word) not in self._common]
        return [term for word in kept if (term := self.term(word))]
