"""`inspect`."""

from dataclasses import asdict, astuple
from typing import TYPE_CHECKING, Annotated

import typer

from ostraca_cli.commands.options import Json, Name, Server, check_scorer, connect
from ostraca_cli.terminal import counted, print_json, print_table, say
from ostraca_core.addresses import DEFAULT_ADDRESS

if TYPE_CHECKING:
    from ostraca import IndexStats, TermInfo


def inspect(
    name: Name,
    word: Annotated[str | None, typer.Argument(metavar="WORD")] = None,
    limit: Annotated[
        int, typer.Option(min=0, metavar="N", help="Postings to show from each shard.")
    ] = 10,
    scorer: Annotated[str, typer.Option(metavar="NAME", help="Whose idf to show.")] = "bm25",
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Show an index's size and schema, or a word's postings, df and idf, shard by shard."""
    check_scorer(scorer)
    with connect(server) as client:
        if word is None:
            _show_index(name, client.index(name).stats(), as_json)
        else:
            _show_term(client.index(name).term(word, limit=limit), scorer, as_json)


def _show_index(name: str, stats: IndexStats, as_json: bool) -> None:
    from ostraca_cli.syntax import spell_field

    if as_json:
        fields = {
            each: {"type": type(field).__name__.lower(), **asdict(field)}
            for each, field in stats.fields.items()
        }
        print_json({"name": name, **asdict(stats), "fields": fields})
        return
    sizes = (stats.documents, "document"), (stats.words, "word"), (stats.bytes, "byte")
    say(f"{name}: {', '.join(counted(*size) for size in sizes)}")
    analyzer = [stats.analyzer.language or "plain"]
    if stats.analyzer.stopwords:
        analyzer.append(counted(len(stats.analyzer.stopwords), "stop word"))
    if stats.analyzer.min_length > 1:
        analyzer.append(f"words of {stats.analyzer.min_length} letters or more")
    say(f"Analyzer: {', '.join(analyzer)}")
    declared = " ".join(spell_field(*each) for each in stats.fields.items())
    say(f"Fields: {declared or 'none declared, so every string is text and every number a number'}")
    say("")
    header = ["shard", "server", "documents", "words", "bytes", "segments", "deleted"]
    print_table(header, map(astuple, stats.shards))


def _show_term(term: TermInfo, scorer: str, as_json: bool) -> None:
    from ostraca_core import scoring

    kind, _ = scoring.parse_scorer(scorer)
    idf = scoring.idf(kind, term.documents, term.df)
    header = ["shard", "documents", "df", "local_idf"]
    shards = [
        (shard, documents, df, scoring.idf(kind, documents, df))
        for shard, (documents, df) in enumerate(
            zip(term.shard_documents, term.shard_dfs, strict=True)
        )
    ]
    if as_json:
        print_json(
            {
                "term": term.term,
                "documents": term.documents,
                "df": term.df,
                "idf": idf,
                "shards": [dict(zip(header, row, strict=True)) for row in shards],
                "postings": [posting._asdict() for posting in term.postings],
            }
        )
        return
    say(f"{term.term!r}: df {term.df:,} of N {term.documents:,}, {scorer} idf {idf:.4f}")
    say("Every shard scores with that idf. Its local idf is what it would use alone.")
    say("")
    print_table(header, shards)
    if term.postings:
        say("")
        print_table(["shard", "tf", "id"], ((p.shard, p.tf, p.id) for p in term.postings))
    if hidden := term.df - len(term.postings):
        say(f"{counted(hidden, 'more posting')}; raise --limit to see more")
