"""The likeliest text of a line, given a bonus for known words (CTC beam search).

The network is sure of most steps. Each stretch between two of those has a few readings of its own, and a second beam
picks one reading for every stretch. It does so word by word, so that time grows only as the line's length.
"""

import heapq
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from textdet.reading.alphabet import SYMBOLS
from textdet.reading.lexicon import Bonus

BLANK, SPACE = 0, 1 + SYMBOLS.index(" ")
SURE_STEP, LEAST_CHANCE = 0.998, 5e-4
STRETCH_BEAM, LINE_BEAM = 24, 6
CONTEXT = 40  # symbols, at most, of the words on either side that are judged with one

Spelling = tuple[int, ...]  # classes


@dataclass(frozen=True)
class _Reading:
    classes: Spelling
    steps: tuple[int, ...]  # where each began
    chance: float
    symbols: str


def _readings(steps: range, options: list[list[tuple[int, float]]], before: int) -> list[_Reading]:
    """The likeliest of a stretch, best first. `options` has each step's classes and their chances."""
    beam: dict[tuple[Spelling, int], float] = {((), before): 1}  # by what is spelt, and the last step's class
    places: dict[Spelling, tuple[int, ...]] = {(): ()}
    for step in steps:
        grown: dict[tuple[Spelling, int], float] = {}
        for (spelt, last), chance in beam.items():
            for option, share in options[step]:
                longer = spelt if option in (BLANK, last) else (*spelt, option)
                places.setdefault(longer, (*places[spelt], step))
                grown[longer, option] = grown.get((longer, option), 0) + chance * share
        kept = heapq.nlargest(STRETCH_BEAM, grown, key=grown.__getitem__)
        beam = {key: grown[key] for key in kept if grown[key] > LEAST_CHANCE * grown[kept[0]]}
    totals: dict[Spelling, float] = {}
    for (spelt, _), chance in beam.items():
        totals[spelt] = totals.get(spelt, 0) + chance
    best_first = sorted(totals, key=totals.__getitem__, reverse=True)
    return [_Reading(s, places[s], totals[s] + 1e-30, "".join(SYMBOLS[c - 1] for c in s)) for s in best_first]


def _stretches(chances: np.ndarray) -> list[list[_Reading]]:
    """Each ends on a sure step, or at the line's end."""
    best, surest = chances.argmax(axis=1), chances.max(axis=1)
    options = [[pair] for pair in zip(best.tolist(), surest.tolist(), strict=True)]
    for step in np.flatnonzero(surest < SURE_STEP).tolist():
        likely = np.flatnonzero(chances[step] > LEAST_CHANCE * surest[step])
        options[step] = list(zip(likely.tolist(), chances[step, likely].tolist(), strict=True)) or options[step]
    # Sure steps go with the doubtful stretch before them.
    starts = [0, *(np.flatnonzero((surest[:-1] >= SURE_STEP) & (surest[1:] < SURE_STEP)) + 1).tolist()]
    bounds = zip(starts, [*starts[1:], len(chances)], strict=True)
    return [_readings(range(start, stop), options, int(best[start - 1]) if start else BLANK) for start, stop in bounds]


def _symbols(readings: list[_Reading]) -> str:
    return "".join(reading.symbols for reading in readings)


def _choose(stretches: list[list[_Reading]], bonus: Bonus) -> list[_Reading]:
    """Until its turn comes, a stretch has its likeliest reading."""
    beam: list[tuple[float, str, list[_Reading]]] = [(0, "", [])]
    for n, readings in enumerate(stretches):
        rest = _symbols([later[0] for later in stretches[n + 1 :]])
        grown = [(odds + math.log(r.chance), s + r.symbols, [*chosen, r]) for odds, s, chosen in beam for r in readings]
        beam = heapq.nlargest(LINE_BEAM, grown, key=lambda option: option[0] + bonus(option[1] + rest))
    return beam[0][2]


def _best_word(stretches: list[list[_Reading]], bonus: Bonus) -> list[tuple[_Reading, float]]:
    """The reading that is chosen for each stretch, and its chance."""
    chosen, judged = _choose(stretches, bonus), []
    for n, (readings, own) in enumerate(zip(stretches, chosen, strict=True)):
        before, after = _symbols(chosen[:n]), _symbols(chosen[n + 1 :])
        bonuses = [bonus(before + reading.symbols + after) for reading in readings] if len(readings) > 1 else [0]
        weights = [math.exp(b - min(bonuses)) * reading.chance for b, reading in zip(bonuses, readings, strict=True)]
        unlisted = max(1 - sum(reading.chance for reading in readings), 0)
        judged.append((own, weights[readings.index(own)] / (sum(weights) + unlisted)))
    return judged


def _between(before: str, after: str, bonus: Bonus) -> Bonus:
    return lambda symbols: bonus(before + symbols + after)


def best_text(chances: np.ndarray, bonus: Bonus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From (steps, classes): each symbol's step, its class and its chance. A stretch's symbols share its doubt."""
    stretches = _stretches(chances)
    ends = [n + 1 for n, readings in enumerate(stretches[:-1]) if all(SPACE in each.classes for each in readings)]
    judged: list[tuple[_Reading, float]] = []
    for start, stop in pairwise([0, *ends, len(stretches)]):
        before = " ".join(_symbols([reading for reading, _ in judged[-CONTEXT:]])[-CONTEXT:].split(" ")[-2:])
        rest = _symbols([later[0] for later in stretches[stop : stop + CONTEXT]])[:CONTEXT].partition(" ")[0]
        judged += _best_word(stretches[start:stop], _between(before, rest, bonus))
    steps = np.array([step for reading, _ in judged for step in reading.steps], int)
    sureness, done = np.ones(len(steps)), 0
    for own, chance in judged if len(steps) else ():
        count = max(len(own.steps), 1)
        first = done if own.steps else max(done - 1, 0)
        sureness[first : first + count] *= chance ** (1 / count)
        done += len(own.steps)
    return steps, np.array([c for reading, _ in judged for c in reading.classes], int), sureness
