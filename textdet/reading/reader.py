"""Words and their text: our reader on whole lines, and PP-OCRv6 on what that cannot read or doubts."""

import re
import unicodedata
import warnings
from dataclasses import replace
from itertools import zip_longest

import numpy as np
from scipy.special import expit, logit

from textdet.geometry import areas, intersections
from textdet.methods.lines import Lines, lines_of
from textdet.planes import Planes, Pyramid
from textdet.reading.alphabet import FOREIGN, HAN, is_right_to_left, reordered
from textdet.reading.layout import Layout
from textdet.reading.letters import Letters
from textdet.reading.line_reader import LineReader
from textdet.reading.pp_ocr import PpOcr
from textdet.reading.rows import Rows, han_count, overhangs, read_rows
from textdet.reading.words import LEGIBLE, Piece, ReadWords, divided, with_spaces_at_gaps
from textdet.words import Words

DOUBTFUL = 0.9  # a word that scores less is read again by itself
WORD_MARGIN = 0.2  # heights at each end of such a word
LOST_CONTEXT = 1.0  # the log odds that such a reading loses by not seeing the rest of its line
SURE_LETTER, LIKELY_LETTER = 0.85, 0.65
# Heights before the place of a line's first letter, and after that of its last: our reader marks a Chinese character
# near its start. With more room, PP-OCRv6 makes characters up from the ground beside a subtitle's box.
HAN_MARGINS = 0.35, 0.85
# What PP-OCRv6 cannot read: the marks of Vietnamese, and the scripts from Greek to Hangul.
_OURS_ALONE = re.compile("[\u0111\u0309\u031b\u0323\u0370-\u11ff]")
_MESSAGES = {
    HAN: 'Chinese or Japanese text was left unread; to read it, run this in the source folder: pip install ".[read]"',
    FOREIGN: "text in a script that textdet does not know was left unread",
}


def _evidence(letters: Letters) -> float:
    """About how many letters are beyond doubt."""
    return float((letters.chances[letters.symbols != " "] ** 4).sum())


def _is_ours_alone(letters: Letters) -> bool:
    sure = "".join(letters.symbols[letters.chances > SURE_LETTER])
    return len(_OURS_ALONE.findall(unicodedata.normalize("NFD", sure))) >= (1 if letters.mean_chance > LEGIBLE else 3)


def _without_guesses(letters: Letters) -> Letters:
    """A line that is mostly in a script that we do not know is all in it: its few familiar shapes are chance."""
    is_foreign, is_letter = letters.symbols == FOREIGN, letters.symbols != " "
    if 3 * letters.chances[is_foreign].sum() > (is_letter & ~np.char.isdigit(letters.symbols)).sum():
        return replace(letters, symbols=np.where(is_letter, FOREIGN, " "))
    return letters


def _without_doubles(read: ReadWords) -> ReadWords:
    """Less the words in one line's margin that another line has too."""
    new = np.flatnonzero(read.sources < 0)
    shared = intersections(read.quads[new], read.quads) * (read.lines[new, None] != read.lines)
    shared[:, new] = np.tril(shared[:, new])
    return read[np.isin(np.arange(len(read)), new[shared.sum(axis=1) > 0.3 * areas(read.quads[new])], invert=True)]


