from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from clips import texture, words_of, write_text
from scipy import ndimage

from textdet import Words
from textdet.geometry import ious, quads_of_boxes, transform
from textdet.reading.words import ReadWords
from tracking import Hindsight, Picture, Tracker
from tracking.appearance import IN_PLACE, compare, templates_of
from tracking.carry import carry_forward
from tracking.summaries import OpenTracks
from tracking.tracks import HIDDEN

SIZE = 480, 270


def scene(text="Harbour Road", seed=0):
    image = texture(*SIZE, seed)
    return image, write_text(image, text, 130, 110) if text else np.empty((0, 4, 2))


def filmed(matrix, text="Harbour Road"):
    image, quads = scene(text)
    centred = matrix + np.column_stack([np.zeros((2, 2)), (matrix[:, :2].sum(axis=1) - 1) / 2])
    return cv2.warpAffine(image, centred, SIZE, borderMode=cv2.BORDER_REFLECT), transform(quads, matrix)


def shifted(x, y, text="Harbour Road"):
    return filmed(np.array([[1.0, 0, x], [0, 1, y]]), text)


def run_live(frames, every=15):
    tracker = Tracker()
    return [
        tracker.update(grey, n / 30, None if n % every else words_of(quads)) for n, (grey, quads) in enumerate(frames)
    ]


def run_with_hindsight(frames, detect=lambda n, quads: None if n % 15 else words_of(quads), rate=30):
    """Each frame's words, and each track's first and last frame."""
    tracker, settled = Hindsight(seconds=1.5, max_frames=100, min_score=0.5), []
    for n, (grey, quads) in enumerate(frames):
        settled += tracker.push(Picture(grey, n / rate), detect(n, quads))
    settled += tracker.flush()
    tracks, spans = OpenTracks(), []
    for n, (words, ended) in enumerate(settled):
        tracks.add(n, n / rate, (n + 1) / rate, words)
        spans += [(track.first_frame, track.last_frame) for track in tracks.close(ended)]
    assert not tracks.summaries
    return [words for words, _ in settled], sorted(spans)


MOTIONS = {
    "pan": lambda n: np.array([[1.0, 0, 4 * n - 80], [0, 1, n]]),
    "shake": lambda n: np.array([[1.0, 0, 14 * np.sin(n * 0.9)], [0, 1, 9 * np.cos(n * 1.3)]]),
    "zoom": lambda n: cv2.getRotationMatrix2D((240, 135), 0, 1.015**n),
    "roll": lambda n: cv2.getRotationMatrix2D((240, 135), n, 1),
}


@pytest.mark.parametrize("motion", MOTIONS)
def test_boxes_follow_the_camera_from_one_keyframe(motion):
    frames = [filmed(MOTIONS[motion](n)) for n in range(40)]
    results = run_live(frames, every=100)
    for words, (_, quads) in zip(results, frames, strict=True):
        assert sorted(words.tracks) == [1, 2]
        assert ious(quads, words.quads).max(axis=1).min() > 0.85
    assert [results[0].origins[0], results[1].origins[0]] == ["detected", "tracked"]


def test_repeated_words_on_a_ticker_keep_their_ids():
    frames = []
    for n in range(40):
        image = texture(*SIZE)
        image[200:250] = 20
        frames.append((image, write_text(image, "news news news", 240 - 5 * n, 205)))
    results = run_live(frames)
    assert all(words.tracks.tolist() == results[0].tracks.tolist() for words in results)
    assert np.abs(results[-1].quads - frames[-1][1]).max() < 1.5


def test_a_caption_stays_still_over_a_moving_picture_and_a_noisy_detector():
    rng, frames = np.random.default_rng(0), []
    for n in range(90):
        image = np.roll(texture(*SIZE), 3 * n, axis=1)
        quads = write_text(image, "Harbour Road", 130, 110)
        frames.append((image, quads + rng.normal(0, 1, (2, 1, 2))))
    results, spans = run_with_hindsight(frames)
    assert spans == [(0, 89)] * 2
    assert np.abs(np.diff([words.quads for words in results], axis=0)).max() < 0.3


