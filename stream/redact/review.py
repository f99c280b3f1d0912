"""The review page: what was covered and what was left, for a person to look through before publishing."""

import base64
from collections import defaultdict
from collections.abc import Collection, Iterable
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

import cv2
import numpy as np

from stream.exports.entries import printable
from stream.redact.findings import Finding, Verdict

CROP_SIZE, FRAME_SIZE = (520, 110), (960, 960)  # at most, in px
CONTEXT = 0.6  # of a box's height, on every side
SECTIONS: dict[Verdict, tuple[str, str]] = {
    "left": ("Left showing", "These matched no pattern. Look for a secret that was misread."),
    "kept": ("Spared", "These matched a pattern to keep."),
    "check": ("Covered by the check", "The first search missed these. More may lie near them."),
    "covered": ("Covered", "See that nothing shows beside a cover."),
}


def _picture(rgb: np.ndarray, limit: tuple[int, int], name: str) -> str:
    scale = min(limit[0] / rgb.shape[1], limit[1] / rgb.shape[0], 1)
    size = [max(round(side * scale), 1) for side in rgb.shape[1::-1]]
    bgr = cv2.cvtColor(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
    data = base64.b64encode(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()).decode()
    return f'<img alt="{name}" width="{size[0]}" height="{size[1]}" src="data:image/jpeg;base64,{data}">'


def _crop(rgb: np.ndarray, box: np.ndarray) -> np.ndarray:
    room = CONTEXT * min(box[2:] - box[:2]) + 4
    left, top = (box[:2] - room).clip(0, np.subtract(rgb.shape[1::-1], 1)).astype(int)
    right, bottom = np.maximum(box[2:] + room, (left + 1, top + 1)).astype(int)
    return rgb[top:bottom, left:right]


class Review:
    """It is shown the frames that it `wants` as they are written, and keeps only small pictures of them."""

    def __init__(self, name: Path) -> None:
        self._name, self._waiting, self._whole = name, defaultdict[int, list[Finding]](list), dict[int, str]()
        self._rows: dict[Verdict, list[tuple[float, str]]] = {verdict: [] for verdict in SECTIONS}
        self._figures: list[str] = []

    def expect(self, findings: Iterable[Finding], whole: dict[int, str]) -> None:
        """`whole` gives the frames to show in full, with their captions."""
        for finding in findings:
            self._waiting[finding.frame].append(finding)
        self._whole |= whole

    def wants(self, frame: int) -> bool:
        return frame in self._waiting or frame in self._whole

    def look(self, frame: int, before: np.ndarray, after: np.ndarray) -> None:
        for finding in self._waiting.pop(frame, ()):
            source, result = (
                _picture(_crop(rgb, finding.box), CROP_SIZE, name)
                for rgb, name in ((before, "source"), (after, "result"))
            )
            cells = f'<td>{escape(finding.when)}<td dir="auto">{escape(finding.text)}<td>{source}<td>{result}'
            self._rows[finding.verdict].append((finding.order, f"<tr>{cells}"))
        if caption := self._whole.get(frame):
            picture = _picture(after, FRAME_SIZE, "result")
            self._figures.append(f"<figure>{picture}<figcaption>{escape(caption)}</figcaption></figure>")

    def _section(self, verdict: Verdict) -> str:
        (title, advice), rows = SECTIONS[verdict], sorted(self._rows[verdict], key=lambda row: row[0])
        head = "<tr><th>When<th>Read as<th>Source<th>Result"
        body = "\n".join(row for _, row in rows)
        return f'<h2 id="{verdict}">{title} ({len(rows):,})</h2><p>{advice}<table>{head}\n{body}</table>'

    def save(self, path: Path, notes: Collection[str]) -> None:
        shown = [verdict for verdict in SECTIONS if self._rows[verdict]]
        page = Template(files("stream.redact").joinpath("review.html").read_text("utf-8")).substitute(
            name=escape(printable(self._name.name)),
            notes=escape(" ".join(notes)),
            links="".join(f'<a href="#{verdict}">{SECTIONS[verdict][0]}</a> ' for verdict in shown),
            figures="\n".join(self._figures),
            sections="\n".join(map(self._section, shown)),
        )
        path.write_text(page, "utf-8", errors="replace")
