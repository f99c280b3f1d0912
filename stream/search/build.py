"""Making an index, or bringing it up to date."""

import warnings
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from stream.archive.jobs import Job, Outcome, run_jobs
from stream.archive.listing import Listing
from stream.archive.stamps import Stamps
from stream.files import check_outputs
from stream.options import Options, PathName, VideoKeywords
from stream.results import Summary
from stream.search.database import USUAL_NAME, Database, NotAnIndex, open_index
from stream.search.inputs import Input, list_inputs
from stream.search.storing import Origin, forget, relocate, store, stored_origins
from stream.video.addresses import is_file, shown_name
from textdet.errors import TextdetError

if TYPE_CHECKING:
    from stream.search.reading import Reading


def _read(given: Input, options: Options) -> "Reading":
    from stream.search.reading import read_track_file, read_video  # slow to load, and only workers need them

    if given.is_track_file:
        return read_track_file(given.source, given.video if given.has_video else None, options)
    return read_video(given.video, options)


def _make_way(index: Path, *, force: bool) -> None:
    """An index is added to. Any other file under its name is replaced only with `force`."""
    try:
        with open_index(index, create=True):
            pass
    except NotAnIndex as error:
        if not force:
            raise TextdetError(f"{error}; use --force to replace it") from None
        index.unlink()


def _forget_deleted(database: Database, folders: Sequence[Path]) -> None:
    """Only in the folders that were just searched: elsewhere, a file that is missing may be on a disk that is away."""
    for number, (video, source, _) in stored_origins(database).items():
        if not (video.exists() or source.exists()) and any(map(source.resolve().is_relative_to, folders)):
            forget(database, number)
            warnings.warn(f"{source}: is gone, and was taken out of the index", stacklevel=1)


def _update(
    database: Database, inputs: dict[Path, Input], options: Options, scheduler: str | None, *, force: bool
) -> Generator[Outcome[Summary], None, None]:
    stamps, origins, held = Stamps(options), dict[Path, Origin](), dict[str, dict[int, Origin]]()
    for number, origin in stored_origins(database).items():
        held.setdefault(origin.stamp, {})[number] = origin

    def is_held(origin: Origin) -> bool:
        """If so under a name that is gone, the file was renamed."""
        same = held.get(origin.stamp, {})
        for number, old in sorted(same.items(), key=lambda item: not item[1].source.exists()):
            if not old.source.exists() or old.source.samefile(origin.source):
                if (old.video.resolve(), old.source.resolve()) != (origin.video.resolve(), origin.source.resolve()):
                    relocate(database, number, origin)
                del same[number]
                return True
        return False

    def plan(source: Path) -> "Job[Reading] | None":
        given = inputs[source]
        origin = origins[source] = Origin(given.video, source, stamps.of(source) + "-alone" * (not given.has_video))
        if is_held(origin) and not force:
            return None
        return partial(_read, replace(given, source=source.absolute(), video=given.video.absolute()))

    with closing(run_jobs(inputs, plan, options, scheduler)) as outcomes:
        for outcome in outcomes:
            summary = None
            if reading := outcome.summary:
                store(database, origins[outcome.video], reading.contents)
                summary = Summary(**{field.name: getattr(reading, field.name) for field in fields(Summary)})
            yield Outcome(outcome.video, summary, outcome.error)


def update_index(
    inputs: Sequence[PathName],
    index: PathName,
    *,
    scheduler: str | None = None,
    force: bool = False,
    **options: Unpack[VideoKeywords],
) -> tuple[Listing, Generator[Outcome[Summary], None, None]]:
    """The files that `inputs` hold, and their outcomes as each is stored. Only this process writes to the index."""
    settings, paths, path = replace(Options.from_keywords(options), read=True), list(map(Path, inputs)), Path(index)
    if live := [name for name in inputs if not is_file(name)]:
        raise TextdetError(
            f"{shown_name(live[0])}: is not a file; save its tracks with `textdet track`, and index those"
        )
    listing, chosen = list_inputs(paths, path)
    check_outputs([path], [file for given in chosen.values() for file in (given.source, given.video) if file.exists()])

    def outcomes() -> Generator[Outcome[Summary], None, None]:
        _make_way(path, force=force)
        with open_index(path, create=True) as database:
            yield from _update(database, chosen, settings, scheduler, force=force)
            _forget_deleted(database, [folder.resolve() for folder in paths if folder.is_dir()])

    return listing, outcomes()


def index_videos(
    inputs: PathName | Sequence[PathName],
    index: PathName = USUAL_NAME,
    *,
    scheduler: str | None = None,
    force: bool = False,
    **options: Unpack[VideoKeywords],
) -> list[Outcome[Summary]]:
    """Add videos, track files and folders of them to an index, passing over those that it holds already.

    A file that fails stops no other: its outcome has an `error`. The work is done in other processes, so a script must
    make this call under `if __name__ == "__main__":`.
    """
    names = inputs if isinstance(inputs, Sequence) and not isinstance(inputs, str) else [inputs]
    return list(update_index(names, index, scheduler=scheduler, force=force, **options)[1])
