"""Make sample.mp4: a camera drifts over two of the generator's scenes, under changing captions.

Needs the fonts and word lists of docs/training.md; with others, the scenes come out differently.
"""

from pathlib import Path
from random import Random

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from textdet.training.synthetic.scenes import synthetic_scene

WIDTH, HEIGHT, RATE, SHOT_FRAMES = 960, 540, 30, 75
SEEDS = 21, 5
CAPTIONS = "Every word gets a box", "and keeps its number", "until it leaves the picture"


def main() -> None:
    scenes = [synthetic_scene(Random(seed), size=(1100, 640))[0] for seed in SEEDS]
    count, font = SHOT_FRAMES * len(scenes), ImageFont.load_default(34)
    with av.open(Path(__file__).with_name("sample.mp4"), "w") as output:
        stream = output.add_stream("h264", RATE, {"crf": "27", "preset": "slow"}, width=WIDTH, height=HEIGHT)
        for index in range(count):
            phase = index % SHOT_FRAMES / SHOT_FRAMES
            camera = cv2.getRotationMatrix2D((550, 320), 2.5 * np.sin(5 * phase), 1 + 0.12 * phase)
            camera[:, 2] += -70 + 30 * np.sin(6 * phase), -50 + 12 * np.cos(9 * phase)
            view = cv2.warpAffine(
                scenes[index // SHOT_FRAMES], camera, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE
            )
            picture, caption = Image.fromarray(view), CAPTIONS[index * len(CAPTIONS) // count]
            place = WIDTH / 2, HEIGHT - 20
            ImageDraw.Draw(picture).text(place, caption, "white", font, "ms", stroke_width=2, stroke_fill="black")
            output.mux(stream.encode(av.VideoFrame.from_image(picture)))
        output.mux(stream.encode(None))


if __name__ == "__main__":
    main()
