"""Times for frames whose timestamps may be missing, stuck or reset."""

from fractions import Fraction

from av.rational import AVRational

DEFAULT_RATE = Fraction(25)  # what FFmpeg's own tools assume
MAX_RATE = 500  # a header that claims more is giving its clock's rate, not the frames'
RESET_SECONDS = 1  # a longer step back is a new clock, as where two recordings were joined


def exact(ratio: AVRational | Fraction | None) -> Fraction:
    """0 for a ratio that is not known."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio and ratio.denominator else Fraction(0)


def plausible_rate(*rates: AVRational | None) -> Fraction:
    return next((rate for rate in map(exact, rates) if 0 < rate < MAX_RATE), DEFAULT_RATE)


class Clock:
    """Gives strictly rising times, in seconds from the start of the file."""

    def __init__(self, origin: Fraction, rate: Fraction) -> None:
        self.origin = origin  # the timestamp of time 0
        self.step = 1 / rate  # between the last two frames
        self._last: Fraction | None = None
        self._stamps: tuple[Fraction | None, Fraction | None] = None, None  # the two before

    def time(self, stamp: Fraction | None) -> Fraction:
        (older, old), given = self._stamps, None if stamp is None else stamp - self.origin
        if self._last is None:
            time = max(given or Fraction(0), Fraction(0))
        elif given is not None and given > self._last:
            time, self.step = given, given - self._last
        elif stamp == old and older not in (None, old):
            time = self._last + self.step / 2  # one repeated stamp: leave room for the next frame's
        else:
            time = self._last + self.step
            if stamp is not None and old is not None and old - stamp > RESET_SECONDS:
                self.origin = stamp - time
        self._last, self._stamps = time, (old, stamp)
        return time
