"""Draw ratios.svg and growth.svg from the files that the benchmarks write with --json."""

import argparse
import json
import re
import sys
from collections import defaultdict
from itertools import accumulate
from pathlib import Path
from statistics import median_low

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from benchmarks.options import existing_file

# Mid-tones on a clear background, so that one file suits light pages and dark ones.
_INK, _BLUE, _ORANGE = "#777f88", "#2f81d6", "#d1701a"
_COLOURS = [_BLUE, _ORANGE, "#2a9662", "#a468d6", "#d6557f", "#1a95a3"]
_STYLE = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor"], _INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], _INK),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "ostraca",  # The same figures then give the same file.
}
_ROUND_NUMBERS = [each * 10.0**power for power in range(-3, 4) for each in (1, 2, 5)]
_GROWTH_LABELS = {
    "ingest": "Total ingest time",
    "disk": "Disk",
    "ingest-memory": "Private memory in ingest",
    "search-memory": "Private memory in search",
    "p50": "p50 of one caller",
    "throughput": "Server CPU a query",
}


def ratios(runs):
    """A row that is in several runs shows its median."""
    repeats = defaultdict(list)
    for run in runs:
        for row in run["rows"].values():
            if row["ratio"]:
                repeats[_bar_label(run, row)].append((row["ratio"], row["met"]))
    bars = [(label, *median_low(outcomes)) for label, outcomes in repeats.items()]
    if not bars:
        sys.exit("no row of those runs has a peer")
    figure = Figure((8, 1 + 0.21 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for place, (_, ratio, met) in enumerate(bars):
        axes.barh(place, ratio - 1, 0.7, left=1, color=_ORANGE if met is False else _BLUE)
        axes.text(1, place, f" {ratio:.2f}x", va="center", transform=axes.get_yaxis_transform())
    labels, values, _ = zip(*bars, strict=True)
    axes.set_yticks(range(len(bars)), labels)
    axes.tick_params(axis="y", length=0)
    axes.set(xscale="log", xlim=(min(*values, 1) / 1.2, max(*values, 2) * 1.1))
    axes.set(ylim=(len(bars) - 0.4, -0.6), xlabel="Ostraca's lead over the peer")
    _mark_multiples(axes.xaxis)
    axes.axvline(1, color=_INK, linewidth=1)
    axes.axvline(2, color=_INK, linewidth=1, linestyle="--", zorder=0)
    kinds = {"Target met, or none set": _BLUE, "Target missed": _ORANGE}
    patches = [Patch(color=colour, label=label) for label, colour in kinds.items()]
    figure.legend(handles=patches, loc="outside upper right", ncols=2)
    return figure


def _bar_label(run, row):
    shards = run["facts"].get("shards")
    return f"{row['measure']} ({f'{shards} shards' if shards else 'engine'})"


def growth(run):
    figures = defaultdict(list)
    for name, row in run["rows"].items():
        if match := re.fullmatch(r"growth-\d+x-(.+)", name):
            figures[match[1]].append(row["ours"])
    sizes = [each["counts"]["documents"] for each in figures["ingest"]]
    if len(sizes) < 2:
        sys.exit("that run has growth rows for fewer than two sizes")
    costs = {name: [each["value"] for each in figures[name]] for name in _GROWTH_LABELS}
    costs["ingest"] = list(accumulate(each["details"]["s"] for each in figures["ingest"]))
    costs["disk"] = [each["details"]["MB"] for each in figures["disk"]]
    costs["throughput"] = [each["details"]["µs server CPU"] for each in figures["throughput"]]

    figure = Figure((8, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.loglog(sizes, [size / sizes[0] for size in sizes], "--", color=_INK, label="Linear")
    for (name, values), colour, marker in zip(costs.items(), _COLOURS, "os^vDP", strict=True):
        multiples = [value / values[0] for value in values]
        label = f"{_GROWTH_LABELS[name]}: {multiples[-1]:.1f}x"
        axes.loglog(sizes, multiples, color=colour, marker=marker, markersize=5, label=label)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.set(xlabel="Documents", ylabel="Cost, against that of the smallest corpus")
    axes.minorticks_off()
    _mark_multiples(axes.yaxis)
    figure.legend(loc="outside right center")
    return figure


def _mark_multiples(axis):
    low, high = axis.get_view_interval()
    ticks = [tick for tick in _ROUND_NUMBERS if low <= tick <= high]
    axis.set_ticks(ticks, [f"{tick:g}x" for tick in ticks])
    axis.set_ticks([], minor=True)


def json_file(text):
    run = json.loads(existing_file(text).read_text())
    if "rows" not in run:
        raise argparse.ArgumentTypeError(f"{text} is not from a benchmark")
    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="where the plots go")
    add("--ratios", nargs="+", type=json_file, metavar="FILE", help="runs of cluster and engine")
    add("--growth", type=json_file, metavar="FILE", help="a run of scale")
    options = parser.parse_args()
    if not (options.ratios or options.growth):
        parser.error("give --ratios, --growth or both")
    options.folder.mkdir(parents=True, exist_ok=True)
    matplotlib.rcParams.update(_STYLE)
    for draw in (ratios, growth):
        if runs := getattr(options, draw.__name__):
            path = options.folder / f"{draw.__name__}.svg"
            draw(runs).savefig(path, transparent=True, metadata={"Date": None})


if __name__ == "__main__":
    main()
