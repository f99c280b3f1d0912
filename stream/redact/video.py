"""One video, from its file to its covered copy."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from stream.claims import Output, Outputs
from stream.exports.fingerprint import fingerprint
from stream.exports.loading import TrackFile, load_tracks, named_faults
from stream.exports.revisit import revisit
from stream.files import check_outputs, check_suffix, named_errors
from stream.options import Options
from stream.redact.choice import choose
from stream.redact.covers import Covers, margins_for
from stream.redact.findings import in_video, sampled_frames
from stream.redact.passes import Passes
from stream.redact.patterns import Patterns
from stream.redact.review import Review
from stream.redact.settings import Redaction, Request, Settings
from stream.redact.survey import Survey
from stream.render.writer import FORMATS
from stream.video.source import Source
from textdet.errors import TextdetError

ENDING = ".redacted.mp4"
NOT_A_FILE = "is not a file; it must be read more than once, so record it first"


def _saved_tracks(path: Path, source: Source, video: Path, patterns: Patterns, options: Options) -> TrackFile:
    saved, own = load_tracks(path), fingerprint(source.files)
    with named_faults(path):
        size = saved.video["width"], saved.video["height"]
        if saved.video.get("fingerprint", own) != own or size != source.display.size:
            raise TextdetError(f"{path}: holds the tracks of another video than {video}")
        if patterns.needs_text and not saved.settings.get("read"):
            revisit(saved, video, None, replace(options, read=True))
    return saved


def _checked_covers(passes: Passes, survey: Survey, patterns: Patterns) -> tuple[Covers, set[int]]:
    """The covers, and the tracks that only the check found."""
    choice, margins = choose(survey, patterns), margins_for(patterns)
    missed = passes.check(covers := Covers(survey, choice, margins), patterns)
    if missed.words:
        choice.covered.update(dict.fromkeys(missed.words, ""))
        covers = Covers(survey.with_words_of(missed), choice, margins)
    return covers, set(missed.words)


def redact(
    request: Request, settings: Settings, options: Options, progress: Callable[[Redaction], None] | None = None
) -> Redaction:
    video, patterns = request.source, settings.patterns
    check_suffix(request.output, FORMATS)
    with closing(Source(video)) as source:
        if not source.is_file:
            raise TextdetError(f"{source.name}: {NOT_A_FILE}")
        check_outputs(request.outputs, [*source.files, *filter(None, [request.tracks])])
        saved = request.tracks and _saved_tracks(request.tracks, source, video, patterns, options)
    ends = [end for end in (options.end, source.duration) if end]
    summary = Redaction(request.outputs, [], expected_seconds=min(ends) - options.start if ends else None)
    passes = Passes(video, options, summary, progress)
    with Outputs([video], force=request.force, stamp=request.stamp) as outputs:
        scratches = [outputs.claim(Output(path)) for path in request.outputs]
        survey = passes.survey_saved(saved, request.tracks) if saved and request.tracks else passes.survey(patterns)
        covers, missed = _checked_covers(passes, survey, patterns)
        summary.tracks, summary.covered = len(covers.survey.words), len(covers.choice.covered)
        summary.found_by_check = len(missed)
        if review := Review(video) if request.review else None:
            review.expect(in_video(covers.survey, covers.choice, missed), sampled_frames(survey))
        with named_errors(request.output):
            passes.write(scratches[0], covers, settings, review)
        if review and request.review:
            with named_errors(request.review):
                review.save(scratches[1], summary.notes())
        outputs.publish()
    summary.complete = True
    return summary
