"""No text breaks the parser or the analyzer, and the three tokenizers agree."""

import gc
import time
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ostraca import Analyzer, InvalidRequest
from ostraca_core.analysis.analyzer import Analysis
from ostraca_core.analysis.splitting import CLASSES, split_words
from ostraca_core.query import program
from ostraca_core.query.plan import plan_query
from ostraca_core.terms import FIRST_WORD
from ostraca_shard.index.fields import Column
from ostraca_shard.index.tokens import forget_unused_words, tokenize
from ostraca_shard.jit import load_kernels
from reference_text import SlowAnalyzer, split

ENGLISH = Analysis(Analyzer("english"))
SYNTAX = [*'()"“”„+-*~^:.  \n\0', "AND", "OR", "NOT", " AND ", " OR ", "NOT ", "body:", "^2", "~1"]
LETTERS = [*"acZé1٣ßİﬁＡ缓存かｶ한กм'’+#_ \u0301\u0e34\xad🙂", "का", "l'", "the", "fox"]
REPEATABLE = settings(derandomize=True, database=None, deadline=None, max_examples=600)


def texts(*pieces):
    return st.lists(st.one_of(*pieces), max_size=25).map("".join)


ANY_CHARACTER = st.characters(codec="utf-8")


@REPEATABLE
@given(texts(st.sampled_from(SYNTAX), st.sampled_from(LETTERS), ANY_CHARACTER), st.booleans())
def test_any_text_becomes_a_sound_plan(text, match_all):
    plan = plan_query(text, ENGLISH, "body".__eq__, match_all)
    assert all(term and 0 <= boost < 1e200 for term, boost in plan.boosts.items())
    assert program.is_sound(plan.steps, plan.entry, [0] * len(plan.boosts), [0] * len(plan.steps))


def test_a_soup_of_syntax_is_answered_alike_on_any_layout(index_of):
    rng = Random(1)
    soup = ["".join(rng.choices(SYNTAX + LETTERS, k=rng.randint(1, 14))) for _ in range(3000)]
    one, three = (
        index_of(*soup[:80], shards=n).search_many(soup, limit=2, snippets=True) for n in (1, 3)
    )
    assert one == three
    assert sum(map(bool, one)) > 1000


@REPEATABLE
@given(texts(st.sampled_from(LETTERS), ANY_CHARACTER))
def test_compiled_plain_and_slow_splitters_agree(text):
    load_kernels()
    data = text.encode()
    spans = [0] * (2 * len(data))
    del spans[split_words(data, 0, len(data), CLASSES, spans) :]
    plain = [data[start:end] for start, end in zip(spans[::2], spans[1::2], strict=True)]
    tokens = tokenize([Column.of(b"", 1, [data], [0])], ENGLISH)
    assert tokens.spans.tolist() == spans
    slow = split(text, lambda character: " LDMU'+#"[CLASSES[ord(character)]])
    assert [text[start:end].encode() for start, end in slow] == plain

    terms = [word.term for word in ENGLISH.words_of(text)]
    assert terms == list(map(ENGLISH.term_of, plain))
    assert terms == list(map(tokens.terms.item, tokens.stream))
    assert all(term >= FIRST_WORD and term.decode() for term in terms if term)


@REPEATABLE
@given(texts(st.sampled_from(LETTERS)))
def test_terms_equal_the_slow_analyzers(text):
    terms = [word.term.decode() for word in ENGLISH.words_of(text)]
    assert terms == SlowAnalyzer("english").terms(text)


@pytest.mark.parametrize(
    "unit",
    [
        *'()"*~^:-+a缓',
        *["„ ", '" ', "“a”", "a:", "a:„ ", "a^1", "a*", "(a)", "-(", "a-", "a'", "c+"],
        *["NOT ", "a AND ", "a OR -", "\u0301\u0316"],
    ],
)
def test_planning_is_not_quadratic(unit, request):
    # A collection walks all that earlier tests have left, which would count against the long text.
    gc.disable()
    request.addfinalizer(gc.enable)

    def cpu_seconds(size):
        text, started = "(a" + unit * ((size - 3) // len(unit.encode())) + "b", time.thread_time()
        with suppress(InvalidRequest):
            plan_query(text, ENGLISH, "a".__eq__)
        return time.thread_time() - started

    # Sixteen times the text is 256 times the work if quadratic. One quiet try is proof enough.
    assert any(cpu_seconds(65_536) < 50 * cpu_seconds(4096) + 0.005 for _ in range(5))


def test_words_are_analyzed_again_only_after_a_long_rest(monkeypatch):
    load_kernels()
    analysis, analyzed = Analysis(Analyzer("english")), []
    term_of = analysis.term_of
    monkeypatch.setattr(analysis, "term_of", lambda word: analyzed.append(word) or term_of(word))
    for kept_seconds, times in [(3600, 1), (3600, 1), (0, 2)]:
        monkeypatch.setattr("ostraca_shard.index.tokens._KEPT_SECONDS", kept_seconds)
        forget_unused_words()
        assert tokenize([Column.of(b"", 1, [b"Running"], [0])], analysis).terms.item(0) == b"run"
        assert analyzed == [b"Running"] * times
