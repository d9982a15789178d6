"""From a query's text to the terms and the program that shard servers run."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count

import msgspec

from ostraca_core import limits
from ostraca_core.analysis.analyzer import Analysis, loose_terms
from ostraca_core.errors import InvalidRequest
from ostraca_core.query import program
from ostraca_core.query.lexer import tokenize
from ostraca_core.query.parser import Parser, Part
from ostraca_core.query.tree import AllOf, AnyOf, Run, can_be, join, lone_term, required_terms

_MAY_HOLD_OPERATORS = re.compile(r'["“„(*~^:+-]|AND|OR|NOT')
_WORD = r"(?!(?:AND|OR|NOT)\b)[A-Za-z0-9]+"
_SIMPLE = re.compile(rf'{_WORD}(?: AND {_WORD})+|\+{_WORD}(?: \+{_WORD})+|"[^"“”]+"')
_REQUIRED = bytes([program.REQUIRED])


# A Struct, since its constructor is several times faster than a named tuple's.
class Plan(msgspec.Struct, gc=False):
    """By default, a document matches if it holds any of the terms."""

    boosts: dict[bytes, float]  # Each distinct term, and how many times its score counts.
    roles: bytes = b""  # Empty if all are optional.
    steps: Sequence[int] = ()
    entry: int = program.ACCEPT
    open: bool = False  # A document may match while holding no scored term.


_EVERYTHING = Plan({}, open=True)


def plan_query(
    text: str,
    analysis: Analysis,
    has_field: Callable[[str], bool],
    match_all: bool = False,
    operators: bool = True,
) -> Plan:
    limits.check_query_size(text)
    if not operators or not _MAY_HOLD_OPERATORS.search(text):
        return _plan_words(text.split(), analysis, match_all)
    return plan_simple(text, analysis) or plan_parsed(text, analysis, has_field, match_all)


def plan_simple(text: str, analysis: Analysis) -> Plan | None:
    """`a AND b`, `+a +b` and `"a b"` are common enough to be spared the parser."""
    if not _SIMPLE.fullmatch(text):
        return None
    is_phrase = text[0] == '"'
    pieces = (
        text[1:-1].split() if is_phrase else text.replace("+", "").replace(" AND ", " ").split()
    )
    terms = []
    for piece in pieces:
        terms += analysis.terms_of(piece)
    boosts = _count(terms)
    if len(boosts) < 2:
        return None
    roles = _REQUIRED * len(boosts)
    if not is_phrase:
        return Plan(boosts, roles)
    steps: list[int] = []
    numbers = dict(zip(boosts, count()))
    entry = program.emit(Run(terms), program.ACCEPT, program.REJECT, steps, numbers.__getitem__)
    return Plan(boosts, roles, steps, entry)


def plan_parsed(
    text: str, analysis: Analysis, has_field: Callable[[str], bool], match_all: bool
) -> Plan:
    tokens = tokenize(text, has_field)
    part = Parser(tokens, analysis, match_all, keep_common=False).group()
    if part is None or not part.scored:
        part = Parser(tokens, analysis, match_all, keep_common=True).group()
    return _plan_tree(part) if part else Plan({})


def _check_term_count(terms: int) -> None:
    if terms > limits.QUERY_TERMS:
        raise InvalidRequest("the query has more than the limit of 4,096 terms")


def _count(terms: list[bytes]) -> dict[bytes, float]:
    _check_term_count(len(terms))
    boosts = dict.fromkeys(terms, 1.0)
    if len(boosts) < len(terms):
        boosts.update((term, float(times)) for term, times in Counter(terms).items())
    return boosts


def _plan_words(pieces: list[str], analysis: Analysis, match_all: bool) -> Plan:
    """Most queries are only words, and need no tree."""
    if not pieces:
        return _EVERYTHING
    terms = []
    for piece in pieces:
        terms += analysis.loose_terms_of(piece)
    if not terms:
        terms = loose_terms([word for piece in pieces for word in analysis.words_of(piece)], True)
    boosts = _count(terms)
    return Plan(boosts, _REQUIRED * len(boosts)) if match_all else Plan(boosts)


def _plan_tree(part: Part) -> Plan:
    _check_term_count(len(part.scored) + len(part.negated))
    boosts: dict[bytes, float] = {}
    for term, boost in part.scored:
        boosts[term] = boosts.get(term, 0.0) + boost
    node = part.node
    alternatives = node.children if isinstance(node, AnyOf) else [node]
    if set(map(lone_term, alternatives)) == boosts.keys():
        return Plan(boosts)

    required = required_terms(node) & boosts.keys()
    is_open = not required and can_be(True, node, absent=boosts)
    roles = [program.REQUIRED if term in required else program.OPTIONAL for term in boosts]
    # The kernel checks required terms as it scores them, so the program need not.
    conditions = node.children if isinstance(node, AllOf) else [node]
    rest = join(AllOf, [each for each in conditions if lone_term(each) not in required])
    numbers = {term: number for number, term in enumerate(boosts)}
    steps: list[int] = []
    entry = program.emit(
        rest, program.ACCEPT, program.REJECT, steps, lambda t: numbers.setdefault(t, len(numbers))
    )
    roles += [program.UNSCORED] * (len(numbers) - len(boosts))
    every_term = {term: boosts.get(term, 0.0) for term in numbers}
    return Plan(every_term, bytes(roles), steps or (), entry, is_open)
