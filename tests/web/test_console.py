import re

import pytest
from playwright.sync_api import expect

from ostraca import Client, Text
from ostraca_coordinator.web.answers import plain
from processes import eventually
from web.helpers import BOOKS, HUGE, MARKUP, Samples, troubled_status

expect.set_options(timeout=15_000)


@pytest.fixture
def visit(page, library):
    return lambda query="": page.goto(f"{library.coordinator.http}/?{query}")


def shows(page, results):
    assert results
    expect(page.locator(".hit h2")).to_have_text([hit.doc["title"] for hit in results])
    expect(page.locator(".score")).to_have_text([f"{hit.score:.3f}" for hit in results])


def test_searching_by_keyboard_and_coming_back_by_url(page, visit, books):
    visit()
    expect(page.locator("#summary")).to_contain_text(f"{len(BOOKS)} documents")
    page.get_by_label("Scorer").focus()
    page.keyboard.type("/dese")
    expect(page.locator("#summary")).to_contain_text("as a prefix")
    page.keyboard.type("rt moon")
    shows(page, books.search("desert moon"))
    page.get_by_label("Scorer").select_option("tfidf")
    page.get_by_role("button", name="Next").press("Enter")
    second_page = books.search("desert moon", scorer="tfidf", offset=10)
    shows(page, second_page)
    expect(page.get_by_role("button", name="Next")).to_be_disabled()

    for genre in ("saga", "verse"):
        page.get_by_role("checkbox", name=genre).press("Space")
    filtered = books.search("desert moon", scorer="tfidf", where={"genre": ["saga", "verse"]})
    shows(page, filtered)
    expect(page.get_by_role("checkbox", name="verse")).to_be_focused()
    fables = books.count("desert moon", where={"genre": "fable"})
    expect(page.get_by_role("checkbox", name=f"fable {fables}")).not_to_be_checked()
    page.reload()
    shows(page, filtered)
    page.go_back()
    page.go_back()
    shows(page, second_page)


def test_a_document_is_text_with_the_right_marks_and_digits(page, visit, books):
    visit("index=books&q=vixen")
    expect(page.locator(".hit h2")).to_have_text(MARKUP)
    expect(page.locator("mark")).to_have_text(["vixen"])
    expect(page.locator("#facets bdi")).to_have_text([MARKUP])
    why = books.search("vixen", explain=True)[0].explanation
    expect(page.locator(".hit .shard")).to_have_text(f"shard {why.shard}")
    page.get_by_role("button", name="Explanation").click()
    expect(page.locator(".panel td").nth(3)).to_have_text(f"{why.terms[0].idf:.3f}")
    page.get_by_role("button", name="Document").click()
    expect(page.locator(".panel")).to_contain_text(f'"n": {HUGE}')
    assert page.locator("main img").count() == 0


def test_a_late_answer_does_not_replace_a_newer_one(page, visit, books):
    held = []

    def hold_back(route):
        if route.request.post_data_json["q"] == "vixen":
            held.append((route, route.fetch()))
        else:
            route.continue_()

    page.route("**/search", hold_back)
    visit("index=books&q=vixen")
    eventually(lambda: page.evaluate("0") or held)
    page.get_by_label("Query").fill("moon")
    shows(page, books.search("moon"))
    route, late = held[0]
    route.fulfill(response=late)
    page.wait_for_timeout(200)
    shows(page, books.search("moon"))


def test_empty_and_failed_searches_say_why(page, visit):
    visit("index=books")
    # Far quicker than loading the page each time.
    step = "url => { history.pushState(null, '', url); dispatchEvent(new Event('popstate')) }"
    for query, text in [
        ("index=books&q=zzzz", "Nothing matches"),
        ("index=empty", "No documents"),
        ("index=books&page=9", "Past the last page"),
        ("index=gone", "'gone'"),
        ("index=books&where.colour=red", "Cannot filter, sort or facet on 'colour'"),
    ]:
        page.evaluate(step, f"?{query}")
        expect(page.locator("#results")).to_contain_text(text)
    page.get_by_role("button", name="Remove the filter colour: red").click()
    expect(page.locator(".hit")).to_have_count(10)


@pytest.fixture
def copied(library):
    """An index of two shards, each on both servers."""
    with Client(library.address) as client:
        client.create_index("copied", fields={"body": Text()}, replicas=2).add(BOOKS)
        yield client
        client.drop_index("copied")


def test_a_lost_server_is_shown_and_then_recovered_from(page, visit, library, http, copied):
    def scraped(name, **labels):
        return Samples(http("/metrics").body)(name, index="copied", **labels)

    lost = library.shards[1].address
    with library.shards[1].stopped():
        visit("index=copied&q=sand")
        expect(page.locator("#summary")).to_contain_text("23 documents")
        expect(page.locator(".index .pill")).to_have_text("degraded")
        expect(page.locator(".server", has_text=lost).locator(".copy.missing")).to_have_count(2)
        expect(page.locator(".copy.primary")).to_have_count(2)
        assert scraped("index_health", health="degraded") == [1]
        assert scraped("copy_up", server=lost, role="missing") == [0, 0]

        assert http("/api/indexes/books/search").status == 503
        visit("index=books&q=sand")
        expect(page.locator("#notice")).to_contain_text("Partial results")
        expect(page.locator(".hit").first).to_be_visible()
        expect(page.locator("#health")).to_have_text("unavailable")
        expect(page.locator(".server:has(.copy.down)")).to_contain_text(lost)
    expect(page.locator("#summary")).to_contain_text("23 documents")
    expect(page.locator("#notice")).to_be_empty()
    expect(page.locator("#health")).to_have_text("healthy")

    copied.rebalance("copied", shards=4)
    page.get_by_role("button", name="copied").click()
    expect(page.locator(".copy.backup")).to_have_count(4)
    page.get_by_text("Every copy").click()
    expect(page.locator("#copy-table td:nth-child(4)")).to_have_text(["0"] * 8)
    expect(page.locator("#copy-table td").last).to_contain_text("c000000000000000")
    assert scraped("shard_range_ratio") == [0.25] * 4
    assert scraped("copy_lag_commits") == [0] * 8


def test_the_picture_has_every_copy_and_fits_a_dark_phone(page, visit):
    page.route("**/api/status*", lambda route: route.fulfill(json=plain(troubled_status())))
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    visit("q=vixen")
    expect(page.locator("#health")).to_have_text("degraded")
    expect(page.locator(".server .name")).to_have_text(
        ["a:7410east", "b:7410drainingwest", "c:7410north", "d:7410downsouth"]
    )
    for name in ("0, backup, lag 2", "1, filling, 40%", "1, backup, down", "2, missing"):
        expect(page.get_by_role("img", name=f"Shard {name}")).to_be_visible()
    lane = page.locator(".lane").first.bounding_box()
    filling = page.locator(".copy.filling").bounding_box()
    assert (filling["x"] - lane["x"]) / lane["width"] == pytest.approx(0.5, abs=0.01)
    assert filling["width"] / lane["width"] == pytest.approx(0.25, abs=0.01)
    page.get_by_text("Every copy").click()
    page.get_by_role("button", name="Explanation").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    expect(page.locator("body")).to_have_css("background-color", re.compile(r"rgb\(\d\d, "))

    page.route("**/api/status*", lambda route: route.abort())
    expect(page.locator("#health")).to_have_text("unreachable")
