import re
import subprocess

from deploy.compose_file import SERVICES, compose_containers, make_tokens
from deploy.compose_steps import run_compose_cluster
from deploy.containers import Deployment


def test_its_commands_form_a_cluster(tmp_path):
    run_compose_cluster(Deployment, tmp_path)


def test_it_publishes_the_coordinators_ports_and_on_loopback_only(tmp_path):
    for container in compose_containers(make_tokens(tmp_path)):
        ports = container.ports if container.role == "coordinator" else []
        assert container.spec.get("ports", []) == [f"127.0.0.1:{port}:{port}" for port in ports]


def test_no_two_servers_share_a_volume():
    volumes = [volume for each in SERVICES.values() for volume in each.get("volumes", ())]
    assert len(set(volumes)) == len(volumes) == 4


def test_no_token_has_a_default():
    for service in SERVICES.values():
        tokens = [text for name, text in service["environment"].items() if name.endswith("TOKEN")]
        assert tokens and all(re.fullmatch(r"\$\{\w+:\?.*make-tokens.*\}", each) for each in tokens)


def test_tokens_are_private_and_never_overwritten(tmp_path):
    tokens = make_tokens(tmp_path)
    assert len(set(tokens.values())) == 3
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    again = subprocess.run(tmp_path / "make-tokens", capture_output=True, text=True)
    assert again.returncode == 1 and "exists already" in again.stderr
    assert tokens["OSTRACA_ADMIN_TOKEN"] in (tmp_path / ".env").read_text()
