import math

import pytest

from ostraca import InvalidRequest
from ostraca_cli.judgments import read_judgments, read_queries


def test_measures_agree_with_a_worked_example(ostraca, client, tmp_path):
    client.create_index("a").add([{"id": "d1", "t": "fox fox"}, {"id": "d2", "t": "fox hen"}])
    # The minus is no operator here. Query 2 has no hits, 3 no judgments, and 4 no text.
    (tmp_path / "queries").write_text("1\t-fox\n2\twhale\n3\then\n")
    (tmp_path / "qrels").write_text("1 0 d2 1\n1 0 d9 1\n2 0 d1 1\n4 0 d1 1\n")
    outcome = ostraca.json("evaluate", "a", "--queries=queries", "--qrels=qrels", "--run=run")
    second = 1 / math.log2(3)
    assert outcome["queries"] == 2
    assert outcome["scorers"]["bm25"] == pytest.approx(
        {"nDCG@10": second / (1 + second) / 2, "MAP": 0.125, "MRR": 0.25, "Recall@100": 0.25}
    )
    run = [line.split()[:4] for line in (tmp_path / "run").read_text().splitlines()]
    assert run == [["1", "Q0", "d1", "1"], ["1", "Q0", "d2", "2"], ["3", "Q0", "d2", "1"]]


@pytest.mark.parametrize(
    "text",
    [
        '{"_id": "7", "text": "café, \\"au\\" lait", "metadata": {}}\n',
        '7\tcafé, "au" lait\n',
        '7 café, "au" lait\n\n',
        'Query ID;Text\n7;"café, ""au"" lait"\n',
        '<top>\n<num> Number: 007\n<title> café,\n"au" lait\n\n<desc> More\n</top>\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_queries_in_each_format(tmp_path, text, encoding):
    (tmp_path / "queries").write_text(text, encoding, newline="\r\n")
    assert read_queries(str(tmp_path / "queries")) == {"7": 'café, "au" lait'}


@pytest.mark.parametrize(
    "text",
    [
        "query-id\tcorpus-id\tscore\n7\t01\t2\n7\tb\t0\n",
        "score,corpus-id,query-id\n2.0,01,7\n0,b,7\n",
        "7\t01\t2\n7\tb\t0\n",
        "7 0 01 2\n\n7  Q0  b\t0",
    ],
)
def test_judgments_in_each_format(tmp_path, text):
    (tmp_path / "qrels").write_text(text)
    assert read_judgments(str(tmp_path / "qrels")) == {"7": {"01": 2, "b": 0}}


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_judgments, "7 0 a 1\n7 0 b high"),
        (read_judgments, "7 0 a 1\n7 0 a 2"),
        (read_judgments, "7 0 a 1\n7 Q0 b 1 3.5 bm25"),
        (read_queries, "1 fox\n1 hen"),
        (read_queries, '{"_id": 1, "text": "fox"}\n{"_id": 2}'),
        (read_queries, '{"_id": 1, "text": "fox"}\n{"_id": 2, "text": }'),
    ],
)
def test_a_bad_line_is_named(tmp_path, read, text):
    (tmp_path / "file").write_text(text)
    with pytest.raises(InvalidRequest, match="file:2: "):
        read(str(tmp_path / "file"))
