import math
from typing import get_type_hints

import pytest

from stream import follow_live, track_video
from stream.options import Options, VideoKeywords
from textdet import TextdetError


def test_every_option_is_a_keyword_of_the_same_type():
    assert get_type_hints(VideoKeywords) == get_type_hints(Options)


@pytest.mark.parametrize(("call", "name"), [(follow_live, "start"), (follow_live, "end"), (track_video, "crops")])
def test_a_call_refuses_what_it_would_ignore(call, name):
    with pytest.raises(TextdetError, match=f"does not take {name}"):
        next(call("clip.mp4", **{name: 1}))


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("name", ["start", "end", "min_score", "min_height", "max_gap", "threads", "region"])
def test_numbers_must_be_finite(name, value):
    with pytest.raises(TextdetError, match=f"{name} must be .*finite"):
        Options(**{name: (0, 0, value, 9) if name == "region" else value})
