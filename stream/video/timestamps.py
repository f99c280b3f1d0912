"""Times for frames whose timestamps may be missing, stuck, out of order or reset."""

from fractions import Fraction

from av.rational import AVRational

DEFAULT_RATE = Fraction(25)  # what FFmpeg's own tools assume
MAX_RATE = 500  # a header that claims more is giving its clock's rate, not the frames'
RESET_SECONDS = 1  # a longer step back is a new clock, as where two recordings were joined
MAX_REORDER = 16  # the most frames that a decoder holds back. After damage it may give them out with their old stamps
MIN_STEP = Fraction(1, 1000)  # seconds. Matroska cannot tell closer frames apart


def exact(ratio: AVRational | Fraction | None) -> Fraction:
    """0 for a ratio that is not known."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio and ratio.denominator else Fraction(0)


def plausible_rate(*rates: AVRational | None) -> Fraction:
    return next((rate for rate in map(exact, rates) if 0 < rate < MAX_RATE), DEFAULT_RATE)


class Clock:
    """Gives strictly rising times, in seconds from the start of the file.

    A frame keeps its own stamp whenever that is later than the frame before, so that a fault does not spread. One
    that is not is squeezed in before the next is due. Frames whose stamps say nothing follow at the nominal rate.
    """

    def __init__(self, origin: Fraction, rate: Fraction) -> None:
        self.step = 1 / rate
        self._origin = origin  # the stamp of time 0
        self._new_origin, self._frames_since_reset = origin, 0  # a new clock is on trial for MAX_REORDER frames
        self._last: Fraction | None = None
        self._furthest = Fraction(0)  # the latest time that a stamp has given
        self._stamp: Fraction | None = None
        self._may_be_stuck = True
        self._room = self._usual_room = min(self.step, 1 / DEFAULT_RATE)  # a variable rate's mean may be very low

    def time(self, stamp: Fraction | None) -> Fraction:
        repeated = stamp == self._stamp
        if self._last is None:
            time = self._furthest = Fraction(0) if stamp is None else max(stamp - self._origin, Fraction(0))
        elif stamp is None or (repeated and self._may_be_stuck):
            time = self._last + self.step
        elif (time := self._stamped_time(stamp, self._last)) > self._last:
            self._room = self._usual_room
        else:
            self._room = max(self._room / 2, MIN_STEP)
            time = self._last + self._room
        self._may_be_stuck = repeated or self._last is None
        self._last, self._stamp = time, stamp
        return time

    def _stamped_time(self, stamp: Fraction, last: Fraction) -> Fraction:
        earliest = self._furthest - RESET_SECONDS
        if stamp - self._origin >= earliest:
            self._new_origin = self._origin
        elif stamp - self._new_origin < earliest:
            self._new_origin, self._frames_since_reset = stamp - (last + self._usual_room), 0
        self._frames_since_reset += 1
        if self._frames_since_reset > MAX_REORDER:
            self._origin = self._new_origin
        self._furthest = max(self._furthest, stamp - self._new_origin)
        return stamp - self._new_origin