class Reader:
    """One reader may serve several threads at once.

    A `thorough` one tries a doubtful line the other way up, and a doubtful word by itself, and says what it had to
    leave unread. The other kind takes one look, and a second only at a line that seems to stand on its head.
    """

    def __init__(self, lines: LineReader, pp_ocr: PpOcr | None = None, *, thorough: bool) -> None:
        self._lines, self._pp_ocr, self._thorough = lines, pp_ocr, thorough
        self.digest = lines.digest

    def find_words(self, planes: Planes, words: Words) -> ReadWords:
        """A detector's words, cut again at the reader's spaces, and with those that only their lines show."""
        read = self._read(planes, words, recut=True)
        if (read.sources < 0).any():
            read = _without_doubles(read)
        return replace(read, quads=read.quads.clip(0, planes.size))

    def read_words(self, planes: Planes, words: Words) -> ReadWords:
        """These very words, each with its share of its line's text."""
        read = self._read(planes, words, recut=False)
        return replace(read, lines=words.lines[read.sources])

    def _read(self, planes: Planes, words: Words, *, recut: bool) -> ReadWords:
        if not len(words):
            return ReadWords.unread(words)
        pyramid = Pyramid(planes)
        whole = read_rows(self._lines, pyramid, words)
        words, (layout, found) = whole.words, self._right_way_up(pyramid, whole)
        rows = []
        for n, members in enumerate(layout.members):
            line = layout.lines[n : n + 1]
            letters, by_pp_ocr = self._in_its_script(pyramid, line, found[n])
            if by_pp_ocr:
                letters = with_spaces_at_gaps(letters, layout.spans[members], line.heights[0])
            pieces = divided(letters, layout.spans[members], line.heights[0], recut=recut)
            right_to_left, ours_alone = is_right_to_left(letters.text), self._thorough and _is_ours_alone(letters)
            for piece, following in zip_longest(pieces, pieces[1:]):
                stands_apart = piece.spaced and (following is None or following.spaced)
                under = members[piece.boxes]
                quad = layout.quad(n, piece.span, under, words.quads)
                text, score = (self._pp_ocr if by_pp_ocr and self._pp_ocr else self._lines).judge(piece.letters)
                if self._thorough and score < DOUBTFUL and stands_apart and not (by_pp_ocr or ours_alone):
                    others = self._by_itself(pyramid, line, piece, quad, has_company=len(pieces) > 1)
                    text, score = max([(text, score), *others], key=lambda reading: reading[1])
                is_vouched_for = score > DOUBTFUL or not len(under)  # by its line
                chance = words.scores[under].max(initial=words.scores[members].mean() * is_vouched_for)
                source = under[0] if len(under) else -1
                rows.append(
                    (quad, chance, words.lines[members[0]], reordered(text, right_to_left), score, piece.spaced, source)
                )
        quads, scores, lines, texts, *rest = map(np.array, zip(*rows, strict=True))
        read = ReadWords(quads, scores, lines, texts.astype(object), *rest)
        for mark, message in _MESSAGES.items() if self._thorough else ():
            if any(mark in text and score > 0.5 for text, score in zip(read.texts, read.text_scores, strict=True)):
                warnings.warn(message, stacklevel=1)
        return read

    def _right_way_up(self, pyramid: Pyramid, rows: Rows) -> tuple[Layout, list[Letters]]:
        """With those rows turned that read far better on their heads."""
        layout, found, margins = rows.layout, list(rows.letters), rows.margins[:, ::-1]
        aspects, is_head_down = layout.lines.lengths / layout.lines.heights, np.cos(layout.lines.angles) < -0.7
        # A column of Chinese or Japanese runs down, but reads nearly as surely upwards.
        is_head_down |= (np.sin(layout.lines.angles) < -0.7) & [HAN in letters.text for letters in found]
        is_poor = [
            letters.mean_chance < LEGIBLE or len(letters) < aspect / 2
            for letters, aspect in zip(found, aspects, strict=True)
        ]
        doubtful = np.flatnonzero(is_head_down | (np.array(is_poor) & self._thorough))
        turned = np.zeros(len(found), bool)
        inverted = replace(layout.lines, angles=layout.lines.angles + np.pi)
        for n, letters in zip(
            doubtful, self._lines.hasty().read_strips(pyramid, inverted[doubtful], margins[doubtful]), strict=True
        ):
            reads_better = letters.mean_chance > LEGIBLE and _evidence(letters) > 1.5 + 1.5 * _evidence(found[n])
            if reads_better or (is_head_down[n] and _evidence(letters) > _evidence(found[n])):
                turned[n] = True
                found[n] = (
                    self._lines.read_strips(pyramid, inverted[n : n + 1], margins[n])[0] if self._thorough else letters
                )
        return layout.turned(turned), found

    def _in_its_script(self, pyramid: Pyramid, line: Lines, letters: Letters) -> tuple[Letters, bool]:
        """The line's letters, and whether they are PP-OCRv6's."""
        if self._pp_ocr is None or han_count(letters) < 0.5:
            return _without_guesses(letters), False
        margins = np.maximum(overhangs(line, [letters], LIKELY_LETTER)[0] + HAN_MARGINS, WORD_MARGIN)
        return self._pp_ocr.read(pyramid, line, margins), True

    def _by_itself(
        self, pyramid: Pyramid, line: Lines, piece: Piece, quad: np.ndarray, *, has_company: bool
    ) -> list[tuple[str, float]]:
        """Other readings of one word. On a sign, its own box may fit it better than its line does.

        Only the line shows how wide a space is, so these add none, and close only those of an illegible word.
        """
        word = lines_of(quad[None], np.ones(1))
        outside = (piece.letters.places[[0, -1]] - piece.span) * [-1, 1] if len(piece.letters) else np.zeros(2)
        margins = WORD_MARGIN + (outside / line.heights[0]).clip(0)
        text, score = self._lines.judge(self._lines.read_strips(pyramid, word, margins)[0])
        if self._pp_ocr and HAN in text:  # that is no reading, only a sign that the word is PP-OCRv6's
            score = 0
        readings = [(text, float(expit(logit(score) - LOST_CONTEXT * has_company)))]
        if self._pp_ocr and score < DOUBTFUL:
            readings.append(self._pp_ocr.judge_doubtful(self._pp_ocr.read(pyramid, word, margins)))
        spaces = piece.letters.text.count(" ")
        fewest = spaces if piece.letters.mean_chance > LEGIBLE else 0
        return [(text, score) for text, score in readings if fewest <= text.count(" ") <= spaces]
