"""The scorers' arithmetic, which the reference borrows, against the formulas in docs/ranking.md."""

from itertools import product
from math import log, log1p, sqrt

import pytest

from generators import SCORERS
from ostraca import BM25, InvalidRequest, Text
from ostraca_core.scoring import formula_for, gain, idf, ln


def published(scorer, n, df, tf, length, average):
    if scorer == "tfidf":
        return (1 + log(tf)) * log(n / df) / sqrt(length)
    if scorer == "tfidf-unnormalized":
        return (1 + log(tf)) * log(n / df)
    if scorer == "tfidf-linear":
        return tf / length * log(n / df)
    k1, b = (1.2, 0.75) if scorer == "bm25" else (scorer.k1, scorer.b)
    return log1p((n - df + 0.5) / (df + 0.5)) * tf / (tf + k1 * (1 - b + b * length / average))


@pytest.mark.parametrize("scorer", [*SCORERS, BM25(k1=1e6)], ids=str)
def test_idf_times_gain_is_the_formula(scorer):
    counts = [1, 2, 3, 255, 256, 65_537, 2**32 - 1]
    for n, tf, length, average in product([1, 3, 1000, 10**9], counts, counts, [1, 57, 10**6]):
        formula = formula_for(str(scorer), n, n * average)
        for df in {1, n // 2, n - 1, n} - {0}:
            score = idf(formula.kind, n, df) * gain(formula, float(tf), float(length))
            expected = published(scorer, n, df, tf, length, average)
            # With df next to N, adding 1 before the logarithm costs digits.
            assert score == pytest.approx(expected, rel=1e-6 if n > 1000 else 1e-12, abs=0)


def test_our_logarithm_is_accurate():
    for x in [1.0, 1 + 2**-52, 1e-300, 1e300, *(1.001**n for n in range(-2000, 30_000, 7))]:
        assert ln(x) == pytest.approx(log(x), rel=1e-15, abs=0)


def test_worked_values(index_of):
    index = index_of("cat cat" + " pad" * 8, "dog" + " pad" * 8, "pad")
    assert round(index.search("cat", scorer="tfidf-linear")[0].score, 4) == 0.2197
    assert round(index.search("dog", scorer="tfidf-linear")[0].score, 4) == 0.1221


@pytest.mark.parametrize("scorer", SCORERS[:4])
def test_a_huge_tf_and_length_are_kept_exactly(index_of, scorer):
    index = index_of("fox " * 200_001 + "pad " * 7, "pad", fields={"body": Text(weight=100)})
    expected = published(scorer, 2, 1, 20_000_100, 20_000_800, 10_000_450)
    assert index.search("fox", scorer=scorer)[0].score == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("scorer", ["okapi", "bm25:k1=-1", "bm25:b=nan", "bm25:k", "tfidf:b=1"])
def test_a_wrong_scorer_is_refused(index_of, scorer):
    with pytest.raises(InvalidRequest, match=r"(?i)scorer|bm25"):
        index_of("fox").search("fox", scorer=scorer)
