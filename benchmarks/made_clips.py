"""Generated clips with exact tracks, in other motions than a camera's.

    python benchmarks/made_clips.py DATA/clips/notext_dog.mp4 OUT

Each is text over the given footage, which must have none of its own. `benchmarks/tracks.py OUT` scores them.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from timing import encode

from textdet.geometry import quads_of_boxes, transform
from textdet.training.synthetic.phrases import LATIN, pick_font, pick_word

SIZE, RATE, SECONDS = (1280, 720), 30, 5

Sprite = tuple[np.ndarray, np.ndarray, int]  # RGBA, its words' quads, and the id of the first
Placed = Iterator[tuple[Sprite, np.ndarray]]  # each with its 2x3 matrix


def sprite(rng: Random, rows: int, words: int, size: int, board: tuple[int, ...] | None, text: str = "") -> Sprite:
    font = ImageFont.truetype(pick_font(Random(rng.random() * (not text)), LATIN), size)
    canvas, boxes = Image.new("RGBA", (4000, int(size * (1.7 * rows + 1))), board or (0,) * 4), []
    draw, ink = ImageDraw.Draw(canvas), "black" if board and board[0] > 128 else "white"
    for row in range(rows):
        x, y = size, size * (0.5 + 1.7 * row)
        for word in text.split() or [pick_word(rng, LATIN) for _ in range(words)]:
            draw.text((x, y), word, ink, font, stroke_width=0 if board else 2, stroke_fill="black")
            boxes.append(draw.textbbox((x, y), word, font))
            x += font.getlength(word) + 0.45 * size
    width = int(max(box[2] for box in boxes)) + size
    return np.asarray(canvas)[:, :width], quads_of_boxes(np.array(boxes, float)), rng.randrange(10**6) * 1000


def pose(thing: Sprite, x: float, y: float, scale: float = 1, degrees: float = 0) -> tuple[Sprite, np.ndarray]:
    middle = np.array(thing[0].shape[1::-1]) / 2
    matrix = cv2.getRotationMatrix2D(middle, degrees, scale)
    matrix[:, 2] += (x, y) - middle
    return thing, matrix


def motions(rng: Random) -> dict[str, Callable[[float], Placed]]:
    white, blue = (235, 235, 225, 255), (20, 50, 130, 255)
    credits, page, sign = sprite(rng, 30, 2, 34, None), sprite(rng, 50, 8, 22, white), sprite(rng, 3, 2, 36, blue)
    plate, ticker = sprite(rng, 1, 2, 30, white), sprite(rng, 1, 0, 30, blue, "news and sport " * 12)
    brief = [sprite(rng, 1, rng.randint(1, 4), rng.choice([22, 30, 44]), None) for _ in range(11)]
    clock = [sprite(rng, 1, 0, 28, None, f"21:47:{second}") for second in range(13, 24)]
    return {
        "credits": lambda t: iter([pose(credits, 640, 1300 - 150 * t)]),
        "page": lambda t: iter([pose(page, 640, 900 - 130 * (t // 1 + min(t % 1 / 0.25, 1) * (t > 1)))]),
        "zoom": lambda t: iter([pose(sign, 640 + 40 * np.sin(2 * t), 360, 0.55 * 1.3**t)]),
        "roll": lambda t: iter([pose(sign, 640, 360 + 30 * np.sin(5 * t), 1, 24 * t - 40)]),
        "plate": lambda t: iter([pose(plate, 640 + 380 * np.sin(1.5 * t), 400 + 60 * np.sin(4 * t), 1 + t / 10)]),
        "ticker": lambda t: iter([pose(ticker, 1500 - 240 * t, 670)]),
        "brief": lambda t: iter([pose(brief[int(t / 0.47)], 640, 620)] if t % 0.47 > 0.16 else []),
        "clock": lambda t: iter([pose(clock[int(t * 2)], 1100, 50)]),
    }


def frame_of(ground: np.ndarray, placed: Placed) -> tuple[np.ndarray, list[dict]]:
    image, words = cv2.resize(ground, SIZE, interpolation=cv2.INTER_CUBIC), []
    for (rgba, quads, first), matrix in placed:
        layer = cv2.warpAffine(rgba, matrix, SIZE)
        alpha = layer[..., 3].astype(np.float32) / 255
        image = cv2.blendLinear(layer[..., :3].copy(), image, alpha, 1 - alpha)
        for number, quad in enumerate(transform(quads, matrix), start=first):
            inside = ((quad >= 0) & (quad <= SIZE)).all(axis=1)
            if (quad.max(axis=0) > 0).all() and (quad.min(axis=0) < SIZE).all():
                words.append({"track": number, "quad": quad.round(2).tolist(), "ignore": not inside.all()})
    return image, words


def main(footage: str, folder: str, seed: str = "0") -> None:
    with av.open(footage) as video:
        grounds = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    rng = Random(seed)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, motion in motions(rng).items():
        start, count = rng.randrange(len(grounds)), RATE * SECONDS
        frames = [frame_of(grounds[(start + index) % len(grounds)], motion(index / RATE)) for index in range(count)]
        encode(Path(folder) / f"{name}_{seed}.mp4", (image for image, _ in frames), SIZE, RATE)
        truth = [{"frame": index, "words": words} for index, (_, words) in enumerate(frames)]
        (Path(folder) / f"{name}_{seed}.truth.json").write_text(json.dumps({"frames": truth}))


if __name__ == "__main__":
    main(*sys.argv[1:])