def test_a_word_keeps_its_id_behind_something_and_has_no_box_there():
    frames = [shifted(n, 0) for n in range(60)]
    for grey, _ in frames[18:42]:
        grey[:, 100:420] = texture(320, SIZE[1], seed=5)
    frames = [(grey, quads[:0] if 18 <= n < 42 else quads) for n, (grey, quads) in enumerate(frames)]
    assert [sorted(words.tracks) for words in run_live(frames)] == [[1, 2]] * 18 + [[]] * 24 + [[1, 2]] * 18


def test_first_and_last_frames_are_exact_between_keyframes():
    frames = [scene("")] * 8 + [scene("Harbour Road")] * 13 + [scene("Another sign")] * 16 + [scene("", seed=1)] * 9
    assert run_with_hindsight(frames)[1] == [(8, 20)] * 2 + [(21, 36)] * 2


@pytest.mark.parametrize("second", ["12:45:08", "12:45:01", "12:48:07", "12:46:07"])
def test_one_digit_of_a_clock_makes_a_new_track(second):
    assert run_with_hindsight([scene("12:45:07")] * 22 + [scene(second)] * 20)[1] == [(0, 21), (22, 41)]


def test_every_tick_of_a_clock_is_a_track():
    frames = [scene(f"12:45:0{(n + 10) // 30}") for n in range(110)]
    assert run_with_hindsight(frames)[1] == [(0, 19), (20, 49), (50, 79), (80, 109)]


def test_a_clock_does_not_creep_with_the_scene_behind_it():
    frames = []
    for n in range(80):
        creep = np.array([[1, 0, 0.4 * n], [0, 1, 0]])
        grey = cv2.warpAffine(texture(*SIZE), creep, SIZE, borderMode=cv2.BORDER_REFLECT)
        grey[100:150, 120:270] = 20
        frames.append((grey, write_text(grey, f"12:45:0{(n + 10) // 30}", 130, 110)))
    assert run_with_hindsight(frames)[1] == [(0, 19), (20, 49), (50, 79)]


def test_a_running_counter_stays_one_track():
    results, spans = run_with_hindsight([scene(f"12:45:07.{n:02}") for n in range(50)])
    assert spans == [(0, 49)]
    assert sum(map(len, results)) >= 48


def test_a_still_word_keeps_its_id_as_a_bar_sweeps_over_it():
    frames = [scene("Harbour") for _ in range(44)]
    for n, (grey, _) in enumerate(frames):
        grey[:, max(10 * n - 110, 0) : 10 * n] = 30
    words = words_of(frames[0][1])
    assert run_with_hindsight(frames, lambda n, _: words if n in (0, 43) else None)[1] == [(0, 43)]


def test_a_logo_outlasts_a_cut_and_a_flash():
    frames = [scene("NEWS24", seed=0)] * 20 + [scene("NEWS24", seed=1)] * 20
    frames[10] = frames[10][0] // 2 + 127, frames[10][1]
    results, spans = run_with_hindsight(frames)
    assert spans == [(0, 39)]
    assert all(len(words) == 1 for words in results)


@pytest.mark.parametrize(("count", "spans"), [(24, [(5, 28)]), (6, [])])
def test_a_middling_word_seen_once_is_kept_if_it_lasts(count, spans):
    frames = [scene("")] * 5 + [scene("Yes")] * count + [scene("")] * 60
    assert run_with_hindsight(frames, lambda n, quads: words_of(quads, 0.72) if n == 7 else None)[1] == spans


def test_faint_words_need_more_keyframes_than_one():
    frames = [scene()] * 50

    def detect(n, quads):
        return None if n % 15 else words_of(quads if n == 15 else quads[0], score=0.6)

    results, spans = run_with_hindsight(frames, detect)
    assert spans == [(0, 49)]
    assert np.allclose(results[20].quads, frames[0][1][:1])


def test_one_keyframe_cannot_merge_two_words():
    def detect(n, quads):
        merged = quads_of_boxes(np.concatenate([quads.min(axis=(0, 1)), quads.max(axis=(0, 1))]))
        return None if n % 15 else words_of(merged if n == 30 else quads)

    results, spans = run_with_hindsight([scene()] * 50, detect)
    assert spans == [(0, 49)] * 2
    assert len({line for words in results for line in words.lines}) == 1


def test_not_looking_is_not_the_same_as_finding_nothing():
    grey, quads = scene()

    def left_after(words, searched=None):
        tracker = Tracker()
        tracker.update(grey, 0, words_of(quads))
        return len([tracker.update(grey, n / 2, words, searched) for n in range(1, 8)][-1])

    assert left_after(None) == 2
    assert left_after(Words.empty()) == 0
    assert left_after(Words.empty(), searched=(0, 0, 265, 270)) == 1


