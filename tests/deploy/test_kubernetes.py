"""The manifests' pods as plain processes, with the Secrets that make-secrets makes."""

import http.client
import socket
import ssl

from deploy.containers import Deployment
from deploy.expectations import check_answers, check_guarded, fill
from deploy.manifests import pods
from processes import eventually


def get(deployment, pod, port, path, context):
    address = "127.0.0.1", deployment.ports[pod.host, port]
    connection = (
        http.client.HTTPSConnection(*address, timeout=10, context=context)
        if context
        else http.client.HTTPConnection(*address, timeout=10)
    )
    try:
        # A kubelet names the pod by its IP address.
        connection.request("GET", path, headers={"Host": f"192.0.2.7:{port}"})
        return connection.getresponse().status
    finally:
        connection.close()


def passes(deployment, pod, probe):
    if "exec" in probe:
        return deployment.run(pod, probe["exec"]["command"]).returncode == 0
    request = probe["httpGet"]
    port = {each["name"]: each["containerPort"] for each in pod.spec["ports"]}[request["port"]]
    context = ssl._create_unverified_context() if request.get("scheme") == "HTTPS" else None
    return get(deployment, pod, port, request["path"], context) == 200


def bring_up(deployment, secrets):
    """Start each kind of pod before those that it calls, and fill an index."""
    coordinators = deployment.of_role("coordinator")
    deployment.start(*coordinators)
    for pod in coordinators:
        eventually(lambda pod=pod: passes(deployment, pod, pod.spec["startupProbe"]), 60, OSError)
    deployment.start(*deployment.of_role("shard"), *deployment.of_role("etcd"))
    authority = deployment.folder(coordinators[0], "/tls") / "ca.crt"
    tokens = {role: token.decode() for role, token in secrets["ostraca-tokens"].items()}
    index = fill(deployment.connect(tokens["admin"], authority))
    check_answers(index)
    check_guarded(deployment, tokens["search"], authority)
    return index, authority


def check_certificate(deployment, pod, name, authority):
    context = ssl.create_default_context(cafile=authority)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["h2"])
    with socket.create_connection(("127.0.0.1", deployment.ports[pod.host, pod.ports[0]])) as raw:
        context.wrap_socket(raw, server_hostname=name).close()


def test_the_base_forms_a_cluster(secrets, tmp_path):
    with Deployment(pods("base", secrets), tmp_path) as deployment:
        _, authority = bring_up(deployment, secrets)
        coordinator, shard = deployment.of_role("coordinator")[0], deployment.of_role("shard")[0]
        for pod in (coordinator, shard):
            for kind in ("startup", "readiness", "liveness"):
                assert passes(deployment, pod, pod.spec[f"{kind}Probe"])
        for pod in deployment.containers:
            check_certificate(deployment, pod, pod.host, authority)
        check_certificate(deployment, coordinator, "ostraca.ostraca.svc", authority)

        for process in deployment.processes.values():
            process.terminate()
        assert [process.wait(30) for process in deployment.processes.values()] == [0] * 4
