import pytest

from stream.exports.captions import Row, find_cues


@pytest.mark.parametrize(("upper", "is_kept"), [("We met at ten.", True), ("あした", False)])
def test_a_low_row_above_another_is_left_out_only_if_it_is_kana(upper, is_kept):
    rows = [Row(170, 292, 470, 308, False, upper, 1, 2), Row(150, 311, 490, 336, False, "the lower row", 1, 2)]
    assert [cue.rows for cue in find_cues(rows, (640, 360), 10, take_all=False)] == [
        [upper] * is_kept + ["the lower row"]
    ]
