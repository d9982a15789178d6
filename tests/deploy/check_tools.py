"""Compose and a Kubernetes API server judge the files. Run by `make check-deploy`."""

import json
import os
import secrets
import shutil
import subprocess

import pytest
import yaml

from deploy.compose_file import compose_containers, make_tokens
from deploy.containers import DEPLOY, Container, Deployment, output_of, tool
from deploy.manifests import KUBERNETES, read_objects, secrets_text
from processes import eventually

DRY_RUN = ["apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors"]


def test_compose_wants_tokens_and_then_reads_the_file_as_these_tests_do(tmp_path):
    file = shutil.copy(DEPLOY / "compose.yaml", tmp_path)
    config = [tool("docker-compose"), "-f", file, "--profile=loadtest", "config", "--format=json"]
    bare = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    refused = subprocess.run(config, env=bare, capture_output=True, text=True)
    assert refused.returncode != 0 and "run deploy/make-tokens" in refused.stderr

    containers = compose_containers(make_tokens(tmp_path))
    services = json.loads(output_of(*config, env=bare))["services"]
    for container in containers:
        service = services[container.host]
        assert service["environment"] == container.environment
        # What `config` prints is a Compose file again, so its dollars are doubled.
        words = [*(service["entrypoint"] or ["ostraca"]), *service["command"]]
        assert [word.replace("$$", "$") for word in words] == container.command


@pytest.mark.parametrize("variant", ["base", "ha"])
def test_kustomize_reads_the_manifests_as_these_tests_do(variant):
    def by_name(objects):
        return {(each["kind"], each["metadata"]["name"]): each.get("spec") for each in objects}

    built = yaml.safe_load_all(output_of(tool("kustomize"), "build", KUBERNETES / variant))
    assert by_name(built) == by_name(read_objects(variant))


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """Runs kubectl against an API server on loopback that has the namespace and the Secrets."""
    folder, token = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex()
    files = {"users": f"{token},admin,admin,system:masters".encode()}
    files["key"] = output_of(tool("openssl"), "genrsa").encode()
    etcd = """etcd --data-dir=/data --listen-peer-urls=http://0.0.0.0:2380
        --listen-client-urls=http://0.0.0.0:2379 --advertise-client-urls=http://etcd:2379"""
    api = """kube-apiserver --etcd-servers=http://etcd:2379 --cert-dir=/data
        --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
        --authorization-mode=RBAC --token-auth-file=/data/users --service-account-issuer=test
        --service-account-key-file=/data/key --service-account-signing-key-file=/data/key
        --service-cluster-ip-range=10.0.0.0/24"""
    containers = [
        Container("etcd", etcd.split(), {}, {"/data": {}}),
        Container("api", api.split(), {"LISTEN": "0.0.0.0:6443"}, {"/data": files}),
    ]
    for container in containers:
        tool(container.role)
    with Deployment(containers, folder) as deployment:
        server = containers[1]
        server.command.append(f"--secure-port={deployment.ports['api', 6443]}")
        deployment.start(*containers)
        program = [tool("kubectl"), f"--kubeconfig={os.devnull}", f"--cache-dir={folder}"]
        program += [f"--server=https://{deployment.address(server)}", f"--token={token}"]
        program += [f"--certificate-authority={deployment.folder(server, '/data')}/apiserver.crt"]

        def run(*arguments, text=""):
            command = [*program, *arguments]
            return subprocess.run(command, input=text, capture_output=True, text=True)

        eventually(lambda: run("get", "--raw=/readyz").returncode == 0, 120)
        run("apply", "-f", KUBERNETES / "base/namespace.yaml").check_returncode()
        made = secrets_text(folder / "secrets")
        run("apply", "--server-side", "-f-", text=made).check_returncode()
        yield run


@pytest.mark.parametrize("variant", ["base", "ha"])
def test_an_api_server_accepts_the_manifests(kubectl, variant):
    run = kubectl(*DRY_RUN, "-k", KUBERNETES / variant)
    assert run.returncode == 0, run.stderr
    assert len(run.stdout.splitlines()) == len(read_objects(variant))


def test_it_would_refuse_a_pod_that_is_not_restricted(kubectl):
    text = yaml.safe_dump_all(read_objects("base"))
    loosened = text.replace("runAsNonRoot: true", "runAsNonRoot: false")
    run = kubectl(*DRY_RUN, "--namespace=ostraca", "-f-", text=loosened)
    assert run.returncode != 0 and "would violate PodSecurity" in run.stderr
