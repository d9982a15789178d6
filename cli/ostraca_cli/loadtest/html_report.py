"""An outcome as one HTML page that needs no other file, no network and no script."""

import html
import math
from importlib import resources

from ostraca_cli.loadtest import summary
from ostraca_cli.loadtest.measures import Step
from ostraca_cli.loadtest.plots import Series, even_ticks, plot
from ostraca_cli.loadtest.verdict import Outcome
from ostraca_cli.terminal import as_text

_MOST_CURVES = 6
_POINTS_PER_NINE = 12
_NINES = [(0, "0"), (math.log10(2), "50"), (1, "90"), (2, "99"), (3, "99.9"), (4, "99.99")]
_NOTE = (
    "Latency axes are logarithmic. A failed or dropped request ranks as slower than every answer, "
    "and a percentile that falls on one reads “failed”. At a fixed rate, latency counts from the "
    "moment a request was due. At fixed concurrency, callers wait, which understates stalls."
)


def render(outcome: Outcome) -> str:
    title = _escape(f"Load test of {outcome.plan.index}")
    verdict = "missed" if outcome.missed else "met"
    body = [
        *(f"<p>{_escape(line)}</p>" for line in summary.setting(outcome)),
        f"<p>Started {_escape(outcome.started)}</p>",
        *(f'<p class="{verdict}">{_escape(line)}</p>' for line in summary.conclusions(outcome)),
        *(f'<p class="warning">Warning: {_escape(line)}</p>' for line in outcome.warnings),
        *map(_table, summary.tables(outcome)),
        *_plots(outcome),
        f'<p class="note">{_NOTE}</p>',
    ]
    style = resources.files("ostraca_cli.loadtest").joinpath("report.css").read_text("utf-8")
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            '<meta http-equiv="Content-Security-Policy" '
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">",
            f"<title>{title}</title><style>{style}</style></head><body><h1>{title}</h1>",
            *body,
            "</body></html>\n",
        ]
    )


def _escape(value: object) -> str:
    return html.escape(as_text(value))


def _table(table: summary.Table) -> str:
    styles = ["" if isinstance(cell, str) else ' class="number"' for cell in table.rows[0]]

    def row(tag: str, cells: list[object]) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else _escape(cell) for cell in cells)
        pairs = zip(styles, texts, strict=True)
        return "<tr>" + "".join(f"<{tag}{style}>{text}</{tag}>" for style, text in pairs) + "</tr>"

    rows = row("th", [*table.header]) + "".join(row("td", cells) for cells in table.rows)
    return f'<h2>{table.title}</h2><div class="table"><table>{rows}</table></div>'


def _plots(outcome: Outcome) -> list[str]:
    steps = [step for step in summary.in_order_of_load(outcome) if step.searches.requests]
    if not steps:
        return []
    goal = outcome.plan.goal.p99_ms
    loads = [step.load.rate or step.load.concurrency for step in steps]
    by_load = [
        Series(
            f"p{percent}",
            [(at, s.searches.percentile_ms(percent)) for at, s in zip(loads, steps, strict=True)],
        )
        for percent in (50, 90, 99, 99.9)
    ]
    load_label = "requests offered per second" if steps[0].load.rate else "requests in flight"
    shown = _representative(steps, outcome.best)
    by_percentile = [Series(str(step.load), _distribution(step)) for step in shown]
    by_time = [Series(str(step.load), step.timeline()) for step in shown]
    load_ticks, time_ticks = even_ticks(max(*loads, 5)), even_ticks(outcome.plan.seconds)
    return [
        plot("Search latency against load (ms)", load_label, load_ticks, by_load, goal),
        plot("Search latency by percentile (ms)", "percentile", _NINES, by_percentile, goal),
        plot("Slowest request over time (ms)", "seconds into the step", time_ticks, by_time, None),
    ]


def _representative(steps: list[Step], best: Step | None) -> list[Step]:
    """As many steps as there are colours: evenly spread, and the best among them."""
    if len(steps) <= _MOST_CURVES:
        return steps
    chosen = {round(n * (len(steps) - 1) / (_MOST_CURVES - 2)) for n in range(_MOST_CURVES - 1)}
    return [step for number, step in enumerate(steps) if number in chosen or step is best]


def _distribution(step: Step) -> list[tuple[float, float]]:
    """Each further nine takes the same width. The curve ends where the samples do."""
    reach = min(math.log10(step.searches.requests), _NINES[-1][0])
    nines = [n / _POINTS_PER_NINE for n in range(math.ceil(reach * _POINTS_PER_NINE) + 1)]
    values = step.searches.percentiles_ms([100 * (1 - 10**-each) for each in nines])
    return list(zip(nines, values, strict=True))
