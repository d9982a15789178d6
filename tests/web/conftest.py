import pytest

from deploy.containers import tool
from ostraca import Client, Date, Keyword, Number, Text
from processes import Cluster
from web.helpers import BOOKS, Http


@pytest.fixture(scope="package")
def library(tmp_path_factory):
    """Two shard servers that hold `books`. A test that stops a server must start it again."""
    with Cluster(tmp_path_factory.mktemp("library"), 2) as running:
        with Client(running.address) as client:
            fields = {"title": Text(weight=2), "body": Text(), "genre": Keyword()}
            fields |= {"year": Number(), "added": Date()}
            client.create_index("books", fields=fields).add(BOOKS)
            client.create_index("empty")
        yield running


@pytest.fixture
def books(library):
    with Client(library.address) as client:
        yield client.index("books")


@pytest.fixture
def http(library):
    return Http(library.coordinator.http)


@pytest.fixture(scope="package")
def browser():
    chromium = tool("chromium")
    from playwright.sync_api import sync_playwright

    flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """The test fails if a script throws, or if the page breaks its own security policy."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        opened = context.new_page()
        opened.set_default_timeout(15_000)
        opened.on("pageerror", faults.append)
        opened.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        yield opened
    assert not faults
