import os
import re
import subprocess

import pytest

from deploy.containers import tool
from load_steps import outcome_of, step_of
from ostraca_cli.loadtest.html_report import render
from ostraca_cli.loadtest.plan import Goal

MARKUP = '</td><img src="x"><script>document.title="ran"</script>'


@pytest.fixture
def page():
    steps = [step_of(range(1, 200), rate=100), step_of(range(5, 900), 40, 200, MARKUP)]
    return render(outcome_of(steps, query_file=MARKUP, goal=Goal(p99_ms=300)))


def test_the_page_refers_to_nothing_outside_and_escapes_text(page):
    assert page.count("&lt;/td&gt;&lt;img") == 2
    assert not re.search(r"<(img|script|link)|href=|url\(|@import|https?:", page)


@pytest.mark.parametrize("steps", [[], [step_of([])], [step_of([], 5)], [step_of([1])]])
def test_a_test_with_next_to_nothing_still_has_a_page(steps):
    page = render(outcome_of(steps))
    assert page.endswith("</html>\n")
    assert not re.search(r"\b(nan|inf)\b", page)


def test_a_browser_finds_the_plots_and_only_text(page, tmp_path):
    (tmp_path / "report.html").write_text(page, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" if os.geteuid() == 0 else ""
    command = [
        tool("chromium"),
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}/p",
    ]
    command.append((tmp_path / "report.html").as_uri())
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=90).stdout
    assert "<title>Load test of books</title>" in dom
    assert "<img" not in dom
    assert "<script" not in dom
    plots = re.findall("<svg.*?</svg>", dom)
    assert len(plots) == 3
    assert all("<circle" in plot and ">failed</text>" in plot for plot in plots)
