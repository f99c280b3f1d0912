from collections import defaultdict
from itertools import groupby, product
from random import Random

import numpy as np
import pytest

from textdet import TextdetError
from textdet.reading.alphabet import SYMBOLS, is_right_to_left, reordered, spelt
from textdet.reading.beam import best_text
from textdet.reading.best_path import best_path
from textdet.reading.letters import Letters, decode
from textdet.reading.lexicon import Lexicon
from textdet.reading.line_reader import LEXICON
from textdet.reading.words import divided, line_text, with_spaces_at_gaps
from textdet.runtime.models import SHIPPED


def logits_of(steps):
    """Each step is a symbol, or a dict of symbols and their chances. A blank step lies between any two."""
    chances = np.full((2 * len(steps) + 1, 1 + len(SYMBOLS)), 1e-9)
    chances[::2, 0] = 1
    for row, step in zip(chances[1::2], steps, strict=True):
        for symbol, chance in ({step: 1} if isinstance(step, str) else step).items():
            row[1 + SYMBOLS.index(symbol) if symbol else 0] = chance
    return np.log(chances)


@pytest.mark.parametrize(
    "text",
    [
        "Größe ist nicht alles.",
        "Tôi không biết điều đó",
        "Я не знаю, где он.",
        "Πού είναι το σπίτι;",
        "أنا لا أعرف 25 شيئا",
        "אני גר ב-Paris כבר שנה",
        "मुझे नहीं पता",
        "ฉันไม่รู้",
        "나는 모르겠어요",
        r"C:\Users\name ♪ 5€",
    ],
)
def test_what_is_spelt_decodes_to_itself(text):
    words = decode(logits_of(spelt(text))).text.split()
    in_written_order = [reordered(word, is_right_to_left(text)) for word in words]
    assert line_text(in_written_order, [True] * len(words)) == text


def test_a_word_has_one_script_and_prefers_its_lines():
    either = [{"H": 0.6, "Н": 0.4}, {"e": 0.6, "е": 0.4}]
    assert decode(logits_of([*either, *" знаю"])).text == "Не знаю"
    assert decode(logits_of([*either, *" knows"])).text == "He knows"


def test_the_lexicon_settles_only_what_is_in_doubt():
    lexicon = Lexicon(SHIPPED / LEXICON)
    assert decode(logits_of([*"the wor", {"I": 0.6, "l": 0.4}, "d"]), lexicon).text == "the world"
    assert decode(logits_of("the worId"), lexicon).text == "the worId"
    with pytest.raises(TextdetError, match="language xx"):
        Lexicon(SHIPPED / LEXICON, "xx")


@pytest.mark.parametrize(
    ("before", "after", "closes"),
    [
        ("ann@mail.", "qzx.org", True),
        ("C:\\Users", "\\qzx\\a.txt", True),
        ("qzx.net/a?id=", "7", True),
        ("192.0.", "2.7", True),
        ("It ends.", "qzx", False),
        ("qzx =", "7", False),
    ],
)
def test_a_doubtful_space_does_not_break_an_address(before, after, closes):
    logits = logits_of([*before, {" ": 0.8, "": 0.2}, *after])
    assert decode(logits, Lexicon(SHIPPED / LEXICON)).text == before + " " * (not closes) + after


def test_every_word_of_a_long_line_is_settled():
    steps = [*"the wor", {"I": 0.6, "l": 0.4}, *"d is sma", {"I": 0.6, "l": 0.4}, *"l "] * 30
    assert decode(logits_of(steps), Lexicon(SHIPPED / LEXICON)).text == " ".join(["the world is small"] * 30)


def test_a_doubtful_word_without_a_box_needs_a_legible_line():
    def words(text):
        letters = decode(logits_of([{"-": 0.6, "": 0.4}, " ", *text]))
        spans = np.array([[letters.places[2] - 1, letters.places[-1] + 1]])
        return [piece.letters.text for piece in divided(letters, spans, 4, recut=True)]

    assert words("Tomorrow") == ["-", "Tomorrow"]
    assert words("EXIT") == ["EXIT"]


