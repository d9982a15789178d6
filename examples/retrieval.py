"""Passage retrieval behind a forking web server. Start `ostraca up`, then:

gunicorn --chdir examples --workers 4 --preload retrieval:app
curl -T notes.txt 'localhost:8000/?source=notes.txt&team=legal'
curl 'localhost:8000/?q=notice+period&team=legal'
curl -X DELETE 'localhost:8000/?source=notes.txt'
"""

import contextlib
import json
import os
from urllib.parse import parse_qsl

from ostraca import AlreadyExists, Client, InvalidRequest, Keyword, Number, Range, Text

FIELDS = {
    "text": Text(),
    "meta.source": Keyword(),
    "meta.position": Number(),
    "team": Keyword(source="meta.access.team"),
}

# One client will do, even with --preload: each worker opens a connection of its own.
client = Client(os.environ.get("OSTRACA_SERVER", "127.0.0.1:7400"))
with contextlib.suppress(AlreadyExists):
    client.create_index("passages", fields=FIELDS)
passages = client.index("passages")


def store(source: str, team: str, text: str) -> int:
    """Replace a source's paragraphs, with no moment at which it has none."""
    paragraphs = [each.strip() for each in text.split("\n\n") if each.strip()]
    stored = passages.add(
        {
            "id": f"{source}#{position}",
            "text": paragraph,
            "meta": {"source": source, "position": position, "access": {"team": team}},
        }
        for position, paragraph in enumerate(paragraphs)
    )
    passages.delete(where={"meta.source": source, "meta.position": Range(gte=stored)})
    return stored


def retrieve(question: str, team: str) -> list[dict]:
    """A question is prose, so a dash or a quote in it is no operator."""
    hits = passages.search(question, where={"team": team}, operators=False, limit=5)
    return [{"score": hit.score, **hit.doc} for hit in hits]


def answer(method: str, given: dict[str, str], body: str) -> dict:
    if method == "PUT":
        return {"stored": store(given["source"], given["team"], body)}
    if method == "DELETE":
        return {"deleted": passages.delete(where={"meta.source": given["source"]})}
    return {"passages": retrieve(given["q"], given["team"])}


def app(request, respond):
    """A real service would take the team from the caller's login."""
    given = dict(parse_qsl(request["QUERY_STRING"]))
    body = request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
    try:
        status, reply = "200 OK", answer(request["REQUEST_METHOD"], given, body.decode())
    except KeyError as missing:
        status, reply = "400 Bad Request", {"error": f"the parameter {missing} is missing"}
    except (InvalidRequest, UnicodeDecodeError) as error:
        status, reply = "400 Bad Request", {"error": str(error)}
    respond(status, [("Content-Type", "application/json")])
    return [json.dumps(reply).encode()]
