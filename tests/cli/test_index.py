import json

import pytest
import typer

from ostraca import Date, Keyword, Not, Number, Range, Text
from ostraca_cli.ingest import UnseenFields
from ostraca_cli.syntax import parse_fields, parse_where, spell_field


def test_bad_records_are_named_whoever_refuses_them(ostraca, client, tmp_path):
    lines = [json.dumps({"id": n, "year": n, "text": "padding " * 9}) for n in range(3000)]
    lines[1], lines[2], lines[2500] = "{broken", "", '{"id": "x", "year": "soon"}'
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    (tmp_path / "b.csv").write_text(f'id,year,text\np,1,"two\nlines"\nq,never,\n{"r" * 1025},2,\n')
    (tmp_path / "c.bin").write_bytes(bytes(100))
    done = ostraca(
        "index", "a", ".", "--field=year:number", "--field=titel:text", "--json", status=1
    )
    outcome = json.loads(done.stdout)
    places = [f"{bad['file']}:{bad['line']}" for bad in outcome["bad_records"]]
    assert places == ["./a.jsonl:2", "./a.jsonl:2501", "./b.csv:4", "./b.csv:5"]
    assert outcome["documents"] == client.index("a").count() == 2998
    assert "./a.jsonl:2501: field 'year': 'soon' is not a number" in done.stderr
    assert "skipped: ./c.bin: a binary file" in done.stderr
    assert "no record has the declared field 'titel'" in done.stderr
    assert "declared field 'year'" not in done.stderr


def test_an_id_key_is_not_searched_as_text(ostraca, client):
    done = ostraca("index", "a", "-", "--shards=2", stdin='{"_id": "fox", "text": "red hen"}\n')
    assert done.stderr == ""
    assert client.index("a").get("fox") == {"id": "fox", "text": "red hen"}
    stats = ostraca.json("inspect", "a")
    assert (stats["words"], len(stats["shards"])) == (2, 2)


def test_options_must_agree_with_an_existing_index(ostraca, client):
    ostraca("create", "a", "--field=t:text:weight=2", "--field=n:number", "--analyzer=plain")
    assert "t:text:weight=2" in ostraca.refusal("index", "a", "-", "--field=t:text")
    assert "analyzer" in ostraca.refusal("index", "a", "-", "--analyzer=english")
    assert "--replicas 1, and not 2" in ostraca.refusal("index", "a", "-", "--replicas=2")
    ostraca("index", "a", "-", "--field=n:number", "--id-field=k", stdin='{"k": "z", "n": 1}')
    assert client.index("a").get("z")["n"] == 1


def test_a_mistake_creates_no_index(ostraca, client):
    assert "no\\x1bwhere: No such file" in ostraca.refusal("index", "a", "no\x1bwhere")
    assert "unknown encoding" in ostraca("index", "a", "-", "--encoding=x", status=2).stderr
    assert client.list_indexes() == []


def test_get_and_delete(ostraca, client):
    index = client.create_index("a")
    index.add({"id": id} for id in ("1", "2", "12"))
    ostraca("delete", "a", status=2)
    assert ostraca.json("delete", "a", "12", "99") == {"deleted": 1}
    assert "no document '12'" in ostraca.refusal("get", "a", "12")
    assert "filter" in ostraca.refusal("delete", "a", "--where", b"\xff=1")
    assert index.count() == 2


def test_nested_and_dotted_fields_are_seen(capsys):
    unseen = UnseenFields({"a.b": Text(), "c.d": Text(), "e": Text(source="a.x")})
    unseen.watch([{"a": [{"b": "x"}]}, {"c.d": "y", "e": "z"}])
    unseen.warn()
    (warning,) = capsys.readouterr().err.splitlines()
    assert "'a.x'" in warning


@pytest.mark.parametrize(
    ("text", "name", "field"),
    [
        ("dc:title:text", "dc:title", Text()),
        ("t:text:weight=3,source=a.b, c", "t", Text(3, source="a.b, c")),
        ("text:keyword:source=text:text", "text", Keyword(source="text:text")),
        ("unit price:number", "unit price", Number()),
        ("date:date", "date", Date()),
    ],
)
def test_fields_are_read_and_spelled(text, name, field):
    assert parse_fields([text]) == {name: field}
    assert spell_field(name, field) == text


@pytest.mark.parametrize(
    "texts", ["t", "t:word", "t:text:weight=0", "t:date:weight=2", "t:text:2", "t:text t:date"]
)
def test_wrong_fields_are_refused(texts):
    with pytest.raises(typer.BadParameter):
        parse_fields(texts.split())


def test_filters_are_read():
    assert parse_where(["a=x", "a=y=z", "b!=1", "c >= 2", "c<3"]) == {
        "a": ["x", "y=z"],
        "b": Not(["1"]),
        "c": Range(gte="2", lt="3"),
    }


# "year" is what the shell leaves of an unquoted year>1960.
@pytest.mark.parametrize("texts", ["year", "year=", "=1", "a=1 a!=2", "a>1 a=2", "a>1 a>2"])
def test_wrong_filters_are_refused(texts):
    with pytest.raises(typer.BadParameter):
        parse_where(texts.split())


def test_records_that_share_an_id_are_counted(ostraca, client, tmp_path):
    (tmp_path / "a.csv").write_text("id,n\nx,1\n7,2\nx,never\ny,3\ny,4\ny,5\n")
    (tmp_path / "b.jsonl").write_text('{"id": 7, "n": 6}\n')
    done = ostraca("index", "a", "a.csv", "b.jsonl", "--field=n:number", "--json", status=1)
    assert "3 records gave way to a later one with the same id, first a.csv:3 to b.jsonl:1" in (
        done.stderr
    )
    outcome = json.loads(done.stdout)
    assert outcome["documents"] - outcome["replaced"] == client.index("a").count() == 3


def test_merge_keeps_the_keys_that_a_record_lacks(ostraca, client):
    index = client.create_index("a", fields={"name": Text(), "price": Number()})
    index.add({"id": "k1", "name": "kettle", "price": 30})
    done = ostraca("index", "a", "-", "--format=csv", "--merge", stdin="id,price\nk1,25\n")
    assert (index.get("k1"), done.stderr) == ({"id": "k1", "name": "kettle", "price": "25"}, "")
