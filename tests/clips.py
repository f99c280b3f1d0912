"""Pictures and videos whose words are known."""

from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from textdet import Words
from textdet.geometry import quads_of_boxes

SIGN = "Market Street", "Open daily"


def write_text(image, text, x, y, size=32, fill="white"):
    """Draw on a uint8 image in place, and return the words' quads."""
    picture = Image.fromarray(image)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    boxes = []
    for word in text.split():
        draw.text((x, y), word, fill, font)
        boxes.append(draw.textbbox((x, y), word, font))
        x += font.getlength(word) + 0.4 * size
    image[:] = np.asarray(picture)
    return quads_of_boxes(np.array(boxes, float))


def texture(width, height, seed=0, grain=12):
    """Grey blotches for optical flow to hold on to."""
    coarse = np.random.default_rng(seed).integers(40, 130, (height // grain + 1, width // grain + 1), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def words_of(quads, score=0.99):
    quads = np.reshape(quads, (-1, 4, 2))
    return Words(quads, np.full(len(quads), score), np.ones(len(quads), int))


def sign(shift=0):
    """A 320x192 RGB picture of `SIGN`, and its quads."""
    image = np.full((192, 320, 3), (20, 70, 150), np.uint8)
    image[150:, :100] = 200, 40, 30
    return image, np.concatenate([write_text(image, line, 30 + shift, 30 + 50 * row) for row, line in enumerate(SIGN)])


def sign_frames(count=25):
    return [sign(index)[0] for index in range(count)]


def noise_frames(count):
    """Tiny RGB pictures that differ from each other and do not compress."""
    return np.random.default_rng(0).integers(0, 256, (count, 32, 48, 3), np.uint8)


def write_video(
    path,
    frames,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    rate=25,
    times=None,
    sound=None,
    options=None,
    muxer=None,
    prepare=None,
):
    """`sound` names a codec for a track that is silent but for a click at 0.6 s. `prepare` may alter the stream."""
    with av.open(f"file:{path}", "w", container_options=muxer) as output:
        stream = output.add_stream(codec, rate, options or ({"crf": "14"} if codec == "libx264" else {}))
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.pix_fmt = pix_fmt
        stream.cctx.time_base = base = Fraction(1, 1000 if times is not None else rate)
        if prepare:
            prepare(stream)
        audio = sound and output.add_stream(sound, 48000, layout="mono")
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame = frame.reformat(format=pix_fmt, dst_color_range=stream.cctx.color_range or None)
            frame.pts, frame.time_base = index if times is None else round(times[index] * 1000), base
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        if audio:
            samples = np.zeros((1, 48000 * len(frames) // rate), np.float32)
            samples[0, 28800:29000] = np.sin(np.arange(200) / 3)
            tone = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
            tone.sample_rate, tone.pts, tone.time_base = 48000, 0, Fraction(1, 48000)
            output.mux(audio.encode(tone) + audio.encode(None))
    return path


def read_video(path):
    """The times and RGB pictures of a video's frames."""
    with av.open(f"file:{path}") as video:
        frames = list(video.decode(video=0))
        return [frame.time for frame in frames], [frame.to_ndarray(format="rgb24") for frame in frames]


def click_time(path):
    with av.open(f"file:{path}") as video:
        sound = max(video.decode(audio=0), key=lambda frame: np.abs(frame.to_ndarray()).max())
        return sound.time + np.abs(sound.to_ndarray()[0]).argmax() / sound.sample_rate
