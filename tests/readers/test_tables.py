import pytest

from ostraca_cli.readers.blocks import HEAD_BYTES

CLEAN = 'id,title,price\n007,"Café, ""Müller""\nund Söhne",1.50\n2,Größe für Mädchen,\n'
DOCS = [
    {"id": "007", "title": 'Café, "Müller"\nund Söhne', "price": "1.50"},
    {"id": "2", "title": "Größe für Mädchen", "price": ""},
]


def delimited_by(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"é{delimiter}", "é,")


SAVED_AS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": delimited_by("\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": delimited_by(";"),
    "sep line": "sep=:\n" + delimited_by(":"),
    "title": "Stock list\nExported, today\n\n" + CLEAN,
    "padded title": "Stock, 2024;;\n;;\n" + delimited_by(";"),
    "empty rows": "\n" + CLEAN.replace("\n2", "\n,,\n\n2") + ",,\n",
    "header case": CLEAN.replace("id,", "ID ,"),
    "repeated header": CLEAN.replace("\n2", "\nid,title,price\n2"),
    "trailing delimiter": CLEAN.replace("price", "price,").replace("1.50", "1.50,"),
    "markdown fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_saved_another_way_gives_the_same_records(read_file, variant):
    outcome = read_file("STOCK.CSV", SAVED_AS[variant])
    assert (outcome.docs, outcome.bad) == (DOCS, [])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text\na; b\nc; d\ne\nf", [{"text": text} for text in ["a; b", "c; d", "e", "f"]]),
        ("a,b\nx;y;z,1\np;q;r,2", [{"a": "x;y;z", "b": "1"}, {"a": "p;q;r", "b": "2"}]),
        ("a;b\n1,5;2,5", [{"a": "1,5", "b": "2,5"}]),
        ("Title\na;b\n1;2", [{"a": "1", "b": "2"}]),
        (",a,a\n0,x,y", [{"column_1": "0", "a": "x", "a_3": "y"}]),
        ('a, b\n1, "x, y"', [{"a": "1", "b": "x, y"}]),
        ("code,name\nid,Indonesian", [{"code": "id", "name": "Indonesian"}]),
        (
            'a\tb\n"x" y\t1\n"z\t2\nw\t3',
            [{"a": a, "b": b} for a, b in zip(['"x" y', '"z', "w"], "123", strict=True)],
        ),
        ("", []),
    ],
)
def test_layouts_that_could_be_misread(read_file, content, expected):
    outcome = read_file("a.csv", content)
    assert [{k: v for k, v in doc.items() if k != "id"} for doc in outcome.docs] == expected
    assert not outcome.bad


def test_a_title_moves_lines_but_not_made_up_ids(read_file):
    clean = read_file("a.csv", 'a,b\n"x\ny",1\nz,2\n')
    titled = read_file("a.csv", 'Title\n\na,b\n"x\ny",1\n\nz,2\n')
    assert clean.docs == titled.docs
    assert (clean.lines, titled.lines) == ([2, 4], [4, 7])


def test_bad_rows_are_named_and_the_rest_is_read(read_file):
    outcome = read_file("a.csv", 'id,text\n1,a,b\n2,"a"b\n3,fine\n4,"open\n5,lost\n')
    assert (outcome.ids, outcome.bad_lines) == (["3"], [2, 3, 5])
    assert "3 cells under a header of 2" in outcome.bad[0].reason
    assert "lines that it ran into" in outcome.bad[2].reason


def test_a_missing_id_column_is_reported_once(read_file):
    [bad] = read_file("a.csv", CLEAN, id_field="sku").bad
    assert bad.reason == "no column 'sku' among id, title, price"


def test_a_workbook_named_csv_is_reported_once(read_file):
    [bad] = read_file("a.csv", b"PK\3\4\x14\0\0\0\x08\0" + bytes(range(256)) * 9).bad
    assert "workbook" in bad.reason


def test_what_follows_a_long_ascii_start(read_file):
    start = b"id,text\n1," + b"x" * 2**21 + b"\n2,"
    assert read_file("a.csv", start + "é".encode()).docs[1]["text"] == "é"
    [bad] = read_file("a.csv", start + "é".encode("cp1252")).bad
    assert (bad.line, "--encoding" in bad.reason) == (3, True)


@pytest.mark.parametrize("bytes_in_head", [1, 2, 3])
def test_a_character_across_the_end_of_the_head(read_file, bytes_in_head):
    content = "id,text\n1,".ljust(HEAD_BYTES - bytes_in_head, "x") + "🙂"
    assert read_file("a.csv", content).docs[0]["text"].endswith("x🙂")
