"""What lenses, sensors and codecs do to a picture."""

from random import Random

import av
import cv2
import numpy as np


def numpy_rng(rng: Random) -> np.random.Generator:
    return np.random.default_rng(rng.getrandbits(64))


def smooth_noise(rng: Random, width: int, height: int, cells: int) -> np.ndarray:
    """(height, width) float32 noise of about unit spread, with `cells` bumps along each side."""
    coarse = numpy_rng(rng).standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def _through_codec(rng: Random, image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    padded: np.ndarray = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width = padded.shape[:2]
    encoder.pix_fmt, encoder.thread_count = "yuv420p", 1
    encoder.options = {"preset": "superfast", "qp": str(rng.randint(28, 42))}
    packets = encoder.encode(av.VideoFrame.from_ndarray(padded, "rgb24")) + encoder.encode(None)
    frames = [frame for packet in [*packets, None] for frame in decoder.decode(packet)]
    return frames[0].to_ndarray(format="rgb24")[:height, :width]


def degrade(rng: Random, image: np.ndarray, *, strength: float = 1) -> np.ndarray:
    """Uneven light, blur, shake, noise, and JPEG or H.264, each at random. uint8 RGB in and out."""
    height, width = image.shape[:2]
    picture: np.ndarray = image.astype(np.float32)
    if rng.random() < 0.6 * strength:
        light = 1 + rng.uniform(0, 0.25) * smooth_noise(rng, width, height, rng.randint(2, 6))
        picture *= light[..., None] * rng.uniform(0.6, 1.1)
    if rng.random() < 0.3 * strength:
        glare = smooth_noise(rng, width, height, rng.randint(3, 8)) * 0.3 + rng.uniform(-0.3, 0.2)
        picture += (255 - picture) * np.clip(glare, 0, 0.7)[..., None]
    if rng.random() < 0.75:
        picture = cv2.GaussianBlur(picture, (0, 0), 0.3 + strength * rng.random() ** 2 * 1.3)
    if rng.random() < 0.2 * strength:
        streak = np.zeros((11, 11), np.float32)
        dx, dy = rng.choice([1, 1, 2, 2, 3, 4]), rng.randint(-2, 2)
        cv2.line(streak, (5 - dx, 5 - dy), (5 + dx, 5 + dy), 1)
        picture = cv2.filter2D(picture, -1, streak / streak.sum())
    if rng.random() < 0.2:
        picture += rng.uniform(0.3, 1.5) * (picture - cv2.GaussianBlur(picture, (0, 0), 1.5))
    if rng.random() < 0.6:
        picture += numpy_rng(rng).standard_normal((height, width, 1), np.float32) * rng.uniform(0, 5)
    image = np.clip(picture, 0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        return _through_codec(rng, image)
    if rng.random() < 0.75:
        _, data = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, rng.randint(25, 92)])
        image = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
    return image
