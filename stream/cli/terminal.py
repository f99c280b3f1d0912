"""What the commands show: progress and messages on standard error, tables on standard output."""

import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from stream.results import Interrupted, Summary

if TYPE_CHECKING:
    from stream.archive.jobs import Outcome
    from stream.archive.listing import Listing

T = TypeVar("T")
_JOINERS = "\u200c\u200d"  # unseen, but part of the spelling in Persian and Hindi
Update = Callable[[str, float, float | None, str], None]  # what is being done, how much of how much, and the speed


def one_line(message: object) -> str:
    """Neither a file's name nor a video's text can break it, or send codes to the terminal."""
    return "".join(c if c.isprintable() or c in _JOINERS else repr(c)[1:-1] for c in str(message))


def say(message: object) -> None:
    print(one_line(message), file=sys.stderr)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@contextmanager
def progress_bar(first: str, *, quiet: bool) -> Iterator[Update]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[speed]}"),
        TimeRemainingColumn(compact=True),
        "left",
    )
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=quiet or not console.is_terminal,
    ) as bar:
        task, shown = bar.add_task(first, total=None, speed=""), first

        def update(name: str, done: float, total: float | None, speed: str) -> None:
            nonlocal shown
            if name != shown:
                bar.reset(task, completed=int(done))
                shown = name
            bar.update(task, description=name, completed=done, total=total, speed=speed)

        yield update


def with_progress(items: Iterable[T], total: int, name: str, noun: str = "images", *, quiet: bool) -> Iterator[T]:
    """Pass on the items under a progress bar."""
    began = time.monotonic()
    with progress_bar(name, quiet=quiet) as update:
        for done, item in enumerate(items, start=1):
            update(name, done, total, f"{done / (time.monotonic() - began):.1f} {noun}/s")
            yield item


def tell_damage(name: object, summary: Summary) -> None:
    if summary.skipped:
        spans = ", ".join(f"{start:.2f}-{end:.2f} s" for start, end in summary.skipped[:5])
        say(f"textdet: {name}: damaged or missing video at {spans}{' and later' * (len(summary.skipped) > 5)}")


def tell_left_out(left_out: dict[str, list[Path]]) -> None:
    for reason, paths in left_out.items():
        more = f" and {len(paths) - 5:,} more" * (len(paths) > 5)
        say(f"left out ({reason}): {', '.join(map(str, sorted(paths)[:5]))}{more}")


def run_archive(
    listing: "Listing",
    outcomes: Generator["Outcome[Summary]", None, None],
    doing: str,
    *,
    quiet: bool,
    noun: str = "video",
) -> bool:
    """Follow an archive's outcomes under a progress bar, list the failures, and say whether there were none.

    The bar is named by what the command is `doing`, as "tracking". If this is interrupted, the workers are stopped.
    """
    total, errors, done, began = len(listing.videos), [], 0, time.monotonic()
    if not quiet:
        tell_left_out(listing.left_out)
    try:
        for outcome in with_progress(outcomes, total, doing, f"{noun}s", quiet=quiet):
            if outcome.error:
                errors.append(outcome.error)
            elif outcome.summary:
                done += 1
                tell_damage(outcome.video, outcome.summary)
        if not quiet:
            before = f"{total - done - len(errors):,} finished before"
            say(f"{plural(done, noun)} done in {time.monotonic() - began:.1f} s, {before}, {len(errors):,} failed")
    finally:
        outcomes.close()
        for error in errors:
            say(f"textdet: {error}")
    return not errors


def run_video(job: Callable[..., Summary], name: str, *, quiet: bool) -> None:
    """Call `job(progress=...)` under a progress bar, then sum it up."""
    began = time.monotonic()
    try:
        with progress_bar(f"{name}: starting (the first run compiles)", quiet=quiet) as update:
            summary = job(
                progress=lambda s: update(
                    name,
                    s.seconds,
                    s.expected_seconds,
                    f"{s.frames / (time.monotonic() - began):.0f} frames/s",
                )
            )
    except Interrupted as stop:
        kept = ", ".join(map(str, stop.summary.outputs))
        say(f"textdet: {name}: stopped after {plural(stop.summary.frames, 'frame')} -> {kept}")
        raise
    tell_damage(name, summary)
    if not quiet:
        took = time.monotonic() - began
        say(
            f"{name}: {plural(summary.tracks, 'track')} in {plural(summary.frames, 'frame')} "
            f"({plural(summary.keyframes, 'keyframe')}), {took:.1f} s, {summary.seconds / took:.1f}x real time"
            f" -> {', '.join(map(str, summary.outputs)) or 'standard output'}"
        )


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
