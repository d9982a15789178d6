"""One spelling for a word's cases, widths, ligatures, apostrophes, elisions and Latin accents.

Unicode promises never to change how an assigned character normalizes or folds, and words hold
only characters of our fixed version, so every Python release gives the same result.
"""

import re
from unicodedata import normalize

from ostraca_core.limits import WORD_BYTES

# Normalizing a run of marks takes quadratic time, and a word this long is skipped anyway.
_LONGEST_FOLDED = 4 * WORD_BYTES
_INVISIBLE = [0xAD, 0x34F, 0x2060, 0xFEFF, *range(0x200C, 0x2010), *range(0xFE00, 0xFE10)]
_IDEOGRAPH_VARIANTS = range(0xE0100, 0xE01F0)
# What decomposing leaves alone.
_REPLACEMENTS: dict[int, str] = {
    **dict.fromkeys([*_INVISIBLE, *_IDEOGRAPH_VARIANTS], ""),
    **dict.fromkeys(map(ord, "‘’ʼ"), "'"),
    **dict(zip(map(ord, "ıøłđðħŧ"), "iolddht", strict=True)),
    ord("æ"): "ae",
    ord("œ"): "oe",
    ord("þ"): "th",
}
_LATIN_ACCENTS = re.compile("(?<=[a-z\u00df-\u02af])[\u0300-\u036f]+")
# French and Italian write these onto the next word: `homme` must find `l'homme`.
_ELISION = re.compile(
    "^(?:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|un|(?:a|da|de|ne|su|que)ll|quest)'(?=[aeiouyh])"
)


def fold(word: str) -> str:
    folded = word.lower() if word.isascii() else _fold_unicode(word)
    return _ELISION.sub("", folded) if "'" in folded else folded


def _fold_unicode(word: str) -> str:
    if len(word) > _LONGEST_FOLDED:
        return word
    decomposed = normalize("NFKD", normalize("NFKD", word).casefold())
    return normalize("NFC", _LATIN_ACCENTS.sub("", decomposed.translate(_REPLACEMENTS)))
