import pytest

from stream.exports.caption_rows import Row
from stream.exports.captions import find_cues


@pytest.mark.parametrize(("upper", "is_kept"), [("We met at ten.", True), ("あした", False)])
def test_a_low_row_above_another_is_left_out_only_if_it_is_kana(upper, is_kept):
    rows = [Row(170, 292, 470, 308, False, upper, 1, 2), Row(150, 311, 490, 336, False, "the lower row", 1, 2)]
    assert [cue.rows for cue in find_cues(rows, (640, 360), 10, take_all=False)] == [
        [upper] * is_kept + ["the lower row"]
    ]


def test_a_sign_near_the_subtitles_stays_out_and_their_second_row_stays_in():
    cues = [
        Row(200, 300, 440, 320, False, text, n, n + 1) for n, text in enumerate(["Who is it?", "It's me.", "Come in."])
    ]
    second, sign = Row(220, 278, 420, 298, False, "Hello?", 0, 1), Row(280, 330, 360, 345, False, "EXIT", 1.4, 2.5)
    found = find_cues([*cues, second, sign], (640, 360), 10, take_all=False)
    assert [cue.rows for cue in found] == [["Hello?", "Who is it?"], ["It's me."], ["Come in."]]


@pytest.mark.parametrize(("left", "count"), [(200, 1), (280, 2)], ids=["typed", "centred"])
def test_a_row_that_the_next_one_goes_on_from_is_one_cue_with_it(left, count):
    rows = [
        Row(left, 300, left + 80, 320, False, "Not now", 1, 2),
        Row(200, 300, 440, 320, False, "Not now, dear.", 2, 3),
    ]
    cues = find_cues(rows, (640, 360), 10, take_all=True)
    assert (len(cues), cues[0].start, cues[-1].rows) == (count, 1, ["Not now, dear."])
