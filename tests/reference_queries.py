"""Query trees: `str` writes one as a user would type it, and `meaning` says what it asks.

The engine gets the text and the reference gets the tree, so the parser is checked as well.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from reference_text import SlowAnalyzer, fold


class Term(NamedTuple):
    """One indexed word, or with a prefix or some edits, a set of them."""

    word: str | None
    prefix: str | None = None
    edits: int = 0

    def covers(self, word):
        if self.edits:
            return edit_distance(self.word, word) <= self.edits
        return word == self.word or (self.prefix is not None and word.startswith(self.prefix))


@cache
def edit_distance(a, b):
    if not a or not b:
        return len(a) + len(b)
    ways = [edit_distance(a[1:], b) + 1, edit_distance(a, b[1:]) + 1]
    ways.append(edit_distance(a[1:], b[1:]) + (a[0] != b[0]))
    if len(a) > 1 and a[1::-1] == b[:2]:
        ways.append(edit_distance(a[2:], b[2:]) + 1)
    return min(ways)


class Meaning(NamedTuple):
    matches: Callable  # Takes a document.
    terms: list  # (term, boost, whether it scores), as typed.


@dataclass(frozen=True)
class Context:
    analyzer: SlowAnalyzer
    space: Callable  # `any` or `all`.
    keep_common: bool
    field: str | None = None


def _joined(combine, meanings):
    """A part without words is None, and counts as not typed."""
    present = [each for each in meanings if each]
    terms = [term for each in present for term in each.terms]
    if not present:
        return None
    return Meaning(lambda doc: combine(each.matches(doc) for each in present), terms)


def _in_a_row(terms, field):
    if not terms:
        return None
    return Meaning(lambda doc: doc.holds(terms, field), [(term, 1.0, True) for term in terms])


@dataclass(frozen=True)
class Words:
    """Typed without spaces or quotes, such as `fox` or `smith-jones`."""

    text: str
    template = "{}"

    def __str__(self):
        return self.template.format(self.text)

    def meaning(self, context, loose=False):
        if loose and not context.field:
            words = context.analyzer.loose_terms(self.text, context.keep_common)
            return _joined(context.space, [_in_a_row([Term(word)], None) for word in words])
        return _in_a_row(list(map(Term, context.analyzer.terms(self.text))), context.field)


class Phrase(Words):
    template = '"{}"'

    def meaning(self, context, loose=False):
        return super().meaning(context)


class Prefix(Words):
    template = "{}*"

    def meaning(self, context, loose=False):
        term = Term(context.analyzer.term(self.text), prefix=fold(self.text))
        return _in_a_row([term], context.field)


class Fuzzy(Words):
    template = "{}~"

    def meaning(self, context, loose=False):
        if not (word := context.analyzer.term(self.text)):
            return None
        near = _in_a_row([Term(word, edits=1 + (len(fold(self.text)) >= 6))], context.field)
        return Meaning(near.matches, [(Term(word), 1.0, True), *near.terms])


@dataclass(frozen=True)
class Boost:
    child: object
    factor: float

    def __str__(self):
        return f"{self.child}^{self.factor}"

    def meaning(self, context, loose=False):
        if isinstance(self.child, Words):
            context = replace(context, keep_common=True)
        if not (inner := self.child.meaning(context, loose)):
            return None
        terms = [(term, boost * self.factor, scores) for term, boost, scores in inner.terms]
        return Meaning(inner.matches, terms)


@dataclass(frozen=True)
class InField:
    field: str
    child: object

    def __str__(self):
        return f"{self.field}:{self.child}"

    def meaning(self, context, loose=False):
        return self.child.meaning(replace(context, field=self.field))


@dataclass(frozen=True)
class Required:
    child: object

    def __str__(self):
        return f"+{self.child}"

    def meaning(self, context, loose=False):
        return self.child.meaning(context)


@dataclass(frozen=True)
class Negated:
    """An exclusion if it stands directly in a group; under AND or OR, the complement."""

    child: object
    sign: str = "NOT "

    def __str__(self):
        return f"{self.sign}{self.child}"

    def meaning(self, context, loose=False):
        if not (inner := self.child.meaning(context)):
            return None
        terms = [(term, boost, not scores) for term, boost, scores in inner.terms]
        return Meaning(lambda doc: not inner.matches(doc), terms)


@dataclass(frozen=True)
class Operator:
    name: str  # "AND" or "OR".
    children: list

    def __str__(self):
        return f" {self.name} ".join(map(str, self.children))

    def meaning(self, context, loose=False):
        combine = all if self.name == "AND" else any
        return _joined(combine, [child.meaning(context) for child in self.children])


@dataclass(frozen=True)
class Group:
    """Parts with spaces between them. `typed` is the text without the parentheses."""

    children: list

    @property
    def typed(self):
        return " ".join(map(str, self.children))

    def __str__(self):
        return f"({self.typed})"

    def meaning(self, context, loose=False):
        parts = [(type(child), child.meaning(context, loose=True)) for child in self.children]
        binding = [part for kind, part in parts if kind in (Required, Negated)]
        others = [part for kind, part in parts if kind not in (Required, Negated)]
        if context.space is all or not any(part for kind, part in parts if kind is Required):
            binding.append(_joined(context.space, others))
        whole = _joined(all, binding)
        return whole and Meaning(whole.matches, _joined(all, [part for _, part in parts]).terms)