def test_with_nothing_to_see_the_filter_coasts():
    blank, quad = np.zeros(SIZE[::-1], np.uint8), quads_of_boxes(np.array([20.0, 50, 120, 80]))
    words = run_live([(blank, quad + np.array([3 * n, 0])) for n in range(15)], every=5)[-1]
    assert (words.tracks.tolist(), words.origins.tolist()) == ([1], ["predicted"])
    assert np.abs(words.quads[0] - quad - [42, 0]).max() < 2


def test_time_may_not_run_backwards():
    tracker, (grey, _) = Tracker(), scene()
    tracker.update(grey, 1)
    with pytest.raises(ValueError, match="order of time"):
        tracker.update(grey, 0.5)


@pytest.mark.parametrize("seed", range(10))
def test_similarity_agrees_with_plain_arrays(seed):
    first, second = (texture(80, 40, seed + k, grain=4).astype(float) for k in (0, 100))
    second = np.round((first + second) / 2)
    quad = quads_of_boxes(np.array([10.0, 10, 58, 22]))  # one sample a pixel
    offset = np.random.default_rng(seed).uniform(-1, 1, 2)
    templates = templates_of(Picture(first.astype(np.uint8), 0), quad[None])
    match = compare(templates, Picture(second.astype(np.uint8), 0), quad[None] + offset, np.array([True]), IN_PLACE)

    known = np.array(np.gradient(first))[:, 10:22, 10:58]
    seen = np.array(np.gradient(ndimage.shift(second, -offset[::-1], order=1)))[:, 10:22, 10:58]
    edge = np.hypot(*known)
    weight = np.minimum(edge / (1.5 * edge.sum() / (14 * 50)), 1) * np.array([0.5, 1])[:, None, None]
    both, seen, known = ((weight * a * b).sum() for a, b in [(seen, known), (seen, seen), (known, known)])
    assert match.similarity[0] == pytest.approx(both / np.sqrt((seen + 0.01 * known) * known), abs=1e-3)


def test_the_layout_of_a_picture_in_memory_does_not_matter():
    frames = [shifted(3 * n, n) for n in range(5)]
    layouts = np.asfortranarray, lambda grey: grey[::-1].copy()[::-1], lambda grey: np.pad(grey, 7)[7:-7, 7:-7]
    expected = [words.quads for words in run_with_hindsight(frames)[0]]
    for layout in layouts:
        results = run_with_hindsight([(layout(grey), quads) for grey, quads in frames])[0]
        assert np.array_equal([words.quads for words in results], expected)


@pytest.mark.parametrize("size", [14, 20, 32])
def test_the_velocity_of_sharp_text_is_steady(size):
    image = np.full(SIZE[::-1], 40, np.uint8)
    quads = write_text(image, "Open daily until nine", 30, 110, size)
    results = run_live([(np.roll(image, 2 * n, axis=1), quads + np.array([2 * n, 0])) for n in range(30)], every=99)
    assert np.abs([words.velocities - (60, 0) for words in results[4:]]).max() < 8


@pytest.mark.parametrize("step", [9, 17, 44, 90])
def test_a_page_that_starts_to_scroll_keeps_its_ids(step):
    rng, page = np.random.default_rng(step), np.full((1100, 640), 240, np.uint8)
    rows = [" ".join("".join(rng.choice(list("aeinorstdlm"), rng.integers(3, 7))) for _ in range(6)) for _ in range(30)]
    quads = np.concatenate([write_text(page, row, 30, 10 + 34 * n, 20, "black") for n, row in enumerate(rows)])
    frames = []
    for top in [0] * 5 + [step, 2 * step] + [3 * step] * 3:
        shifted = quads - [0, top]
        frames.append((page[top : top + 480], shifted[shifted[:, 2, 1] < 480]))
    first, *_, last = run_live(frames, every=100)
    staying = first.quads[:, 0, 1] > 3 * step
    assert set(first.tracks[staying]) <= set(last.tracks)
    ends = dict(zip(last.tracks, last.quads, strict=True))
    assert np.abs([ends[track] for track in first.tracks[staying]] - first.quads[staying] + [0, 3 * step]).max() < 1


