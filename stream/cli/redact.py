"""The command that covers text."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from stream.cli.archives import check_archive, is_archive
from stream.cli.options import shared
from stream.cli.terminal import progress_bar, run_archive, say, tell_damage
from stream.redact.kinds import KINDS
from stream.video.addresses import shown_name
from textdet.errors import TextdetError

if TYPE_CHECKING:
    from stream.archive.jobs import Outcome
    from stream.redact.settings import Redaction

app = typer.Typer()
LOOK = "Text can be missed, so look at the result before you publish it."


def _sum_up(name: object, summary: "Redaction") -> None:
    say(f"{name} -> {', '.join(map(str, summary.outputs))}: {' '.join(summary.notes())}")


def _redact_one(source: str, output: Path | None, options: dict[str, Any], *, quiet: bool) -> None:
    from stream.redact.archive import is_still
    from stream.redact.run import redact_image, redact_video

    name = shown_name(source)
    if is_still(Path(source)):
        del options["mute"]
        for option in "tracks", "start", "end", "max_gap":
            if options.pop(option):
                raise TextdetError(f"{name}: is an image, and --{option.replace('_', '-')} is for videos")
        summary = redact_image(source, output, **options)
    else:
        with progress_bar(f"{name}: starting (the first run compiles)", quiet=quiet) as update:
            summary = redact_video(
                source,
                output,
                progress=lambda s: update(f"{name}: {s.stage}", s.seconds, s.expected_seconds, ""),
                **options,
            )
    tell_damage(name, summary)
    if not quiet:
        _sum_up(name, summary)


def _redact_many(inputs: list[str], folder: Path | None, options: dict[str, Any], *, quiet: bool) -> bool:
    from stream.redact.archive import redact_archive
    from stream.redact.patterns import Patterns
    from stream.redact.settings import Settings

    for option in "review", "tracks":
        if path := options.pop(option):
            raise TextdetError(f"{path}: --{option} is for one input and one output file")
    check_archive(inputs, folder)
    patterns = Patterns(*map(options.pop, ("match", "kinds", "keep")))
    settings = Settings(patterns, options.pop("style"), options.pop("mute"))
    listing, outcomes = redact_archive(inputs, folder or ".", settings, **options)

    def told() -> Generator["Outcome[Redaction]", None, None]:
        with closing(outcomes):
            for outcome in outcomes:
                if outcome.summary and not quiet:
                    _sum_up(outcome.video, outcome.summary)
                yield outcome

    return run_archive(listing, told(), "redacting", quiet=quiet, noun="file")


@app.command()
@shared(
    "models", "language", "region", "start", "end", "min_score", "max_gap", "scheduler", "threads", "force", "quiet"
)
def redact(
    inputs: Annotated[list[str], Argument(metavar="VIDEO|IMAGE|FOLDER...")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file or a folder. By default, NAME.redacted.mp4 here.")
    ] = None,
    match: Annotated[list[str] | None, Option(metavar="REGEX", help="Cover only what matches. Repeatable.")] = None,
    kind: Annotated[list[str] | None, Option(metavar="|".join(KINDS), help="Cover only such text. Repeatable.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="REGEX", help="Spare what matches. Repeatable.")] = None,
    style: Annotated[str, Option(metavar="fill|blur", help="Neither leaves a trace of the letters.")] = "fill",
    mute: Annotated[bool, Option("--mute", help="Drop the sound.")] = False,
    review: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page of what was covered and what was left.")
    ] = None,
    tracks: Annotated[Path | None, Option(metavar="FILE", help="Take the words from this track file.")] = None,
    **options: Any,
) -> None:
    """Hide all the text in videos and images, or only what matches."""
    quiet, succeeded = options.pop("quiet"), True
    options |= {"match": match or (), "kinds": kind or (), "keep": keep or (), "style": style, "mute": mute}
    options |= {"review": review, "tracks": tracks}
    if is_archive(inputs, output, options):
        succeeded = _redact_many(inputs, output, options, quiet=quiet)
    else:
        _redact_one(inputs[0], output, options, quiet=quiet)
    if not quiet:
        say(LOOK)
    raise typer.Exit(not succeeded)
