"""Where a server refuses to listen."""

from pathlib import Path

import pytest

from ostraca import InvalidRequest
from ostraca_core.security import Need, Security

TOKEN = "a-token-that-is-long-enough"
# Reserved for documentation. No machine has it, so even a broken guard could bind nothing.
BEYOND = "192.0.2.1:7400"
COORDINATOR = ("coordinator", "--shard=127.0.0.1:1")


@pytest.mark.parametrize(
    "host", ["0.0.0.0", "[::]", "0", "10.0.0.1", "search", "127.0.0.1.example", "localhost.example"]
)
def test_beyond_loopback_takes_the_servers_own_token_and_tls_or_plaintext(host):
    address = f"{host}:7400"
    with pytest.raises(InvalidRequest, match="without a token: set OSTRACA_ADMIN_TOKEN"):
        Security(cluster_token=TOKEN, plaintext=True).check_may_listen(address, Need.ADMIN)
    with pytest.raises(InvalidRequest, match="without TLS"):
        Security(admin_token=TOKEN, tls_ca=Path("ca")).check_may_listen(address, Need.ADMIN)
    for transport in ({"plaintext": True}, {"tls_cert": Path("a"), "tls_key": Path("b")}):
        Security(admin_token=TOKEN, **transport).check_may_listen(address, Need.ADMIN)


@pytest.mark.parametrize(
    ("command", "settings", "why"),
    [
        (["shard"], {"listen": BEYOND, "plaintext": "true"}, "OSTRACA_CLUSTER_TOKEN"),
        (COORDINATOR, {"listen": BEYOND, "http": "off", "admin_token": TOKEN}, "without TLS"),
        (COORDINATOR, {"listen": "127.0.0.1:0", "http": BEYOND}, "OSTRACA_ADMIN_TOKEN"),
    ],
)
def test_each_port_refuses_before_anything_is_made(run, tmp_path, command, settings, why):
    done = run(*command, data="data", **settings)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert f"refusing to listen on {BEYOND}" in line
    assert why in line
    assert not (tmp_path / "data").exists()
