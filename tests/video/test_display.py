from contextlib import closing

import av
import numpy as np
import pytest
from clips import sign

from stream.video.display import rgb_of
from stream.video.source import Source

YCGCO = 8
RGB_TO_YCGCO = np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]) / 4


def ycgco_video(path, matrix, pix_fmt, flags):
    """A picture of the sign in YCgCo, tagged with any `matrix`."""
    planes = (16 + sign()[0] / 255 * 219) @ RGB_TO_YCGCO.T + (0, 128, 128)
    frame = av.VideoFrame.from_ndarray(planes.round().astype(np.uint8).transpose(2, 0, 1).copy(), "yuv444p")
    frame = frame.reformat(format=pix_fmt)
    with av.open(path, "w") as output:
        stream = output.add_stream("h264", 25, {"crf": "10", "flags": flags}, width=320, height=192, pix_fmt=pix_fmt)
        frame.colorspace = stream.cctx.colorspace = matrix
        output.mux(stream.encode(frame) + stream.encode(None))
    return path


def first_picture(video):
    with closing(Source(video)) as source:
        return rgb_of(next(source.frames()).planes, source.display.colours), source.display.colours.matrix


@pytest.mark.parametrize(("pix_fmt", "flags"), [("yuv420p", "0"), ("yuv444p10le", "0"), ("yuv420p", "+ildct")])
def test_ycgco_has_its_true_colours(tmp_path, pix_fmt, flags):
    picture, matrix = first_picture(ycgco_video(tmp_path / "v.mp4", YCGCO, pix_fmt, flags))
    assert matrix == YCGCO and np.abs(picture.astype(int) - sign()[0]).mean() < 3


@pytest.mark.parametrize("matrix", range(9, 15))
def test_any_other_matrix_keeps_its_tag_and_gives_a_picture(tmp_path, matrix):
    picture, kept = first_picture(ycgco_video(tmp_path / "v.mp4", matrix, "yuv444p", "0"))
    assert kept == matrix and np.corrcoef(picture[..., 1].ravel(), sign()[0][..., 1].ravel())[0, 1] > 0.9
