"""F at IoU 0.5 for each script, on synthetic scenes in fonts that the models were not trained on.

    apt-get download $(cat benchmarks/unseen-fonts.txt) && for deb in *.deb; do dpkg -x $deb FONTS; done
    python benchmarks/scripts.py FONTS DATA/photos/dev/notext

The scenes are as hard as those of training: any angle, from 6 px high, blurred, noisy and compressed.
"""

import os
import sys
import tempfile
from pathlib import Path
from random import Random
from xml.sax.saxutils import escape

from stream.cli.terminal import print_table
from textdet import Detector
from textdet.evaluation.measures import Tally, match_iou
from textdet.images import list_images
from textdet.training.synthetic.phrases import SCRIPTS, font_families
from textdet.training.synthetic.scenes import synthetic_scene

SCENES = 60


def main(fonts: Path, backdrops: Path) -> None:
    detector, photos = Detector(), list_images([backdrops])
    rows: list[tuple] = [("script", "font families", "words", "precision", "recall", "F")]
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "fonts.conf")
        settings.write_text(f"<fontconfig><dir>{escape(str(fonts))}</dir><cachedir>{folder}</cachedir></fontconfig>")
        os.environ["FONTCONFIG_FILE"] = str(settings)
        for script in SCRIPTS:
            scenes = (synthetic_scene(Random(f"{script.name} {n}"), photos, script) for n in range(SCENES))
            tally = sum((match_iou(labels, detector.detect(image).quads) for image, labels in scenes), Tally())
            families = len(font_families(script.language))
            rows.append((script.name, families, tally.truths, tally.precision, tally.recall, tally.f))
    print_table(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]))
