"""A picture of what each stage of the detector made of an image, to see where a word was lost."""

import cv2
import numpy as np

from stream.render.drawing import Overlay
from stream.render.fonts import lettering
from stream.render.labels import word_labels
from textdet.geometry import quads_of_boxes
from textdet.methods.stages import Stages

PANEL_SIDE, TITLE_HEIGHT = 900, 30
GREY, BLUE, GREEN, RED, YELLOW = (150, 150, 150), (90, 170, 255), (60, 255, 90), (255, 80, 70), (255, 220, 40)


def _outline(panel: np.ndarray, shapes: np.ndarray, colour: tuple[int, ...]) -> None:
    cv2.polylines(panel, list((16 * shapes - 8).round().astype(np.int32)), True, colour, 1, cv2.LINE_AA, 4)


def _titled(panel: np.ndarray, title: str) -> np.ndarray:
    mask = lettering(title)
    mask = cv2.resize(mask, None, fx=(scale := TITLE_HEIGHT / len(mask)), fy=scale, interpolation=cv2.INTER_AREA)
    framed = cv2.copyMakeBorder(panel, TITLE_HEIGHT, 4, 0, max(440 - panel.shape[1], 4), cv2.BORDER_CONSTANT)
    framed[: len(mask), : mask.shape[1]] = mask[:, : framed.shape[1], None]
    return framed


def explanation(image: np.ndarray, stages: Stages) -> np.ndarray:
    """Six panels, in RGB: the image, regions, their scores, the graph and its labels, lines, and words."""
    size = np.maximum(np.array(image.shape[1::-1]) * PANEL_SIDE // max(image.shape[:2]), 1)
    stages, plain = stages.scaled(size / image.shape[1::-1]), cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    dim = cv2.cvtColor(cv2.cvtColor(plain, cv2.COLOR_RGB2GRAY) // 2, cv2.COLOR_GRAY2RGB)
    regions, scores, graph, lines = (dim.copy() for _ in range(4))
    quads = quads_of_boxes(stages.regions)
    _outline(regions, quads, BLUE)
    for tenth in range(1, 10):
        colour = np.add(RED, np.subtract(GREEN, RED) * tenth / 9).astype(int)
        _outline(scores, quads[np.minimum(stages.chances * 10, 9).astype(int) == tenth], tuple(colour.tolist()))
    _outline(graph, quads.mean(axis=1)[stages.links], GREY)
    _outline(graph, quads[np.setdiff1d(stages.links, np.flatnonzero(stages.is_text))], RED)
    _outline(graph, quads[stages.is_text], GREEN)
    _outline(lines, stages.lines, YELLOW)
    channels = cv2.split(plain)
    ids = np.arange(1, len(stages.words) + 1)
    labels = word_labels(ids, [f"{score:.2f}" for score in stages.words.scores])
    Overlay("text", yuv=False).draw_labelled(channels, stages.words.quads, ids, labels)
    panels = [
        _titled(plain, "image"),
        _titled(regions, f"1. regions: {len(quads)}"),
        _titled(scores, "2. scores: red 0.1 to green 1"),
        _titled(graph, f"3. graph and labels: {stages.is_text.sum()} are text"),
        _titled(lines, f"4. lines: {len(stages.lines)}"),
        _titled(cv2.merge(channels), f"5. words: {len(labels)}"),
    ]
    return np.vstack([np.hstack(panels[:3]), np.hstack(panels[3:])])
