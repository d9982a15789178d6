import json

# Model-labelled. Each short text is on its subject, and the long one only mentions both, twice.
CORPUS = {
    "owls": "Owls hunt at night.",
    "bees": "Bees make honey.",
    "diary": "Owls and bees, then more owls and bees. " + "It rained all day. " * 20,
}
QUERIES = {"q1": "owls", "q2": "bees", "q3": "owl", "q4": "submarines", "unjudged": "honey"}
RELEVANT = {"q1": "owls", "q2": "bees", "q3": "owls", "q4": "diary"}


def test_the_sweep_finds_that_length_matters(run, tmp_path):
    for name, texts in (("corpus", CORPUS), ("queries", QUERIES)):
        lines = (json.dumps({"_id": id, "text": text}) for id, text in texts.items())
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    rows = (f"{query}\t{doc}\t1\n" for query, doc in RELEVANT.items())
    (tmp_path / "qrels.tsv").write_text("query-id\tcorpus-id\tscore\n" + "".join(rows))

    heading, *grid, verdict = run("sweep.py", tmp_path).stdout.splitlines()
    assert heading.endswith("over 4 queries")
    # With b=0, three relevant texts come second: 3 / log2(3) / 4. The fourth is never found.
    assert {" 1.2  0.00  0.4732", " 1.2  0.75  0.7500"} < set(grid)
    assert "b=0.4. On the other half it scores 0.5000, and the default 0.5000" in verdict
