"""Mistakes in the manifests that an API server would accept."""

import tomllib

import pytest

from deploy.compose_file import SERVICES
from deploy.containers import ADDRESS, ROOT
from deploy.manifests import make_secrets, pods, specs

variants = pytest.mark.parametrize("variant", ["base", "ha"])


def selected(variant, labels):
    return [
        name
        for name, workload in specs(variant, "StatefulSet").items()
        if labels.items() <= workload["template"]["metadata"]["labels"].items()
    ]


@variants
def test_each_service_leads_to_ports_of_one_workload(variant):
    for service in specs(variant, "Service").values():
        (name,) = selected(variant, service["selector"])
        (container,) = specs(variant, "StatefulSet")[name]["template"]["spec"]["containers"]
        offered = {(port["name"], port["containerPort"]) for port in container["ports"]}
        assert {(port["targetPort"], port["port"]) for port in service["ports"]} <= offered


@variants
def test_pods_have_names_before_they_are_ready_and_wait_for_nobody(variant):
    for name, workload in specs(variant, "StatefulSet").items():
        service = specs(variant, "Service")[workload["serviceName"]]
        assert selected(variant, service["selector"]) == [name]
        assert service["clusterIP"] == "None" and service["publishNotReadyAddresses"]
        assert workload["podManagementPolicy"] == "Parallel"
        assert workload["template"]["spec"]["enableServiceLinks"] is False


@variants
def test_pods_declare_the_ports_that_they_listen_on(variant, secrets):
    for pod in pods(variant, secrets):
        assert [port["containerPort"] for port in pod.spec["ports"]] == pod.ports


@variants
def test_coordinators_list_every_shard_server_and_etcd_member(variant, secrets):
    everyone = pods(variant, secrets)
    for coordinator in [pod for pod in everyone if pod.role == "coordinator"]:
        for role in ("shard", "etcd"):
            listed = ADDRESS.findall(coordinator.environment.get(f"OSTRACA_{role.upper()}", ""))
            assert listed == [(pod.host, str(pod.ports[0])) for pod in everyone if pod.role == role]


def test_one_node_or_one_eviction_takes_one_pod_of_each_kind():
    budgets = specs("ha", "PodDisruptionBudget")
    for name, workload in specs("ha", "StatefulSet").items():
        assert workload["replicas"] > 1 and budgets[name]["maxUnavailable"] == 1
        assert selected("ha", budgets[name]["selector"]["matchLabels"]) == [name]
        apart = workload["template"]["spec"]["affinity"]["podAntiAffinity"]
        (rule,) = apart["requiredDuringSchedulingIgnoredDuringExecution"]
        assert selected("ha", rule["labelSelector"]["matchLabels"]) == [name]


def test_the_image_is_named_for_this_version(secrets):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    users = [*SERVICES.values(), *(pod.spec for pod in pods("base", secrets))]
    assert {each["image"] for each in users} == {f"ostraca:{version}"}


def test_making_secrets_again_renews_only_the_certificates(tmp_path, secrets):
    first, second = make_secrets(tmp_path / "kept"), make_secrets(tmp_path / "kept")
    assert first["ostraca-tokens"] == second["ostraca-tokens"] != secrets["ostraca-tokens"]
    old, new = first["ostraca-shard-tls"], second["ostraca-shard-tls"]
    assert old["ca.crt"] == new["ca.crt"] and old["tls.crt"] != new["tls.crt"]
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.rglob("*"))
