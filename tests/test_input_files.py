import numpy as np
import pytest
from clips import sign
from PIL import Image

from textdet import TextdetError, read_image
from textdet.evaluation.labels import read_labels
from textdet.images import list_images


@pytest.mark.parametrize(
    "text",
    [
        "1,2,30,2,30,12,1,12,one\n5,20,9,20,9,25,5,25,###\n",
        "\ufeff1,2,30,2,30,12,1,12,1,000\r\n\r\n5, 20, 9, 20, 9, 25, 5, 25, ###",
        '1, 2, 30, 12, "1,2,3,4,5"\n5, 20, 9, 25, "###"\n',
        '1 2 30 12 "one"\n5 20 9 25 "###"\n',
    ],
)
def test_label_layouts(tmp_path, text):
    (tmp_path / "gt.txt").write_bytes(text.encode())
    labels = read_labels(tmp_path / "gt.txt")
    assert labels.quads.reshape(2, 8).tolist() == [[1, 2, 30, 2, 30, 12, 1, 12], [5, 20, 9, 20, 9, 25, 5, 25]]
    assert labels.ignored.tolist() == [False, True]


def test_a_bad_label_row_is_named(tmp_path):
    (tmp_path / "gt.txt").write_text("1,2,30,2,30,12,1,12,one\n1,2,three\n")
    with pytest.raises(TextdetError, match=r"gt\.txt, line 2"):
        read_labels(tmp_path / "gt.txt")


def test_images_are_read_as_a_viewer_shows_them(tmp_path):
    rgb = sign()[0]
    picture, exif = Image.fromarray(rgb), Image.Exif()
    grey = np.asarray(picture.convert("L"))
    exif[0x0112] = 6
    picture.rotate(90, expand=True).save(tmp_path / "turned.JPG", exif=exif, quality=98)
    picture.convert("CMYK").save(tmp_path / "cmyk.tif")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([0 * rgb, 255 - grey])).save(tmp_path / "alpha.png")
    (tmp_path / "notes.txt").write_text("not an image")
    images = list_images([tmp_path])
    assert len(images) == 4
    for path in images:
        assert np.abs(read_image(path) - (grey[..., None] if path.suffix == ".png" else rgb).astype(int)).mean() < 2
