"""Line plots of latency as inline SVG. Positions are percentages, so text keeps its size."""

import math
from collections.abc import Callable, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

from ostraca_cli.loadtest.verdict import milliseconds

# Percentages of the height. Failures get a row of their own, above every latency.
_FAILED_ROW, _TOP, _BOTTOM = 2.0, 12.0, 100.0
_COLOURS = 6

type Ticks = Sequence[tuple[float, str]]
type Scale = Callable[[float], float]


class Series(NamedTuple):
    label: str
    points: Sequence[tuple[float, float]]  # The second is in milliseconds; infinite if failed.


def even_ticks(highest: float) -> Ticks:
    """Round numbers from zero that reach `highest` in at most five strides."""
    power = 10 ** math.floor(math.log10(highest / 5))
    stride = next(power * each for each in (1, 2, 5, 10) if power * each * 5 >= highest)
    values = [stride * n for n in range(math.ceil(round(highest / stride, 6)) + 1)]
    return [(value, f"{value:,.10g}") for value in values]


def plot(
    title: str, x_label: str, ticks: Ticks, series: Sequence[Series], goal_ms: float | None
) -> str:
    values = [value for each in series for _, value in each.points]
    finite = [*filter(math.isfinite, values), *([goal_ms] if goal_ms else [])]
    levels = _latency_levels(min(finite, default=1.0), max(finite, default=1.0))

    def x(value: float) -> float:
        return 100 * value / ticks[-1][0]

    def y(value: float) -> float:
        if math.isinf(value):
            return _FAILED_ROW
        share = math.log(value / levels[0]) / math.log(levels[-1] / levels[0])
        return _BOTTOM - share * (_BOTTOM - _TOP)

    parts = []
    for level in [*levels, *([math.inf] if math.inf in values else [])]:
        label = "failed" if math.isinf(level) else f"{level:,.10g}"
        parts.append(_line(0, y(level), 100, y(level), "grid"))
        parts.append(_text(0, y(level), label, 'dx="-8" dy="4" text-anchor="end"'))
    for value, label in ticks:
        parts.append(_line(x(value), 0, x(value), _BOTTOM, "grid"))
        parts.append(_text(x(value), _BOTTOM, label, 'dy="18" text-anchor="middle"'))
    parts.append(_text(50, _BOTTOM, x_label, 'dy="38" text-anchor="middle"'))
    parts += (_curve(number, each, x, y) for number, each in enumerate(series))
    legend = "".join(
        f'<span class="c{number % _COLOURS}">{escape(each.label)}</span>'
        for number, each in enumerate(series)
    )
    if goal_ms:
        parts.append(_line(0, y(goal_ms), 100, y(goal_ms), "goal"))
        legend += f'<span class="goal">p99 goal, {goal_ms:g} ms</span>'
    return (
        f'<figure><h2>{escape(title)}</h2><p class="legend">{legend}</p><div class="plot">'
        f'<svg role="img" aria-label="{escape(title)}">{"".join(parts)}</svg></div></figure>'
    )


def _latency_levels(lowest: float, highest: float) -> list[float]:
    """The grid of a logarithmic axis."""
    multiples = (1, 2, 5) if highest / lowest < 200 else (1,)
    levels = [each * 10.0**power for power in range(-7, 12) for each in multiples]
    first = max(level for level in levels if level <= lowest)
    last = min(level for level in levels if level > highest)
    return [level for level in levels if first <= level <= last]


def _curve(number: int, series: Series, x: Scale, y: Scale) -> str:
    parts = [
        _line(x(x1), y(y1), x(x2), y(y2), "curve" if math.isfinite(y1 + y2) else "curve broken")
        for (x1, y1), (x2, y2) in pairwise(series.points)
    ]
    radius = 3.5 if len(series.points) < 25 else 2
    for at, value in series.points:
        tip = f"{series.label}: {milliseconds(value)}{' ms' if math.isfinite(value) else ''}"
        parts.append(
            f'<circle cx="{x(at):.2f}%" cy="{y(value):.2f}%" r="{radius}">'
            f"<title>{escape(tip)}</title></circle>"
        )
    return f'<g class="c{number % _COLOURS}">{"".join(parts)}</g>'


def _line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    ends = f'x1="{x1:.2f}%" y1="{y1:.2f}%" x2="{x2:.2f}%" y2="{y2:.2f}%"'
    return f'<line class="{style}" {ends}/>'


def _text(x: float, y: float, text: str, placing: str) -> str:
    return f'<text x="{x:.2f}%" y="{y:.2f}%" {placing}>{escape(text)}</text>'