def test_the_same_word_in_the_next_caption_is_another_track():
    frames = [scene("Where is it")] * 20 + [scene("And Where was")] * 20
    assert run_with_hindsight(frames)[1] == [(0, 19)] * 3 + [(20, 39)] * 3


def test_a_detector_that_wavers_does_not_make_words_flicker():
    def detect(n, quads):
        merged = quads_of_boxes(np.concatenate([quads.min(axis=(0, 1)), quads.max(axis=(0, 1))]))
        return None if n % 15 else words_of(quads if n % 30 else merged)

    assert run_with_hindsight([scene()] * 140, detect)[1] == [(0, 139)] * 2


def test_a_detection_that_is_upside_down_does_not_fold_the_box():
    frames = [shifted(2 * n, 0) for n in range(31)]
    frames[15] = frames[15][0], np.roll(frames[15][1], 2, axis=1)
    assert np.abs(run_live(frames)[20].quads - frames[20][1]).max() < 1


def test_a_caption_held_for_a_minute_over_a_moving_picture_is_one_track_a_word():
    def frames():
        ground = texture(*SIZE)
        for n in range(900):
            image = np.roll(ground, 3 * n, axis=1)
            yield image, write_text(image, "Harbour Road", 130, 110)

    assert run_with_hindsight(frames(), rate=15)[1] == [(0, 899)] * 2


@pytest.mark.parametrize("to_black", [False, True])
def test_a_fade_does_not_multiply_tracks(to_black):
    (shown, quads), ground = scene(), scene("")[0] * (not to_black)
    shares = np.interp(np.arange(90), [5, 25, 60, 80], [0, 1, 1, 0])
    frames = [(cv2.addWeighted(shown, share, ground, 1 - share, 0), quads[: 2 * (share > 0.3)]) for share in shares]
    spans = run_with_hindsight(frames)[1]
    assert len(spans) == 2
    assert all(5 <= first <= 15 and 70 <= last <= 80 for first, last in spans)


def test_no_box_survives_a_cut():
    assert [len(words) for words in run_live([scene()] * 7 + [scene("", seed=1)] * 5)] == [2] * 7 + [0] * 5


@pytest.mark.parametrize(("score", "spans"), [(0.8, [(10, 24)]), (0.6, [])])
def test_a_brief_word_seen_on_one_keyframe_is_kept_unless_it_is_weak(score, spans):
    frames = [scene("")] * 10 + [scene("Yes")] * 15 + [scene("")] * 20
    assert run_with_hindsight(frames, lambda n, quads: None if n % 15 else words_of(quads, score))[1] == spans


@pytest.mark.parametrize(
    ("rows", "step"), [(["AB12 CDE"], (5, 1)), (["Camera Sound", "Camera Sound"], (0, -3))], ids=["plate", "credits"]
)
def test_text_that_moves_against_the_camera_is_followed_without_lag(rows, step):
    frames = []
    for n in range(40):
        image, (x, y) = np.roll(texture(*SIZE), -4 * n, axis=1), np.multiply(step, n) + np.array([40, 140])
        frames.append((image, np.concatenate([write_text(image, row, x, y + 45 * k) for k, row in enumerate(rows)])))
    for words, (_, quads) in zip(run_live(frames), frames, strict=True):
        assert sorted(words.tracks) == list(range(1, len(quads) + 1))
        assert np.abs(words.quads - quads[words.tracks - 1]).max() < 1.5


def test_fast_words_over_a_still_scene_keep_one_id_each(shared, detector):
    tracker, seen = Tracker(), set()
    with av.open(shared / "cases/screens/fast_words.mp4") as video:
        for n, frame in enumerate(video.decode(video=0)):
            found = None if n % 15 else detector.detect(frame.to_ndarray(format="rgb24"))
            seen.add(frozenset(tracker.update(frame.to_ndarray(format="gray"), frame.time, found).tracks.tolist()))
    assert seen == {frozenset([1, 2])}


