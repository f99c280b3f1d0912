"""Reading as evidence: a faint word that reads well is text, and a row of tiles reads as nothing."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from textdet.geometry import areas, overlaps, quads_of_boxes
from textdet.methods.default.candidates import Candidates
from textdet.methods.lines import lines_of
from textdet.methods.nms import best_of_overlapping
from textdet.planes import Pyramid
from textdet.reading.alphabet import FOREIGN, HAN
from textdet.reading.letters import Letters
from textdet.reading.line_reader import LineReader
from textdet.words import Words

DOUBTFUL = 0.04, 0.9  # the scores between which a word is read. Reading the others too gains nothing
MARGIN = 0.25  # heights at each end
AS_SCORED = 1, 0, 0, 0, 0, 0  # the weights with which the `reading_features` change no score

# A character that stands alone gives the line network too little to go by, so its region goes straight to the reader.
LONE_ASPECT, LONE_HEIGHT, LONE_LOGIT = 1.2, 14, -0.5  # at most; at least, in px; the region network's, at least
LONE_ROOM, LONE_PAD = 0.6, 0.06  # heights: on either side with no other letter; round its box
LONE_CHANCE = 0.9  # that the reader must give it
MAX_LONE = 100  # on one picture


def doubtful(words: Words) -> np.ndarray:
    return (words.scores > DOUBTFUL[0]) & (words.scores < DOUBTFUL[1])


def _is_letter(symbol: str) -> bool:
    return symbol[0].isalnum() or symbol in (HAN, FOREIGN)


def _evidence(letters: Letters) -> list[float]:
    chances = letters.chances[[_is_letter(symbol) for symbol in letters.symbols.tolist()]]
    # The box may be two words', or part of one's. One Chinese character is a word.
    is_several, is_single = " " in letters.text, len(chances) == 1 and HAN not in letters.text
    odds = letters.log_odds if len(letters) else -8
    return [np.log1p((chances**2).sum()), odds / 4, is_several * letters.mean_chance, is_single * letters.mean_chance]


def reading_features(reader: LineReader, pyramid: Pyramid, words: Words) -> np.ndarray:
    """For each word: the logit of its score, a constant, and how well it reads."""
    readings = reader.read_strips(pyramid, lines_of(words.quads, words.scores), MARGIN)
    rows = [[logit(score), 1, *_evidence(letters)] for score, letters in zip(words.scores, readings, strict=True)]
    return np.reshape(rows, (-1, len(AS_SCORED)))


def rescored(reader: LineReader, weights: list[float], pyramid: Pyramid, words: Words) -> Words:
    scores, rows = words.scores.copy(), doubtful(words)
    scores[rows] = expit(reading_features(reader, pyramid, words[rows]) @ weights)
    return replace(words, scores=scores)


def _lone_boxes(found: Candidates, is_text: np.ndarray, words: Words) -> np.ndarray:
    """The regions that are shaped like a letter, and have neither a word nor another such region on or beside them."""
    width, height = found.regions.sizes.T
    rows = is_text & (found.guesses.logits > LONE_LOGIT) & (width < LONE_ASPECT * height) & (height >= LONE_HEIGHT)
    boxes = found.regions.boxes[rows].astype(float)
    boxes = boxes[best_of_overlapping(quads := quads_of_boxes(boxes), areas(quads))]
    room = quads_of_boxes(boxes + np.outer(boxes[:, 3] - boxes[:, 1], [-1, 0, 1, 0]) * LONE_ROOM)
    others = np.concatenate([quads_of_boxes(boxes), words.quads[words.scores > 0.5]])
    own, other, shared = overlaps(room, others)
    crowded = own[(own != other) & (shared > 0.1 * areas(room)[own])]
    return np.delete(boxes, crowded, axis=0)[:MAX_LONE]


def lone_characters(
    reader: LineReader, pyramid: Pyramid, found: Candidates, is_text: np.ndarray, words: Words
) -> Words:
    """Letters and digits that are not among the `words`. Too many ornaments pass for Chinese to take that too."""
    boxes = _lone_boxes(found, is_text, words)
    quads = quads_of_boxes(boxes + np.outer(boxes[:, 3] - boxes[:, 1], [-1, -1, 1, 1]) * LONE_PAD)
    readings = reader.read_strips(pyramid, lines_of(quads, np.ones(len(quads))), LONE_ROOM)
    judged = [reader.judge(letters) for letters in readings]
    scores = np.array([score * (len(text) == 1 and text.isascii() and text.isalnum()) for text, score in judged])
    return Words(quads, scores, words.lines.max(initial=0) + 1 + np.arange(len(quads)))[scores > LONE_CHANCE]
