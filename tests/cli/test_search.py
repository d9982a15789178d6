import json
import math

import pytest

from ostraca import Client, Keyword, Not, Number, Range, Text
from processes import Cluster


@pytest.fixture
def animals(client):
    index = client.create_index("a", fields={"text": Text(), "kind": Keyword(), "n": Number()})
    index.add(
        {"id": n, "text": "fox " * (n % 3) + "red " * (n % 4) + "hen", "kind": "ab"[n % 2], "n": n}
        for n in range(40)
    )
    return index


def test_flags_ask_what_the_client_asks(ostraca, animals):
    flags = ["--match=all", "--scorer=tfidf", "--where=n>=5", "--where=kind!=a", "--limit=3"]
    flags += ["--sort", "-n"]
    options = {
        "match": "all",
        "scorer": "tfidf",
        "where": {"n": Range(gte=5), "kind": Not("a")},
        "sort": "-n",
    }
    expected = animals.search("red fox", limit=40, **options)
    page = ostraca.json("search", "a", "red", "fox", *flags, "--offset=1", "--count", "--explain")
    assert [(hit["id"], hit["score"], hit["doc"]) for hit in page["hits"]] == [
        (hit.id, hit.score, hit.doc) for hit in expected[1:4]
    ]
    assert page["total"] == len(expected)
    assert {term["term"] for term in page["hits"][0]["explanation"]["terms"]} == {"red", "fox"}
    following = ostraca.ids("search", "a", "red", "fox", *flags, "--after", page["cursor"])
    assert following == [hit.id for hit in expected[4:7]]


def test_a_minus_begins_a_word_and_two_begin_an_option(ostraca, animals):
    count = ("search", "a", "--count", "red", "-fox")
    assert ostraca.json(*count)["total"] == animals.count("red NOT fox") == 10
    assert ostraca.json(*count, "--no-operators")["total"] == animals.count("red fox")
    assert "--limt" in ostraca(*count, "--limt", "3", status=2).stderr
    assert "unknown scorer" in ostraca(*count, "--scorer=best", status=2).stderr


def test_documents_and_ids_stay_text(ostraca, client):
    hostile = "\x1b]0;x\x07\x9b2J\u202e[bold]<b>fox</b>[/red]"
    index = client.create_index("a", fields={"t": Text(), "k": Keyword(source="t")})
    index.add({"id": f"a\n{hostile}", "t": hostile})
    shown = ostraca("search", "a", "fox", "--facet=k", "--explain").stdout
    assert shown.count(r"\x1b]0;x\x07\x9b2J\u202e[bold]<b>fox</b>[/red]") == 3
    as_json = ostraca("search", "a", "fox", "--json").stdout
    assert json.loads(as_json)["hits"][0]["doc"]["t"] == hostile
    assert not set(shown + as_json) & set("\x1b\x07\x9b\u202e")


def test_inspect_adds_up_across_shards(ostraca, animals):
    term = ostraca.json("inspect", "a", "Foxes", "--scorer=tfidf", "--limit=99")
    assert (term["term"], term["df"], term["documents"]) == ("fox", 26, 40)
    assert term["idf"] == pytest.approx(math.log(40 / 26))
    assert sum(shard["df"] for shard in term["shards"]) == 26
    assert {p["id"]: p["tf"] for p in term["postings"]} == {
        str(n): n % 3 for n in range(40) if n % 3
    }
    assert "text:text kind:keyword n:number" in ostraca("inspect", "a").stdout


def test_status_names_the_servers(ostraca, cluster):
    servers = ostraca.json("status")["servers"]
    assert {(s["address"], s["pid"], s["up"]) for s in servers} == {
        (shard.address, shard.process.pid, True) for shard in cluster.shards
    }


def test_a_shard_that_is_down_fails_a_search_unless_allowed(alone, tmp_path):
    with Cluster(tmp_path, 2) as own, Client(own.address) as client:
        client.create_index("a").add({"id": n, "t": "fox"} for n in range(20))
        own.shards[0].kill()
        search = ("search", "a", "fox", "--server", own.address)
        assert own.shards[0].address in alone.refusal(*search)
        done = alone(*search, "--allow-partial")
        assert "  1. " in done.stdout
        assert "partial results, without shard" in done.stderr
