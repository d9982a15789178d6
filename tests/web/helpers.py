"""Documents, a status with every kind of copy, and an HTTP client that sends paths as they are."""

import json
import ssl
from http.client import HTTPConnection, HTTPSConnection
from typing import NamedTuple

from prometheus_client.parser import text_string_to_metric_families

from ostraca_protos.ostraca_pb2 import StatusResponse

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
HUGE = 2**64 + 12345678901234567891
ODD_IDS = ["/home/a b/c.txt", "a//b/", "..", "50%2F?#&+", "猫/🦊", "two\nlines", "{x}"]
BOOKS = [
    {
        "id": f"book-{n}",
        "title": f"Planet {n}",
        "body": "desert " * (n % 4) + "sand " * n + ("moon" if n % 2 else "sun"),
        "genre": ["fable", "saga", "verse"][n % 3],
        "year": 1950 + n,
        "added": f"2020-01-{n + 1:02}",
    }
    for n in range(24)
]
BOOKS += [{"id": id, "body": "odd"} for id in ODD_IDS]
BOOKS.append(
    {"id": MARKUP, "title": MARKUP, "body": f"🦊𝒳🦊 vixen {MARKUP}", "genre": MARKUP, "n": HUGE}
)


def troubled_status():
    """Three shards of two copies on four servers, of which one is down and one is draining."""
    status = StatusResponse(health="degraded", queued_queries=7, problems=["etcd is slow"])
    status.servers.add(address="a:7410", up=True, zone="east", queued_reads=3)
    status.servers.add(address="b:7410", up=True, zone="west", draining=True)
    status.servers.add(address="c:7410", up=True, zone="north", queued_write_bytes=2_500_000)
    status.servers.add(address="d:7410", zone="south", problems=["connection refused"])
    index = status.indexes.add(
        name="books", shards=3, replicas=2, documents=600, health="degraded", progress=0.75
    )
    first = index.layout.add(shard=0, first_hash=0, last_hash=2**63 - 1, documents=300)
    first.copies.add(server="a:7410", role="primary", up=True, segments=4, disk_bytes=9000)
    first.copies.add(server="b:7410", role="backup", up=True, lag=2)
    second = index.layout.add(shard=1, first_hash=2**63, last_hash=3 * 2**62 - 1, documents=160)
    second.copies.add(server="b:7410", role="primary", up=True)
    second.copies.add(server="c:7410", role="filling", up=True, progress=0.4)
    second.copies.add(server="d:7410", role="backup")
    third = index.layout.add(shard=2, first_hash=3 * 2**62, last_hash=2**64 - 1, documents=140)
    third.copies.add(server="c:7410", role="primary", up=True)
    third.copies.add(server="d:7410", role="missing")
    return status


class Samples:
    def __init__(self, text):
        families = text_string_to_metric_families(text.decode())
        self.all = [sample for family in families for sample in family.samples]
        series = [(sample.name, *sorted(sample.labels.items())) for sample in self.all]
        assert len(set(series)) == len(series)

    def __call__(self, name, **labels):
        return [
            sample.value
            for sample in self.all
            if sample.name.removeprefix("ostraca_") == name
            and labels.items() <= sample.labels.items()
        ]


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body)


class Http:
    def __init__(self, url, ca=None):
        self.address = url.partition("://")[2]
        self.context = ca and ssl.create_default_context(cafile=ca)

    def __call__(self, path, body=None, method=None, headers=None):
        if self.context:
            connection = HTTPSConnection(self.address, context=self.context, timeout=30)
        else:
            connection = HTTPConnection(self.address, timeout=30)
        if isinstance(body, dict):
            body = json.dumps(body)
        try:
            connection.request(method or ("POST" if body else "GET"), path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()
