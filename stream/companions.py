"""Sound and subtitles, carried from the source into the annotated video."""

from collections.abc import Iterable
from contextlib import suppress

import av
from av.container import OutputContainer
from av.stream import Stream

PLAYS_IN_BROWSERS = {"aac", "mp3", "opus", "flac"}
AAC_RATES = {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000}
SUBTITLES = {
    "mp4": {"mov_text"},
    "mov": {"mov_text"},
    "matroska": {"subrip", "ass", "ssa", "webvtt", "dvd_subtitle", "hdmv_pgs_subtitle"},
}


class Companions:
    """Copies packets where it can. Sound that a browser would not play is encoded as AAC."""

    def __init__(self, output: OutputContainer, streams: Iterable[Stream]) -> None:
        self._output = output
        self._copies: dict[int, Stream] = {}
        self._encoders: dict[int, av.AudioStream] = {}
        self._last_dts: dict[int, int] = {}
        copyable = SUBTITLES[output.format.name] | (PLAYS_IN_BROWSERS if output.format.name != "mov" else {"aac"})
        for stream in streams:
            if stream.codec_context is None or (isinstance(stream, av.AudioStream) and not stream.sample_rate):
                continue  # no player could decode it either
            made: Stream
            if stream.codec_context.codec.canonical_name in copyable:
                made = self._copies[stream.index] = output.add_stream_from_template(stream, opaque=True)
            elif isinstance(stream, av.AudioStream):
                rate = stream.sample_rate if stream.sample_rate in AAC_RATES else 48000
                layout = {1: "mono", 6: "5.1", 8: "7.1"}.get(stream.channels, "stereo")
                made = self._encoders[stream.index] = output.add_stream("aac", rate, layout=layout)
            else:
                continue
            made.metadata.update({key: value for key, value in stream.metadata.items() if key in ("language", "title")})

    def write(self, packets: Iterable[av.Packet], start: float) -> None:
        """Write packets of the source, with its time `start` as the output's 0."""
        for packet in packets:
            assert packet.pts is not None and packet.dts is not None
            index, shift = packet.stream.index, round(start / packet.time_base)
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
            if packet.stream.type == "subtitle" and packet.pts < 0:  # on screen already at the start
                packet.pts, packet.dts, packet.duration = 0, 0, (packet.duration or 0) + packet.pts
            if (packet.duration or 0) < 0 or packet.dts <= self._last_dts.get(index, packet.dts - 1):
                continue  # muxers refuse time that stands or runs backwards
            self._last_dts[index] = packet.dts
            if index in self._copies:
                packet.stream = self._copies[index]
                self._output.mux(packet)
            elif index in self._encoders:
                with suppress(av.InvalidDataError):  # damaged sound is left silent
                    for sound in packet.decode():
                        self._output.mux(self._encoders[index].encode(sound))

    def finish(self) -> None:
        for encoder in self._encoders.values():
            self._output.mux(encoder.encode(None))
