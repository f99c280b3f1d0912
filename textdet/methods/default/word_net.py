"""Each word's score, from all the evidence: the line network's, its regions' and that of the rest of its line."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from textdet import geometry
from textdet.methods.crf import MIN_LOGIT
from textdet.methods.default.candidates import Candidates
from textdet.methods.default.line_net import WordProposals
from textdet.runtime.network import Network
from textdet.words import Words

FEATURES = 19


def _region_features(words: Words, found: Candidates) -> list[np.ndarray]:
    """From the regions that put their line through each word: how sure they are, and how much of it they fill."""
    guesses, count = found.guesses, len(words)
    centres, lengths, heights = words.quads.mean(axis=1), geometry.lengths(words.quads), geometry.heights(words.quads)
    near = KDTree(guesses.centres).query_ball_point(centres, (lengths + heights) / 2)
    word, region = np.repeat(np.arange(count), [len(some) for some in near]), np.concatenate(near).astype(int)
    along, offset = geometry.axes(geometry.angles(words.quads))[0][word], guesses.centres[region] - centres[word]
    inside = np.abs(geometry.cross(along, offset)) < 0.4 * heights[word]
    inside &= np.abs((along * offset).sum(axis=1)) < lengths[word] / 2
    larger = np.log(guesses.heights[region] / heights[word])
    agrees, chance = inside & (np.abs(larger) < 0.45), expit(guesses.logits[region]) * inside
    share = np.linalg.norm(found.regions.sizes[region] * along, axis=1) / lengths[word]
    surest = np.full(count, MIN_LOGIT)
    np.maximum.at(surest, word[agrees], guesses.logits[region][agrees])

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(word, values, count)

    return [
        surest / 4,
        np.sqrt(total(chance * share * agrees)),
        np.log1p(total(chance * agrees)),
        total(chance * share * larger) / (total(chance * share) + 0.1),
    ]


def word_features(words: WordProposals, found: Candidates) -> np.ndarray:
    """(n, FEATURES) float32, each of about unit size. There must be at least one word."""
    heights = geometry.heights(words.quads)
    aspect = geometry.lengths(words.quads) / heights
    regions = _region_features(words, found)
    line = np.unique(words.lines, return_inverse=True)[1]
    line_length = np.bincount(line, aspect)[line]
    of_line = [
        np.bincount(line, feature * aspect)[line] / line_length for feature in (words.features[:, 0], *regions[:2])
    ]
    shape = [np.log(aspect), np.log(line_length), np.log(np.minimum(heights, 64) / 24)]
    return np.column_stack([words.features, *regions, *of_line, *shape]).astype(np.float32)


def score_words(net: Network, calibration: list[float], words: WordProposals, found: Candidates) -> Words:
    if not len(words):
        return Words.empty()
    logits = net(word_features(words, found), batch=4096)[:, 0].astype(float)
    return Words(words.quads, expit(calibration[0] * logits + calibration[1]), words.lines)
