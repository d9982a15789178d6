"""Search libraries to compare the engine with, on one thread, with no stemming or stop words.

Each offers `variants`: a name and a function from queries to raw answers, which is what is timed.
`ids` turns those answers into each query's ids, outside the timing.
"""

import contextlib
import os
import shutil
import sys

from benchmarks.report import progress


def _build_once(folder, build):
    """An index gets its final name only once it is whole."""
    if not folder.exists():
        progress(f"Building {folder.name}")
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        build(str(unfinished))
        unfinished.rename(folder)
    return str(folder)


@contextlib.contextmanager
def _output_to_stderr():
    """PISA's native code logs to standard output, which is for the table."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


class Pisa:
    name = "PISA"
    _ALGORITHMS = ("maxscore", "block_max_maxscore", "block_max_wand", "wand")

    def __init__(self, corpus, root):
        import pyterrier_pisa

        def open_index(path):
            return pyterrier_pisa.PisaIndex(path, "text", stemmer="none", stops="none", threads=1)

        def build(path):
            open_index(path).index(
                {"docno": str(each["id"]), "text": f"{each['title']} {each['text']}"}
                for each in corpus.documents()
            )

        with _output_to_stderr():
            index = open_index(_build_once(root / f"pisa-{corpus.size}", build))
            self._rankers = {
                algorithm: index.bm25(k1=1.2, b=0.75, num_results=10, query_algorithm=algorithm)
                for algorithm in self._ALGORITHMS
            }

    def variants(self):
        return {name: ranker.transform for name, ranker in self._rankers.items()}

    def prepare(self, queries):
        import pandas

        return pandas.DataFrame({"qid": list(map(str, range(len(queries)))), "query": queries})

    def ids(self, answers, count):
        found = answers.groupby("qid")["docno"].agg(list)
        return [found.get(str(number), []) for number in range(count)]


class Tantivy:
    name = "tantivy"

    def __init__(self, corpus, root):
        import tantivy

        def build(path):
            schema = tantivy.SchemaBuilder()
            schema.add_bytes_field("id", stored=True)
            schema.add_text_field("all", index_option="position")
            # A heap that holds it all gives one segment.
            writer = tantivy.Index(schema.build(), path).writer(2_000_000_000, num_threads=1)
            for each in corpus.documents():
                texts = [each["title"], each["text"]]
                writer.add_document(tantivy.Document(id=str(each["id"]).encode(), all=texts))
            writer.commit()
            writer.wait_merging_threads()

        self._index = tantivy.Index.open(_build_once(root / f"tantivy-{corpus.size}", build))
        self._searcher = self._index.searcher()

    def variants(self):
        def search(queries):
            parse, find = self._index.parse_query, self._searcher.search
            return [find(parse(query, ["all"]), 10, count=False).hits for query in queries]

        return {"": search}

    def prepare(self, queries):
        return queries

    def ids(self, answers, count):
        read = self._searcher.doc
        return [[read(address)["id"][0].decode() for _, address in hits] for hits in answers]
