"""A saved track file in another format, without detecting or tracking again."""

from contextlib import ExitStack, closing
from pathlib import Path

from stream.exports.loading import load_tracks
from stream.exports.output import SUBTITLES, TrackOutput, format_of
from stream.files import STANDARD_OUTPUT, check_outputs, named_errors
from stream.options import PathName
from textdet.errors import TextdetError
from textdet.runtime.atomic import atomic_path


def export_tracks(
    tracks: PathName,
    output: PathName | None = None,
    *,
    crops: PathName | None = None,
    read: bool = False,
    video: PathName | None = None,
    force: bool = False,
) -> None:
    """Write a track file as `output`, and each track's best crop into the folder `crops`.

    Crops, and words that have yet to be read, come from `video`: by default, the file that the tracks name.
    """
    if output is None and crops is None:
        raise TextdetError("give an output, or a folder for crops")
    saved, path = load_tracks(tracks), Path(output) if output else None
    kind = format_of(path) if path else ""
    check_outputs([path] if path else [], [Path(tracks)], force=force)
    try:
        unread = not saved.settings.get("read") and all(track["text"] is None for track in saved.tracks)
        read = unread and bool(saved.tracks) and (read or kind in SUBTITLES)
        if crops or read:
            from stream.exports.revisit import revisit  # video libraries are slow to load

            revisit(saved, Path(video or saved.video["source"]), Path(crops) if crops else None, read=read, force=force)
        if path:
            with named_errors(path), ExitStack() as stack:
                scratch = None if path == STANDARD_OUTPUT else stack.enter_context(atomic_path(path))
                file = stack.enter_context(closing(TrackOutput(scratch, kind, saved.head)))
                for entry in saved.entries():
                    file.write(entry)
                file.finish([], {"complete": saved.complete, "skipped": saved.skipped})
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise TextdetError(f"{tracks}: a frame or a track is not as textdet wrote it ({error})") from error
