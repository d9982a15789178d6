"""Every word of an index with its df, in about 18 bytes a word where a dict would take 120."""

from array import array
from bisect import bisect_right

from ostraca_core.packing import END

_WORDS_PER_PAGE = 32


class WordTable:
    def __init__(self) -> None:
        self._firsts: list[bytes] = []
        self._pages: list[bytes] = []
        self._origins = array("q")
        self._frequencies = array("q")

    def __len__(self) -> int:
        return len(self._frequencies)

    def extend(self, words: list[bytes], frequencies: list[int]) -> None:
        """Take words that are in order, and after all those before."""
        for first in range(0, len(words), _WORDS_PER_PAGE):
            self._firsts.append(words[first])
            self._pages.append(END.join([b"", *words[first : first + _WORDS_PER_PAGE], b""]))
            self._origins.append(len(self) + first)
        self._frequencies.extend(frequencies)

    def frequency(self, word: bytes) -> int:
        number = bisect_right(self._firsts, word) - 1
        if number < 0:
            return 0
        page = self._pages[number]
        at = page.find(END + word + END)
        return 0 if at < 0 else self._frequencies[self._origins[number] + page.count(END, 0, at)]
