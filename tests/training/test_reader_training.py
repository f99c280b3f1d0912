import numpy as np
import pytest
import torch
from clips import SIGN, sign
from PIL import Image
from torch.nn import functional

from textdet import Planes, TextdetError
from textdet.reading.line_reader import LineReader
from textdet.reading.reader import Reader
from textdet.runtime.models import SHIPPED
from textdet.training.nets import ReaderNet
from textdet.training.recipe import Recipe
from textdet.training.run import train


@pytest.mark.parametrize("seed", range(5))
def test_the_quick_loss_has_the_gradient_of_plain_ctc(seed):
    torch.manual_seed(seed)
    outputs, targets = torch.randn(4, 16, 9, requires_grad=True), torch.randint(1, 9, (4, 6))
    lengths = torch.randint(1, 6, (4,))
    targets[torch.arange(6) >= lengths[:, None]] = 0
    chances = outputs.log_softmax(2).transpose(0, 1)
    plain = functional.ctc_loss(chances, targets, torch.full((4,), 16), lengths, reduction="sum") / lengths.sum()
    quick = ReaderNet.loss(outputs, targets)
    assert quick.item() == pytest.approx(plain.item(), rel=1e-4)
    assert torch.allclose(*(torch.autograd.grad(loss, outputs)[0] for loss in (quick, plain)), atol=1e-5)


def labelled(folder, texts):
    image, quads = sign()
    folder.mkdir()
    Image.fromarray(image).save(folder / "a.png")
    rows = (",".join([*map(str, quad.ravel()), text]) for quad, text in zip(quads, texts, strict=True))
    (folder / "gt_a.txt").write_text("\n".join(rows))
    return folder


def test_fine_tuning_learns_a_users_letters_and_can_be_resumed(tmp_path, monkeypatch, detector):
    """In this user's typeface, what looks like a k is an h."""
    monkeypatch.setattr("textdet.training.reader_training.LINES_PER_ROUND", 1400)
    texts = " ".join(SIGN).replace("k", "h").split()
    recipe, photos = Recipe(0, 1, 1, 3, start=str(SHIPPED), reader_only=True), [labelled(tmp_path / "frames", texts)]

    def stop(stage, done, _):
        if (stage, done) == ("reader network", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "m", recipe, photos, threads=1, report=stop)
    stages = []
    train(tmp_path / "m", recipe, photos, threads=1, report=lambda stage, done, _: stages.append((stage, done)))
    assert [done for stage, done in stages if stage == "reader network"] == [2, 3]
    planes = Planes.from_rgb(np.asarray(sign()[0]))
    read = Reader(LineReader(tmp_path / "m"), thorough=False).find_words(planes, detector.detect(planes))
    assert read.texts.tolist() == texts


def test_labels_with_a_placeholder_for_text_teach_the_reader_nothing(tmp_path):
    recipe = Recipe(0, 1, 1, 1, start=str(SHIPPED), reader_only=True)
    with pytest.raises(TextdetError, match="no text for the reader"):
        train(tmp_path / "m", recipe, [labelled(tmp_path / "frames", ["word"] * 4)], threads=1, report=lambda *_: None)
