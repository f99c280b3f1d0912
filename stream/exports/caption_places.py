"""Which rows of text are subtitles.

Subtitles stand still, and keep coming to one place in one size. A ticker moves, a logo stays, and a sign has its place
to itself.
"""

import numpy as np

from stream.exports.caption_rows import Row

MIN_SECONDS, MAX_SECONDS = 0.1, 15.0  # for which a caption is shown
UNSETTLED_SECONDS = 0.35  # the rows of a caption that fades may come and go this far apart
HEIGHTS = 0.018, 0.2  # of the picture's
OFF_CENTRE = 0.04  # of the picture's width
MIDDLE = 0.28, 0.62  # of its height, where a title is likelier than a subtitle
MAX_ROWS_AWAY = 3.5  # heights from the usual place: a second row, or another language
VARIED = 3  # so many different texts in one place are no sign's
MAX_TRIED = 300  # rows, as the usual place


class _Survey:
    """All the rows of a video, as arrays. A place is given as the index of a row that stands in it."""

    def __init__(self, rows: list[Row], size: tuple[int, int], seconds: float) -> None:
        self.width, self.height = size
        self.left, self.right, self.bottom, self.size, self.start, self.end, self.is_column = (
            np.array([getattr(row, name) for row in rows])
            for name in ("left", "right", "bottom", "size", "start", "end", "is_column")
        )
        self.texts = np.unique([row.text for row in rows], return_inverse=True)[1]
        shown, share = self.end - self.start, self.size / self.height
        self.possible = (share > HEIGHTS[0]) & (share < HEIGHTS[1]) & (shown < MAX_SECONDS)
        if (self.possible & (shown < 0.95 * seconds)).any():  # what outlasts all captions is not one
            self.possible &= shown < 0.95 * seconds
        has_words = [sum(map(str.isalpha, row.text)) > 1 for row in rows]
        self.typical = self.possible & (shown >= 2 * MIN_SECONDS) & has_words
        off_centre = np.abs(self.left + self.right - self.width) / 2
        self.centred = ~self.is_column & (off_centre < OFF_CENTRE * self.width + self.size / 2)
        self.at_edge = self.centred & (
            (self.bottom < MIDDLE[0] * self.height) | (self.bottom > MIDDLE[1] * self.height)
        )

    def _level_with(self, place: int, rows_away: float) -> np.ndarray:
        return np.abs(self.bottom - self.bottom[place]) < rows_away * self.size[place]

    def _sized_like(self, place: int, log_ratio: float) -> np.ndarray:
        return np.abs(np.log(self.size / self.size[place])) < log_ratio

    def _in_line_with(self, place: int, rows_away: float = 0.5, log_ratio: float = 0.4) -> np.ndarray:
        flush = (np.abs(self.left - self.left[place]) < self.size[place]) & (self.is_column == self.is_column[place])
        aligned = self.centred if self.centred[place] else flush
        return self.possible & aligned & self._level_with(place, rows_away) & self._sized_like(place, log_ratio)

    def _variety(self, place: int) -> int:
        return len(set(self.texts[self.typical & self._in_line_with(place)]))

    def _claim(self, place: int) -> float:
        """Anywhere but at the picture's edges, it takes `VARIED` texts. The lower place wins a tie."""
        count = self._variety(place)
        lowness = self.bottom[place] / (self.width if self.is_column[place] else self.height)
        return (count if self.at_edge[place] else (count - VARIED + 1) / 2) * (1 + lowness)

    def best_place(self, among: np.ndarray | bool = True) -> int | None:
        choices = np.flatnonzero(self.typical & among)
        claims = {place: self._claim(place) for place in choices[:: len(choices) // MAX_TRIED + 1].tolist()}
        return max(claims, key=claims.__getitem__) if max(claims.values(), default=0) > 0 else None

    def captions_at(self, place: int, rows_away: float, log_ratio: float) -> np.ndarray:
        """The rows in and near a place, less the signs, which neither change nor keep time with its captions."""
        near = self._in_line_with(place, rows_away, log_ratio)
        kept = near & self._level_with(place, 0.5)
        starts, ends = self.start[kept], self.end[kept]
        for n in np.flatnonzero(near & ~kept).tolist():
            out_of_step = max(np.abs(starts - self.start[n]).min(), np.abs(ends - self.end[n]).min())
            kept[n] = out_of_step < UNSETTLED_SECONDS or self._variety(n) >= VARIED
        return kept

    def unaligned_at(self, place: int) -> np.ndarray:
        """Rows in the very place, however they are aligned. A word beside one may have made it higher."""
        others, top, size = self._in_line_with(place), self.bottom - self.size, self.size[place]
        across = (self.left < np.median(self.right[others])) & (self.right > np.median(self.left[others]))
        level = self._level_with(place, 0.3) | (np.abs(top - top[place]) < 0.3 * size)
        sized = (self.size > 0.7 * size) & (self.size < 1.8 * size)
        return self.possible & ~self.is_column & ~self.is_column[place] & across & level & sized

    def opposite(self, place: int) -> np.ndarray:
        """Rows like those of a place, and as far from the picture's other edge."""
        middle = self.bottom - self.size / 2
        mirrored = np.abs(middle + middle[place] - self.height) < 2 * self.size
        return self.at_edge & self.at_edge[place] & mirrored & self._sized_like(place, 0.35)


def subtitles_by_place(rows: list[Row], size: tuple[int, int], seconds: float) -> list[list[Row]]:
    """The subtitles at their usual place, and those that were moved to the picture's other edge."""
    if not rows or (usual := (survey := _Survey(rows, size, seconds)).best_place()) is None:
        return []
    places = [survey.captions_at(usual, MAX_ROWS_AWAY, 0.85) | survey.unaligned_at(usual)]
    if (other := survey.best_place(survey.opposite(usual) & ~places[0])) is not None:
        places.append(survey.captions_at(other, 2, 0.5) & ~places[0])
    return [[row for row, is_here in zip(rows, place, strict=True) if is_here] for place in places]
