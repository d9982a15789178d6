import re
import secrets
import socket

import pytest
import trustme
from playwright.sync_api import expect

from ostraca_coordinator.web import routes
from ostraca_core.security import Security
from processes import Server
from web.helpers import Http

TOKENS = {name: secrets.token_hex(12) for name in ("SEARCH", "ADMIN", "CLUSTER")}
ROUTES = [
    (route.method, re.sub(r"{\w+}", "books", route.resource.canonical))
    for route in routes.application(None, Security()).router.routes()
]
OPEN = re.compile(r"/(healthz|\w+\.(js|css|svg))?")
DATA_ROUTES = [(method, path) for method, path in ROUTES if not OPEN.fullmatch(path)]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A shard server and a coordinator, with every token and TLS."""
    root, authority = tmp_path_factory.mktemp("guarded"), trustme.CA()
    authority.cert_pem.write_to_path(root / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(root / "me.pem")
    settings = {f"OSTRACA_{name}_TOKEN": token for name, token in TOKENS.items()}
    for name, file in {"CA": "ca.pem", "CERT": "me.pem", "KEY": "me.pem"}.items():
        settings[f"OSTRACA_TLS_{name}"] = str(root / file)
    shard = Server("shard", root / "shard", environment=settings)
    coordinator = Server("coordinator", root / "coordinator", environment=settings)
    try:
        shard.start()
        coordinator.arguments = [f"--shard={shard.address}"]
        coordinator.start()
        coordinator.ask = Http(coordinator.http, root / "ca.pem")
        yield coordinator
    finally:
        coordinator.kill()
        shard.kill()


def test_every_route_with_every_token(guarded):
    assert guarded.http.startswith("https://")
    assert len(DATA_ROUTES) >= 15
    good = TOKENS["SEARCH"]
    refused = [{}, bearer("x" * 24), bearer(TOKENS["CLUSTER"]), {"Cookie": f"token={good}"}]
    for method, path in ROUTES:
        for headers in refused:
            answer = guarded.ask(path, method=method, headers=headers)
            assert answer.status == (200 if OPEN.fullmatch(path) else 401), (method, path)
    for method, path in DATA_ROUTES:
        assert guarded.ask(f"{path}?token={good}", method=method).status == 401
        for token in (good, TOKENS["ADMIN"]):
            answer = guarded.ask(path, method=method, headers=bearer(token))
            assert answer.status in ((400, 404) if "books" in path else (200,)), (method, path)


def test_with_a_token_any_host_name_will_do(guarded):
    headers = bearer(TOKENS["SEARCH"]) | {"Host": "search.example"}
    assert guarded.ask("/api/status", headers=headers).json["servers"][0]["up"]


def test_the_console_asks_for_the_token_and_keeps_it_in_the_tab(guarded, browser):
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(guarded.http)
        page.get_by_label("Token", exact=True).fill(TOKENS["CLUSTER"])
        page.keyboard.press("Enter")
        expect(page.get_by_text("That token was refused.")).to_be_visible()
        page.keyboard.type(TOKENS["SEARCH"] + "\n")
        expect(page.get_by_text("No indexes yet")).to_be_visible()
        page.reload()
        expect(page.get_by_text("1 of 1 server up")).to_be_visible()
        assert TOKENS["SEARCH"] not in page.url + str(context.storage_state())
        page.get_by_role("button", name="Forget token").click()
        expect(page.get_by_text("This cluster needs a token")).to_be_visible()


def test_a_malformed_header_is_neither_logged_nor_echoed(tmp_path, capfd):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        server = Server("coordinator", tmp_path, f"--shard=127.0.0.1:{reserved.getsockname()[1]}")
        server.start()
        try:
            answer = Http(server.http)("/api/status", headers=bearer(TOKENS["ADMIN"] + "\x01"))
        finally:
            server.kill()
    log = capfd.readouterr().err
    assert answer.status == 400
    assert "listening" in log
    assert TOKENS["ADMIN"] not in log + answer.json["message"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:7401"},
        {"Host": "127.0.0.1.example"},
        {"Host": "7401"},
        {"Host": ""},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_site_reads_nothing(http, headers):
    for method, path in DATA_ROUTES:
        assert http(path, method=method, headers=headers).status == 403, (method, path)
    assert http("/healthz", headers=headers).status == 200


def test_our_own_names_are_taken(http):
    for host in ("localhost", "localhost:7401", "[::1]:7401", "[::1]", http.address):
        assert http("/api/indexes", headers={"Host": host, "Origin": f"http://{host}"}).json[
            "indexes"
        ]


def test_every_answer_forbids_sniffing_framing_and_sharing(http):
    for method, path in [*ROUTES, ("OPTIONS", "/api/status"), ("GET", "/none")]:
        headers = http(path, method=method).headers
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert re.match("default-src 'none'.*ancestors 'none'", headers["Content-Security-Policy"])
        assert not [name for name in headers if name.lower().startswith("access-control")]
