"""The calls that hide text."""

from collections.abc import Callable
from pathlib import Path
from typing import Unpack

from stream.options import Options, PathName
from stream.redact import image as images
from stream.redact import video as videos
from stream.redact.patterns import Patterns
from stream.redact.settings import ImageKeywords, Redaction, RedactKeywords, Request, Settings, Style, Texts
from stream.video.addresses import is_file, shown_name, stem
from textdet.errors import TextdetError


def _path(name: PathName | None) -> Path | None:
    return None if name is None else Path(name)


def redact_video(
    video: PathName,
    output: PathName | None = None,
    *,
    match: Texts = (),
    kinds: Texts = (),
    keep: Texts = (),
    style: Style = "fill",
    mute: bool = False,
    review: PathName | None = None,
    tracks: PathName | None = None,
    force: bool = False,
    progress: Callable[[Redaction], None] | None = None,
    **options: Unpack[RedactKeywords],
) -> Redaction:
    """Write a copy of a video with its text covered: by default `NAME.redacted.mp4`, here.

    With regular expressions to `match`, or `kinds` such as "email", only those words are covered. What matches `keep`
    is spared. `review` names an HTML page to write, and `tracks` a track file to take in place of the first search.
    """
    if not is_file(video):
        raise TextdetError(f"{shown_name(video)}: {videos.NOT_A_FILE}")
    request = Request(Path(video), Path(output or stem(video) + videos.ENDING), _path(review), _path(tracks), force)
    settings = Settings(Patterns(match, kinds, keep), style, mute)
    return videos.redact(request, settings, Options.from_keywords(options, RedactKeywords), progress)


def redact_image(
    image: PathName,
    output: PathName | None = None,
    *,
    match: Texts = (),
    kinds: Texts = (),
    keep: Texts = (),
    style: Style = "fill",
    review: PathName | None = None,
    force: bool = False,
    **options: Unpack[ImageKeywords],
) -> Redaction:
    """As `redact_video`, for an image file. By default the copy is `NAME.redacted.png`, or .jpg for a JPEG."""
    path = Path(image)
    request = Request(path, Path(output or path.stem + images.ending_for(path)), _path(review), force=force)
    settings = Settings(Patterns(match, kinds, keep), style)
    return images.redact(request, settings, Options.from_keywords(options, ImageKeywords))