def test_bullets_scroll_with_their_lines():
    page, rows = (
        np.full((400, 480), 30, np.uint8),
        ["apples", "window", "market", "harbour", "yellow", "bridge", "season", "puzzle"],
    )
    quads = np.concatenate([write_text(page, f"# {text}", 60, 90 + 30 * n, size=20) for n, text in enumerate(rows)])
    tracker = Tracker()
    tracker.update(page, 0, Words(quads, np.ones(len(quads)), np.arange(len(quads)) // 2))
    for n, shift in enumerate([0, 0, 0, 0, 30, 30, 60, 60], start=1):
        words = tracker.update(np.roll(page, -shift, axis=0), n / 30)
    assert np.abs(words.quads[words.tracks.argsort()] - (quads - [0, 60])).max() < 1


def test_two_tracks_on_one_word_become_one():
    (grey, quads), tracker = scene("Harbour"), Tracker()
    assert len(tracker.update(grey, 0, words_of([quads, quads + 1]))) == 2
    assert tracker.update(grey, 0.5, Words.empty()).tracks.tolist() == [1]


def test_a_refused_detection_asks_for_a_few_more_looks():
    (grey, quads), tracker, asked = scene(), Tracker(), []
    merged = words_of(quads_of_boxes(np.append(quads.min(axis=(0, 1)), quads.max(axis=(0, 1)))))
    for n in range(120):
        is_asked = len(tracker.doubts(n / 30)) > 0
        asked += [n] * is_asked
        words = tracker.update(grey, n / 30, words_of(quads) if n < 3 else merged if n == 3 or is_asked else None)
    assert asked == [20, 37]
    assert len(words) == 1


def test_a_word_that_is_typed_is_followed_back_to_its_first_stroke():
    frames = [scene("")] * 5 + [scene("Illinois"[:count]) for count in range(1, 9)] + [scene("Illinois")] * 10
    assert run_with_hindsight(frames)[1] == [(5, 22)]


@pytest.mark.parametrize(("added", "lines"), [("Meet me there", 2), ("Meet", 1)])
def test_many_words_that_come_at_once_beside_an_old_one_are_another_line(added, lines):
    frames = [scene("TV7")] * 30 + [scene(f"TV7 {added}")] * 40
    results, _ = run_with_hindsight(frames)
    assert len({line for words in results for line in words.lines}) == lines


def test_a_word_that_read_well_outlasts_detections_of_a_part_of_it():
    (grey, quads), tracker = scene("Harbourside"), Tracker()
    whole = replace(ReadWords.unread(words_of(quads)), texts=np.array(["Harbourside"], object), text_scores=np.ones(1))
    part = quads.copy()
    part[:, 1:3, 0] = part[0, 0, 0] + 40
    for n, words in enumerate([whole, words_of(part), words_of(part)]):
        shown = tracker.update(grey, n / 2, words)
    assert np.allclose(shown.quads, quads)


def test_a_word_that_was_found_cut_off_and_carried_into_view_takes_its_whole_box_at_once():
    image = texture(900, SIZE[1])
    quads = write_text(image, "Harbourside", 350, 110)
    pictures = [Picture(image[:, 12 * n : 12 * n + SIZE[0]].copy(), n / 30) for n in range(12)]
    part, tracker = ReadWords.unread(words_of(quads.clip(0, SIZE))), Tracker()
    tracker.step(pictures[2], carry_forward(part, pictures[:3]), None)
    for picture in pictures[3:-1]:
        tracker.step(picture, None, None)
    tracker.step(pictures[-1], words_of(whole := quads - [132, 0]), None)
    assert ious(tracker.words().quads, whole).item() > 0.98


def test_lost_words_are_doubts_only_on_request():
    frames, tracker = [shifted(3 * n, 0) for n in range(5)] + [shifted(15, 0, "")], Tracker()
    for n, (grey, quads) in enumerate(frames):
        tracker.update(grey, n / 30, None if n else words_of(quads))
    assert not len(tracker.doubts(0.2))
    assert np.diag(ious(tracker.doubts(0.2, with_lost=True), frames[4][1])).min() > 0.7


@pytest.mark.parametrize(("text", "track"), [("Harbour", 1), ("Harbors", 2)])
def test_a_lost_still_word_is_not_taken_for_one_that_surely_reads_otherwise(text, track):
    def read_as(text, quads):
        return replace(ReadWords.unread(words_of(quads)), texts=np.array([text], object), text_scores=np.ones(1))

    tracker, (grey, quads), (later, moved) = Tracker(), scene("Harbour"), shifted(60, 45, "Harbour")
    tracker.update(grey, 0, read_as("Harbour", quads))
    tracker.tracks.states[:] = HIDDEN
    assert tracker.update(later, 1 / 30, read_as(text, moved)).tracks.tolist() == [track]
