"""TLS as the recipe sets it up, and what each mistake with it says."""

import datetime
import json
import ssl
import subprocess
import urllib.request

import grpc
import pytest
import trustme

from ostraca import Client, InvalidRequest, Unavailable
from ostraca_core import tls
from ostraca_core.security import Credentials, Security
from processes import eventually


def test_the_recipe_forms_a_cluster_that_indexes_and_searches(guarded):
    assert "a sealed letter" in guarded.output
    with Client(guarded.address, token=guarded.tokens["search"], tls=guarded.ca) as client:
        up = {server.address for server in client.status().servers if server.up}
    assert up == {f"{machine}:7410" for machine in guarded.machines}


def test_copies_are_filled_and_kept_in_sync_over_tls_with_the_cluster_token(guarded):
    """These shard servers take no call without both, as the other tests here show."""
    with Client(guarded.address, token=guarded.tokens["admin"], tls=guarded.ca) as client:
        index = client.create_index("copied", shards=1, replicas=1)
        index.add({"id": n, "text": "early"} for n in range(20))
        client.rebalance("copied", replicas=3)
        eventually(lambda: client.status().health == "healthy", 60)
        index.add({"id": "late"})
        (shard,) = {each.name: each for each in client.status().indexes}["copied"].layout
        counts = [index.count() for _ in shard.copies]  # The copies take turns.
        client.drop_index("copied")
    roles = [(copy.role, copy.up, copy.lag) for copy in shard.copies]
    assert roles == [("primary", True, 0), ("backup", True, 0), ("backup", True, 0)]
    assert counts == [21] * 3
    assert "could not be filled" not in guarded.logs()


def test_its_certificates_suit_https_and_etcd(guarded):
    context = ssl.create_default_context(cafile=guarded.ca)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    https = urllib.request.HTTPSHandler(context=context)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), https)
    with opener.open(f"https://{guarded.machines[0]}:7401/healthz") as response:
        assert response.status == 200
    cert = guarded.root / guarded.machines[0] / "cert.pem"
    verify = ["openssl", "verify", "-purpose", "sslclient", "-CAfile", guarded.ca, cert]
    subprocess.run(verify, check=True)


def test_health_and_the_load_tester_take_the_environment(guarded, run, tmp_path):
    both = f"{guarded.address},{guarded.shard_address}"
    assert run("health", server=both, tls_ca=guarded.ca).stdout.count("is serving") == 2
    (tmp_path / "queries.txt").write_text("letter\nsealed\n")
    done = run(
        *("loadtest", "notes", "--queries=queries.txt", "--duration=0.3", "--warmup=0"),
        *("--processes=1", "--max-errors=0", "--min-throughput=1", "--json"),
        server=guarded.address,
        token=guarded.tokens["search"],
        tls_ca=guarded.ca,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["steps"]
    assert guarded.tokens["search"] not in done.stdout + done.stderr


def test_a_command_prints_one_line_about_the_wrong_authority(guarded, run, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    done = run("status", server=guarded.address, tls_ca="other.pem")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "not signed by an authority trusted here" in line) == (1, True)


def test_plaintext_against_tls(guarded):
    with Client(guarded.address) as client, pytest.raises(Unavailable, match="may want TLS"):
        client.list_indexes()


@pytest.mark.parametrize(
    ("name", "year", "why"),
    [
        (None, 2999, "does not use TLS"),
        ("elsewhere.example", 2999, "for another name"),
        ("127.0.0.1", 2001, "has expired"),
    ],
)
def test_a_server_that_cannot_be_trusted(tmp_path, name, year, why):
    authority, server = trustme.CA(), grpc.server(None)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    if name:
        pair = tmp_path / "pair.pem"
        issued = authority.issue_cert(name, not_after=datetime.datetime(year, 1, 1))
        issued.private_key_and_cert_chain_pem.write_to_path(pair)
        port = server.add_secure_port("127.0.0.1:0", tls.server_credentials(pair, pair))
    else:
        port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        client = Client(f"127.0.0.1:{port}", tls=tmp_path / "ca.pem")
        with client, pytest.raises(Unavailable, match=why):
            client.list_indexes()
    finally:
        server.stop(0).wait()


def test_files_that_cannot_be_used_are_named(guarded):
    one, other = (guarded.root / machine for machine in guarded.machines[:2])
    for cert, key, why in [
        (one / "cert.pem", one / "missing.pem", r"cannot read \S*missing.pem .* No such file"),
        (one, one / "key.pem", "Is a directory"),
        (one / "cert.pem", other / "key.pem", "the key belongs to another certificate"),
        (one / "key.pem", one / "cert.pem", "not a PEM certificate and its unencrypted key"),
    ]:
        with pytest.raises(InvalidRequest, match=why):
            tls.server_credentials(cert, key)
    for ca, why in [(one / "missing.pem", "No such file"), (one / "key.pem", "no PEM certificate")]:
        with pytest.raises(InvalidRequest, match=why), Client(guarded.address, tls=ca) as client:
            client.list_indexes()
    with pytest.raises(InvalidRequest, match="both --tls-cert and --tls-key"):
        Security(tls_cert=one / "cert.pem")
    with pytest.raises(InvalidRequest, match="not both"):
        Security(tls_ca=guarded.ca, plaintext=True)


def test_tls_is_the_default_beyond_loopback():
    for credentials in (Credentials(), Security().for_peers()):
        assert credentials.uses_tls("search.example:7400")
        assert not credentials.uses_tls("localhost:7400")
    assert not Security(plaintext=True).for_peers().uses_tls("search.example:7400")
