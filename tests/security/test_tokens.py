"""Who may call what, and that no token is ever shown."""

import json

import grpc
import pytest
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection_pb2

from ostraca import AsyncClient, Client, InvalidRequest, Unauthenticated, Unavailable
from ostraca_core import rpc
from ostraca_core.security import Credentials, Need, Security
from ostraca_protos import cluster_pb2, ostraca_pb2

WRONG = "a-token-that-no-server-has"
# Kept apart from the server's own list. A new method must take the admin token or be added here.
READING = {"Search", "SearchStream", "Scan", "CloseScan", "Get", "Terms", "Postings", "Stats"}
READING |= {"ListIndexes", "Status", "ServerReflectionInfo"}


def methods_of(*modules):
    services = [each for module in modules for each in module.DESCRIPTOR.services_by_name.values()]
    return [method for service in services for method in service.methods]


@pytest.fixture(scope="module")
def channels(guarded):
    dial = rpc.dialer(Credentials(tls=True, ca=guarded.ca), grpc)
    with dial(guarded.address) as coordinator, dial(guarded.shard_address) as shard:
        yield {"coordinator": coordinator, "shard": shard}


def outcome(channel, method, metadata):
    """On the wire, a unary call is a stream of one message."""
    call = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")
    replies = call(iter([b""]), timeout=20, metadata=metadata)
    try:
        list(replies)
    except grpc.RpcError as error:
        assert rpc.is_our_status(error), error
    return replies.code(), replies.details() or ""


@pytest.mark.parametrize(
    ("server", "method"),
    [("coordinator", each) for each in methods_of(ostraca_pb2, reflection_pb2)]
    + [("shard", each) for each in methods_of(cluster_pb2, reflection_pb2)],
    ids=lambda each: getattr(each, "name", each),
)
def test_every_call_takes_its_token_and_no_other(guarded, channels, server, method):
    """Copies replicate and fill each other through the shard server's two methods."""
    tokens = guarded.tokens | {"none": None, "wrong": WRONG, "cut": guarded.tokens["admin"][:-1]}
    admitted = set()
    for role, token in tokens.items():
        code, details = outcome(channels[server], method, Credentials(token).metadata)
        assert not any(each in details for each in tokens.values() if each)
        if code != grpc.StatusCode.UNAUTHENTICATED:
            admitted.add(role)
    clients = {"admin", "search"} if method.name in READING else {"admin"}
    assert admitted == ({"cluster"} if server == "shard" else clients)


@pytest.mark.parametrize("server", ["coordinator", "shard"])
def test_health_needs_no_token_but_is_closed_to_web_pages(channels, server):
    check = health_pb2.DESCRIPTOR.services_by_name["Health"].methods_by_name["Check"]
    assert outcome(channels[server], check, ())[0] == grpc.StatusCode.OK
    code, details = outcome(channels[server], check, [("origin", "https://example.com")])
    assert (code, "web page" in details) == (grpc.StatusCode.UNAUTHENTICATED, True)


@pytest.mark.parametrize("server", ["coordinator", "shard"])
@pytest.mark.parametrize("method", ["Check", "Watch"])
def test_a_health_check_without_a_token_is_answered_unread(channels, server, method):
    call = channels[server].unary_stream(
        f"/grpc.health.v1.Health/{method}", None, health_pb2.HealthCheckResponse.FromString
    )
    answers = call(b"\xff not a message", timeout=10)
    assert next(answers).status == health_pb2.HealthCheckResponse.SERVING
    answers.cancel()


def test_reflection_lists_the_service_and_describes_a_method(guarded, channels):
    (method,) = methods_of(reflection_pb2)
    ask = reflection_pb2.ServerReflectionRequest
    questions = [ask(list_services=""), ask(file_containing_symbol="ostraca.Ostraca.Search")]
    questions.append(ask(file_containing_symbol="ostraca.Ostraca.Nothing"))
    listed, described, missing = rpc.bind(channels["coordinator"], method)(
        iter(questions), metadata=Credentials(guarded.tokens["search"]).metadata
    )
    assert "ostraca.Ostraca" in [each.name for each in listed.list_services_response.service]
    assert b"SearchRequest" in described.file_descriptor_response.file_descriptor_proto[0]
    assert missing.error_response.error_code == grpc.StatusCode.NOT_FOUND.value[0]


def test_a_client_is_told_what_its_token_lacks(guarded):
    for token, why in [(None, "none was given"), (WRONG, "the token is wrong")]:
        with Client(guarded.address, token=token, tls=guarded.ca) as client:
            for call in (client.list_indexes, lambda: client.index("notes").search("letter")):
                with pytest.raises(Unauthenticated, match=why):
                    call()
    from_file = (guarded.root / "search.token").read_text()
    assert from_file.endswith("\n")
    with Client(guarded.address, token=from_file, tls=guarded.ca) as client:
        assert [hit.id for hit in client.index("notes").search("letter")] == ["a"]
        with pytest.raises(Unauthenticated, match="needs the admin token, not the search token"):
            client.index("notes").add({"id": "b"})


def test_a_client_at_a_shard_servers_port_is_told_so(guarded):
    client = Client(guarded.shard_address, token=guarded.tokens["admin"], tls=guarded.ca)
    with client, pytest.raises(Unavailable, match="another kind of server"):
        client.list_indexes()


def test_a_server_reads_a_token_from_a_secret_file():
    assert not Security(admin_token=f"{WRONG}\r\n").refusal(Need.ADMIN, f"Bearer {WRONG}")
    assert Security(cluster_token=f"{WRONG}\n").for_peers().token == WRONG


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"admin_token": "too-short"}, "admin token must have 16"),
        ({"admin_token": "\n"}, "admin token must have 16"),
        ({"cluster_token": "two words, long enough"}, "cluster token must have 16"),
        ({"admin_token": WRONG, "cluster_token": f"{WRONG}\n"}, "must all differ"),
        ({"search_token": WRONG}, "needs an admin token"),
    ],
)
def test_weak_settings_are_refused(settings, why):
    with pytest.raises(InvalidRequest, match=why) as refusal:
        Security(**settings)
    assert not any(token in str(refusal.value) for token in settings.values())


def test_no_repr_help_or_error_shows_a_token(run):
    security = Security(f"{WRONG}-1", f"{WRONG}-2", f"{WRONG}-3")
    clients = [kind("127.0.0.1:1", token=WRONG) for kind in (Client, AsyncClient)]
    with pytest.raises(InvalidRequest) as refusal:
        Client("127.0.0.1:1", token=f"{WRONG} é")
    assert WRONG not in repr([security, security.for_peers(), clients, refusal.value])
    help = run("coordinator", "--help", search_token=WRONG, admin_token=WRONG, cluster_token=WRONG)
    assert "--admin-token" in help.stdout
    assert WRONG[:7] not in help.stdout + help.stderr


def test_logs_are_json_and_name_refusals_but_no_token(guarded):
    for access in ({"token": WRONG, "tls": guarded.ca}, {"tls": False}):
        client = Client(guarded.address, **access)
        with client, pytest.raises((Unauthenticated, Unavailable)):
            client.list_indexes()
    logs = guarded.logs()
    lines = [json.loads(line) for line in logs.splitlines() if not line.startswith("Compiling")]
    assert all(line.keys() >= {"time", "level", "logger", "pid", "message"} for line in lines)
    assert {"listening", "refused a call"} <= {line["message"] for line in lines}
    assert not any(token in logs for token in [WRONG, *guarded.tokens.values()])
