"""The four scorers. A term adds `boost * idf(...) * gain(...)` to a document's score.

The functions here are plain arithmetic, so that shard servers can compile these very definitions
into their kernels. Search, score bounds and explanations all use them.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ostraca_core.errors import InvalidRequest

OKAPI, TFIDF, TFIDF_UNNORMALIZED, TFIDF_LINEAR = range(4)
SCORERS = {
    "bm25": OKAPI,
    "tfidf": TFIDF,
    "tfidf-unnormalized": TFIDF_UNNORMALIZED,
    "tfidf-linear": TFIDF_LINEAR,
}
_LN_2 = 0.6931471805599453
_SQRT_HALF = 0.7071067811865476
_MAX_K1 = 1e6


@dataclass(frozen=True)
class BM25:
    """BM25 with chosen parameters: `k1` saturates repeats, and `b` penalizes length."""

    k1: float = 1.2
    b: float = 0.75

    def __post_init__(self) -> None:
        numbers = isinstance(self.k1, int | float) and isinstance(self.b, int | float)
        if not (numbers and 0 <= self.k1 <= _MAX_K1 and 0 <= self.b <= 1):
            raise InvalidRequest("BM25 needs k1 from 0 to 1,000,000 and b from 0 to 1")

    def __str__(self) -> str:
        return f"bm25:k1={float(self.k1)!r},b={float(self.b)!r}"


class Formula(NamedTuple):
    """A scorer, ready for one corpus. BM25's denominator is `tf + base + slope * len`."""

    kind: int
    base: float
    slope: float


@lru_cache(maxsize=256)
def parse_scorer(text: str) -> tuple[int, BM25]:
    """Read "tfidf" or "bm25:k1=0.9,b=0.4" as a kind of scorer and its parameters."""
    name, _, settings = (text or "bm25").partition(":")
    if name not in SCORERS:
        raise InvalidRequest(f"unknown scorer {name!r:.80}; choose from {', '.join(SCORERS)}")
    if settings and name != "bm25":
        raise InvalidRequest(f"the scorer {name} takes no parameters")
    try:
        pairs = [setting.split("=") for setting in settings.split(",") if setting]
        return SCORERS[name], BM25(**{key.strip(): float(value) for key, value in pairs})
    except TypeError, ValueError:
        raise InvalidRequest(f"write bm25:k1=0.9,b=0.4, not {text!r:.80}") from None


def formula_for(scorer: str, documents: int, words: int) -> Formula:
    kind, bm25 = parse_scorer(scorer)
    average = words / documents if words and documents else 1.0
    return Formula(kind, bm25.k1 * (1.0 - bm25.b), bm25.k1 * bm25.b / average)


def ln(x: float) -> float:
    """The natural logarithm from IEEE arithmetic alone: libm's last bit varies by machine."""
    mantissa, exponent = math.frexp(x)
    if mantissa < _SQRT_HALF:
        mantissa *= 2.0
        exponent -= 1
    z = (mantissa - 1.0) / (mantissa + 1.0)
    series = 0.0
    for step in range(11):
        series = series * (z * z) + 1.0 / (21 - 2 * step)
    return exponent * _LN_2 + 2.0 * z * series


def idf(kind: int, documents: int, df: int) -> float:
    if df <= 0 or df > documents:
        return 0.0
    if kind == OKAPI:
        return ln(1.0 + (documents - df + 0.5) / (df + 0.5))
    return ln(documents / df)


def gain(formula: Formula, tf: float, length: float) -> float:
    """Never falls as `tf` grows and never rises as `length` grows; pruning relies on both."""
    if formula.kind == OKAPI:
        return tf / (tf + formula.base + formula.slope * length)
    if formula.kind == TFIDF_LINEAR:
        return tf / length
    damped = 1.0 if tf == 1.0 else 1.0 + ln(tf)
    return damped / math.sqrt(length) if formula.kind == TFIDF else damped
