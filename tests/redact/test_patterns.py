from random import Random

import numpy as np
import pytest

from stream.redact.paint import Painter
from stream.redact.patterns import Patterns, Reading
from textdet import TextdetError
from textdet.geometry import quads_of_boxes


def covered(text, score=0.99, **patterns):
    words = text.split()
    line = Reading(tuple(words), (score,) * len(words), (True,) * len(words))
    return " ".join(np.array(words)[Patterns(**patterns).matches(line)])


@pytest.mark.parametrize(
    ("kind", "secret"),
    [
        ("email", "ann.lee@example.org"),
        ("email", "ann. lee@example. org"),
        ("phone", "+44 20 7946 0123"),
        ("card", "4111 1111 1111 1111"),
        ("url", "https://example.org/a?b=1"),
        ("ip", "192.0.2.15"),
        ("ip", "2001:db8::1"),
        ("number", "A-42"),
    ],
)
def test_a_kind_covers_its_words_and_no_others(kind, secret):
    assert covered(f"please use {secret} from now", kinds=kind) == secret


@pytest.mark.parametrize("seed", range(30))
def test_a_secret_is_covered_wherever_the_reader_puts_spaces(seed):
    rng, secret = Random(seed), "sk-4fT9x2Lq7"
    first, second = sorted(rng.sample(range(1, len(secret)), 2))
    pieces = f"{secret[:first]} {secret[first:second]} {secret[second:]}"
    assert covered(f"the key {pieces} expired", match=secret) == pieces


def test_only_a_doubtful_reading_may_be_a_letter_off():
    assert covered("ask Harrlet today", 0.6, match="Harriet") == "Harrlet"
    assert covered("ask Harrlet today", 0.99, match="Harriet") == ""


@pytest.mark.parametrize("patterns", [{"match": "("}, {"kinds": "face"}, {"keep": ""}])
def test_bad_patterns_are_refused(patterns):
    with pytest.raises(TextdetError):
        Patterns(**patterns)


@pytest.mark.parametrize("style", ["fill", "blur"])
@pytest.mark.parametrize("seed", range(5))
def test_the_result_depends_on_the_letters_only_by_their_mean(style, seed):
    rng = np.random.default_rng(seed)
    first = rng.integers(0, 256, (60, 120), np.uint8)
    second = first.copy()
    second[20:40, 30:90] = rng.permutation(first[20:40, 30:90].ravel()).reshape(20, 60)
    for plane in first, second:
        Painter(style).paint([plane], quads_of_boxes(np.array([[30.0, 20, 90, 40]])))
    assert np.array_equal(first, second)
