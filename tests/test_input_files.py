import csv
import os

import cv2
import numpy as np
import pytest
from clips import sign
from PIL import Image

from textdet import TextdetError, read_image
from textdet.evaluation.labels import read_labels
from textdet.images import list_images, page_count


@pytest.mark.parametrize(
    "text",
    [
        "1,2,30,2,30,12,1,12,one\n5,20,9,20,9,25,5,25,###\n",
        "\ufeff1,2,30,2,30,12,1,12,1,000\r\n\r\n5, 20, 9, 20, 9, 25, 5, 25, ###",
        '1, 2, 30, 12, "1,2,3,4,5"\n5, 20, 9, 25, "###"\n',
        '1 2 30 12 "one"\n5 20 9 25 "###"\n',
        "1,0;2;3.0E+01;2;30;12;1;12;one\n5;20;9;20;9;25;5;25;###\n;;;\n",
        "1\t2\t30\t12\tone\n5\t20\t9\t25\t###\n",
    ],
)
def test_label_layouts(tmp_path, text):
    (tmp_path / "gt.txt").write_bytes(text.encode())
    labels = read_labels(tmp_path / "gt.txt")
    assert labels.quads.reshape(2, 8).tolist() == [[1, 2, 30, 2, 30, 12, 1, 12], [5, 20, 9, 20, 9, 25, 5, 25]]
    assert labels.ignored.tolist() == [False, True]


TEXTS = ["1,000", "well,", ",", '"Hi"', '12"', '"so', "a;b", "7", "two words", "", "###"]
CORNERS = [1, 2, 30, 2, 30, 12, 1, 12]


def test_texts_keep_their_commas_and_quotes(tmp_path):
    (tmp_path / "gt.txt").write_text("".join(f"1,2,30,2,30,12,1,12,{text}\n" for text in TEXTS))
    assert list(read_labels(tmp_path / "gt.txt").texts) == TEXTS


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL])
@pytest.mark.parametrize("empty_cells", [0, 2])
def test_texts_survive_a_spreadsheet(tmp_path, delimiter, quoting, empty_cells):
    with (tmp_path / "gt.txt").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator=delimiter * empty_cells + "\r\n")
        writer.writerows([*CORNERS, text] for text in TEXTS)
    labels = read_labels(tmp_path / "gt.txt")
    assert (list(labels.texts), labels.quads.reshape(-1, 8).tolist()) == (TEXTS, [CORNERS] * len(TEXTS))


@pytest.mark.parametrize("row", ["1,2,three", "1,2,30,2,30,12,one", "1;2;30;2;30"])
def test_a_bad_label_row_is_named(tmp_path, row):
    (tmp_path / "gt.txt").write_text(f"1,2,30,2,30,12,1,12,one\n{row}\n")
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


@pytest.mark.parametrize(
    ("kind", "white", "black"),
    [(np.uint16, 1023, 0), (np.uint16, 4095, 0), (np.int32, 255, 0), (np.float32, 1, 0), (np.float32, 1, -1)],
)
def test_deep_grey_is_scaled_by_the_range_that_it_uses(tmp_path, kind, white, black):
    grey = np.tile(np.arange(256), (4, 1))
    Image.fromarray((black + grey / 255 * (white - black)).astype(kind)).save(tmp_path / "deep.tif")
    assert np.abs(read_image(tmp_path / "deep.tif") - grey[..., None]).max() <= 1


def test_ten_bit_colour_in_sixteen(tmp_path):
    rgb = sign()[0]
    cv2.imwrite(str(tmp_path / "deep.tif"), rgb[..., ::-1].astype(np.uint16) * 4)
    assert np.array_equal(read_image(tmp_path / "deep.tif"), rgb)


def test_every_page_of_a_tiff_file_can_be_read(tmp_path):
    first, second = sign()[0], sign(9)[0][:150]
    for name in "pages.tif", "animation.gif":
        Image.fromarray(first).save(tmp_path / name, save_all=True, append_images=[Image.fromarray(second)])
    assert (page_count(tmp_path / "pages.tif"), page_count(tmp_path / "animation.gif")) == (2, 1)
    assert np.array_equal(read_image(tmp_path / "pages.tif"), first)
    assert np.array_equal(read_image(tmp_path / "pages.tif", page=2), second)
    with pytest.raises(TextdetError, match="has no page 3"):
        read_image(tmp_path / "pages.tif", page=3)


def test_a_folder_s_images_are_known_by_their_content_and_the_rest_is_named(tmp_path):
    for name in "a.jfif", "b", "c.dat", ".hidden.jpg":
        Image.fromarray(sign()[0]).save(tmp_path / name, "JPEG")
    for name in "broken.png", "notes.txt", "paper.pdf":
        (tmp_path / name).write_text("no image")
    (tmp_path / "folder.jpg").mkdir()
    os.mkfifo(tmp_path / "pipe.png")
    left_out = []
    assert [path.name for path in list_images([tmp_path], left_out.append)] == ["a.jfif", "b", "broken.png", "c.dat"]
    assert [path.name for path in left_out] == ["folder.jpg", "notes.txt", "paper.pdf", "pipe.png"]
