"""The manifests' pods as plain processes, with the Secrets that make-secrets makes."""

import http.client
import socket
import ssl

import grpc
from aetcd import rpc as etcd

from deploy.containers import Deployment, tool
from deploy.expectations import check_answers, check_guarded, fill
from deploy.manifests import pods
from ostraca import Client, Unavailable
from ostraca_core import rpc
from ostraca_core.security import Credentials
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


def opens_etcd(deployment, pod):
    folder = deployment.folder(pod, "/tls")
    shown = Credentials(None, True, *(folder / name for name in ("ca.crt", "tls.crt", "tls.key")))
    with rpc.dialer(shown, grpc)(deployment.address(deployment.of_role("etcd")[0])) as channel:
        call = etcd.KVStub(channel).Range.future(etcd.RangeRequest(key=b"/ostraca/"), timeout=20)
        return call.code() == grpc.StatusCode.OK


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


def test_the_ha_overlay_outlives_a_node(secrets, tmp_path):
    tool("etcd")
    with Deployment(pods("ha", secrets), tmp_path) as deployment:
        index, authority = bring_up(deployment, secrets)
        for member in deployment.of_role("etcd"):
            assert eventually(lambda m=member: passes(deployment, m, m.spec["readinessProbe"]))
        assert opens_etcd(deployment, deployment.of_role("coordinator")[0])
        assert not opens_etcd(deployment, deployment.of_role("shard")[0])
        survivor = deployment.address(deployment.of_role("coordinator")[1])
        token = secrets["ostraca-tokens"]["search"].decode()
        watcher = deployment.enter_context(Client(survivor, token=token, tls=authority))
        status = watcher.status()
        assert [server.zone for server in status.servers] == ["node-0", "node-1", "node-2"]
        assert [len(shard.copies) for shard in status.indexes[0].layout] == [2, 2, 2]

        node = [deployment.of_role(role)[0] for role in ("shard", "coordinator", "etcd")]
        for pod in node:
            deployment.end(deployment.processes[pod.host])
        late = [{"id": f"late-{n}", "text": "anchor"} for n in range(30)]
        assert eventually(lambda: index.add(late), 60, Unavailable) == 30
        check_answers(index)
        assert watcher.status().health == "degraded"

        # Its copies are filled over TLS, and must then answer for another node's.
        deployment.start(*node)
        eventually(lambda: watcher.status().health == "healthy", 90)
        deployment.end(deployment.processes[deployment.of_role("shard")[1].host])
        assert index.count("anchor") == 30
        check_answers(index)
