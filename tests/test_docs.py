"""Runs the `pycon` blocks of the README and every page under docs/. A page's blocks share names."""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```pycon\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_print_what_the_page_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names, report = page.read_text("utf-8"), {}, []
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1))
        examples = doctest.DocTestParser().get_doctest(block[1], names, page.name, str(page), line)
        assert examples.examples, f"the block at line {line} has no >>> prompt"
        runner.run(examples, out=report.append, clear_globs=False)
        names = examples.globs
    assert not runner.failures, "".join(report)
