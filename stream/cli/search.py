"""The commands that index videos by their text, and search that index."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from stream.cli.options import DETECTION, Quiet, shared
from stream.cli.terminal import one_line, run_archive, say
from textdet.errors import TextdetError

app = typer.Typer()

Index = Annotated[Path, Argument(metavar="INDEX", help="A file written by `textdet index`.")]


@app.command()
@shared(*DETECTION, "region", "start", "end", "max_gap", "scheduler")
def index(
    inputs: Annotated[list[str], Argument(metavar="VIDEO|FOLDER|TRACKS...")],
    output: Annotated[Path, Option("--output", "-o", help="The index to make or add to.")] = Path("textdet.db"),
    force: Annotated[
        bool, Option("--force", help="Read finished videos again, and replace an output that is not an index.")
    ] = False,
    **options: Any,
) -> None:
    """Read the text of videos into an index that can be searched."""
    from stream.search.build import update_index

    quiet = options.pop("quiet")
    listing, outcomes = update_index(inputs, output, force=force, **options)
    raise typer.Exit(not run_archive(listing, outcomes, "indexing", quiet=quiet))


@app.command()
def search(
    index: Index,
    query: Annotated[list[str], Argument(metavar="QUERY", help="A word or a phrase.")],
    as_json: Annotated[bool, Option("--json", help="A line of JSON for each hit.")] = False,
    limit: Annotated[int, Option(min=0, help="Print only so many; 0 prints all.")] = 100,
    quiet: Quiet = False,
) -> None:
    """Say when words are on screen. As with grep, the exit status is 1 if they never are, and 2 on an error."""
    from stream.exports.entries import printable
    from stream.exports.pieces import clock
    from stream.search.query import search_index

    try:
        hits = search_index(index, " ".join(query), limit=limit + 1 if limit else None)
    except TextdetError as error:
        say(f"textdet: {error}")
        raise typer.Exit(2) from None
    for hit in hits[: limit or None]:
        if as_json:
            entry = {"video": printable(hit.video), "start": hit.start, "end": hit.end, "text": hit.text}
            print(json.dumps(entry | {"box": hit.box, "errors": hit.errors}, ensure_ascii=False))
        else:
            print(one_line(f"{hit.video}  {clock(hit.start)}  {hit.text}"))
    if 0 < limit < len(hits) and not quiet:
        say(f"there are more than these {limit:,}; --limit 0 prints all")
    raise typer.Exit(not hits)


@app.command()
def browse(
    index: Index,
    host: Annotated[str, Option(help="Any but a loopback address brings HTTPS and a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8081,
    cert: Annotated[Path | None, Option(metavar="PEM", help="Your certificate, in place of a generated one.")] = None,
    key: Annotated[Path | None, Option(metavar="PEM", help="Its private key, if not in the same file.")] = None,
) -> None:
    """Search an index in a browser, and play the hits. It prints the link to open; Ctrl-C stops it."""
    from stream.search.server import browse_index

    browse_index(index, host=host, port=port, cert=cert, key=key)