def test_a_letter_just_beside_its_narrow_box_is_one_word():
    letters = decode(logits_of("in a box"))
    spans = np.array([[0.5, 4.5], [7.7, 8.5], [10.5, 16.5]])
    assert [piece.letters.text for piece in divided(letters, spans, 4, recut=True)] == ["in", "a", "box"]


@pytest.mark.parametrize("seed", range(20))
def test_the_beam_agrees_with_summing_every_path(seed):
    chances, totals = np.zeros((5, 1 + len(SYMBOLS))), defaultdict(float)
    chances[:, :3] = np.random.default_rng(seed).dirichlet([0.7] * 3, 5)
    for path in product(range(3), repeat=5):
        totals[tuple(c for c, _ in groupby(path) if c)] += chances[range(5), path].prod()
    _, classes, sureness = best_text(chances, lambda _: 0)
    assert totals[tuple(classes)] == pytest.approx(max(totals.values()), rel=0.02)
    assert sureness.prod() == pytest.approx(totals[tuple(classes)], abs=0.02)


@pytest.mark.parametrize("seed", range(20))
def test_sure_letters_give_their_own_words_however_the_detector_cut_them(seed):
    rng = Random(seed)
    words = ["".join(rng.choices("abcdef", k=rng.randint(1, 7))) for _ in range(rng.randint(1, 6))]
    letters = decode(logits_of(" ".join(words)))
    cuts = np.sort([rng.uniform(0, letters.places[-1]) for _ in range(2 * rng.randint(1, 4))]).reshape(-1, 2)
    pieces = [piece for piece in divided(letters, cuts, 4, recut=True) if piece.letters.text]
    assert [piece.letters.text for piece in pieces] == words
    assert all(p.span[0] < p.letters.places[0] and p.letters.places[-1] < p.span[1] for p in pieces)
    assert len(divided(letters, cuts, 4, recut=False)) == len(cuts)


def test_two_known_words_may_be_one():
    steps = [*"the name", {"": 0.97, " ": 0.03}, *"space"]
    assert decode(logits_of(steps), Lexicon(SHIPPED / LEXICON)).text == "the namespace"


@pytest.mark.parametrize(
    ("text", "places", "expected"),
    [
        ("好的走吧", [5, 15, 30, 40], "好的 走吧"),
        ("好？走吧", [5, 15, 30, 40], "好？走吧"),
        ("好的走吧", [0, 15, 30, 45], "好的走吧"),
    ],
    ids=["clauses", "a wide mark", "widely set"],
)
def test_a_gap_between_boxes_of_chinese_may_be_a_space(text, places, expected):
    letters = Letters(np.array(list(text)), np.array(places, float), np.ones(4))
    assert with_spaces_at_gaps(letters, np.array([[0.0, 20], [25, 45]]), 10).text == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_best_path_agrees_with_plain_grouping(seed):
    chances = np.random.default_rng(seed).dirichlet([0.6, 0.2, 0.2, 0.2], 1 + seed)
    runs = [(c, list(steps)) for c, steps in groupby(range(len(chances)), lambda step: chances[step].argmax()) if c]
    symbols = {max(steps, key=lambda step: chances[step, c]): c for c, steps in runs}
    expected = dict.fromkeys(symbols, 1.0)
    for step, row in enumerate(chances) if symbols else ():
        before = max((peak for peak in symbols if peak <= step), default=min(symbols))
        after = min((peak for peak in symbols if peak >= step), default=max(symbols))
        if step in symbols:
            harmless = np.pad(chances[:, symbols[step]], 1, "edge")[step : step + 3].sum()
        else:
            harmless = row[list({0, symbols[before], symbols[after]})].sum()
        expected[min(after, before, key=lambda peak: abs(peak - step))] *= np.clip(harmless, 1e-6, 1)
    peaks, classes, sureness = best_path(chances)
    assert list(zip(peaks, classes, strict=True)) == list(symbols.items())
    assert sureness == pytest.approx(list(expected.values()))
