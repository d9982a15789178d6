"""A benchmark's figures: progress while it runs, then a Markdown table and perhaps JSON."""

import json
import os
import platform
import sys
from collections import Counter
from dataclasses import asdict, dataclass, field

# Analyzers, ties, Lucene's rounded lengths and per-shard idf all move a few hits.
LEAST_OVERLAP = 0.7


@dataclass
class Figure:
    value: float
    details: dict = field(default_factory=dict)  # Label to number, shown beside the value.
    counts: dict = field(default_factory=dict)  # The size of the sample, for JSON only.


@dataclass
class Row:
    """A ratio above 1 is always in our favour. A target is a least ratio, or a most of our own."""

    measure: str
    unit: str
    ours: Figure
    peer: Figure | None = None
    least_ratio: float | None = None
    at_most: float | None = None
    overlap: float | None = None
    note: str = ""

    @property
    def ratio(self):
        if not self.peer:
            return None
        ratio = self.ours.value / self.peer.value
        return ratio if self.unit.endswith("/s") else 1 / ratio

    @property
    def met(self):
        if self.at_most is not None:
            return self.ours.value <= self.at_most
        return self.ratio >= self.least_ratio if self.peer and self.least_ratio else None

    def cells(self):
        target = f"{self.least_ratio:g}x" if self.least_ratio else ""
        if self.at_most is not None:
            target = f"at most {number(self.at_most)}"
        overlap = "" if self.overlap is None else f"overlap {self.overlap:.0%}"
        return [
            f"{self.measure}, {self.unit}",
            _cell(self.ours),
            _cell(self.peer),
            f"{self.ratio:.2f}x" if self.peer else "",
            target + {True: ": met", False: ": **missed**", None: ""}[self.met],
            "; ".join(filter(None, [overlap, self.note])),
        ]


class Report:
    """Prints on leaving its `with` block, so that a run which fails keeps the rows it finished."""

    def __init__(self, options, peer):
        self._options, self._peer = options, peer
        self._rows = {}
        self.facts = {"cores": os.cpu_count(), "Python": platform.python_version()}

    def add(self, name, row):
        self._rows[name] = row
        progress(_line([name, *row.cells()]))

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if not self._rows:
            return
        print(_line(["Row", "Measure", "Ostraca", self._peer, "Ratio", "Target", "Notes"]))
        print(_line(["---"] * 7))
        for name, row in self._rows.items():
            print(_line([name, *row.cells()]))
        print("\n" + "; ".join(f"{name}: {value}" for name, value in self.facts.items()))
        if self._options.json:
            self._write_json()
        unlike = [
            name
            for name, row in self._rows.items()
            if row.overlap is not None and row.overlap < LEAST_OVERLAP
        ]
        if unlike and not failure:
            sys.exit(f"the two sides' hits differ too much to compare: {', '.join(unlike)}")

    def _write_json(self):
        rows = {
            name: {**asdict(row), "ratio": row.ratio, "met": row.met}
            for name, row in self._rows.items()
        }
        whole = {"options": vars(self._options), "facts": self.facts, "rows": rows}
        self._options.json.write_text(json.dumps(whole, indent=2, default=str) + "\n")


def overlap(our_answers, peer_answers):
    """The mean share of hits that both sides returned, over the queries that have any."""
    shares = [
        (Counter(ours) & Counter(theirs)).total() / max(len(ours), len(theirs))
        for ours, theirs in zip(our_answers, peer_answers, strict=True)
        if ours or theirs
    ]
    return sum(shares) / len(shares) if shares else 0.0


def median_figure(figures):
    """The middle one of several rounds, with every round's value kept for JSON."""
    middle = sorted(figures, key=lambda figure: figure.value)[len(figures) // 2]
    middle.counts["rounds"] = [figure.value for figure in figures]
    return middle


def progress(text):
    print(text, file=sys.stderr, flush=True)


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _cell(figure):
    if not figure:
        return ""
    details = ", ".join(f"{number(value)} {label}" for label, value in figure.details.items())
    return number(figure.value) + (f" ({details})" if details else "")


def _line(cells):
    return f"| {' | '.join(cells)} |"
