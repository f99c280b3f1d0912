"""Remuxing: sound and subtitles, carried from the source into the written video."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction

import av
from av.container import OutputContainer
from av.stream import Stream
from av.subtitles.stream import SubtitleStream

from stream.render.timed_text import Cue, CueMerger
from stream.video.timestamps import exact

PLAYS_IN_BROWSERS = {"aac", "mp3", "opus", "flac"}
AAC_RATES = {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000}
TEXT_SUBTITLES = {"mov_text", "subrip", "ass", "ssa", "webvtt"}
SUBTITLES = {  # what each container takes; other text subtitles become the first
    "mp4": ["mov_text"],
    "mov": ["mov_text"],
    "matroska": ["ass", "subrip", "ssa", "webvtt", "dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle"],
}


class Remuxer:
    """Copies packets where it can. Sound that a browser would not play is encoded as AAC."""

    def __init__(self, output: OutputContainer, streams: Iterable[Stream]) -> None:
        self._output = output
        self._copies: dict[int, Stream] = {}
        self._encoders: dict[int, av.AudioStream] = {}
        self._converters: dict[int, SubtitleStream] = {}
        self._mergers: dict[int, tuple[CueMerger, Fraction]] = {}  # with the time base of their cues
        self._next_dts: dict[int, int] = {}  # the earliest that a muxer will take
        subtitles = SUBTITLES[output.format.name]
        copyable = {*subtitles, *(PLAYS_IN_BROWSERS if output.format.name != "mov" else {"aac"})}
        for stream in streams:
            if stream.cctx is None or (isinstance(stream, av.AudioStream) and not stream.cctx.sample_rate):
                continue  # no player could decode it either
            made: Stream
            if (codec := stream.cctx.codec.canonical_name) in copyable:
                made = self._copies[stream.index] = output.add_stream_from_template(stream, opaque=True)
            elif isinstance(stream, av.AudioStream):
                rate = stream.cctx.sample_rate if stream.cctx.sample_rate in AAC_RATES else 48000
                layout = {1: "mono", 6: "5.1", 8: "7.1"}.get(stream.cctx.channels, "stereo")
                made = self._encoders[stream.index] = output.add_stream("aac", rate, layout=layout)
            elif isinstance(stream, SubtitleStream) and codec in TEXT_SUBTITLES:
                made = output.add_stream(subtitles[0], time_base=stream.time_base)
                assert isinstance(made, SubtitleStream)
                stream.cctx.open(strict=False)
                made.cctx.subtitle_header, self._converters[stream.index] = stream.cctx.subtitle_header, made
                if subtitles[0] == "mov_text":
                    self._mergers[stream.index] = CueMerger(), exact(stream.time_base)
            else:
                continue
            made.metadata.update({key: value for key, value in stream.metadata.items() if key in ("language", "title")})

    def write(self, packets: Iterable[av.Packet], start: float) -> None:
        """Write packets of the source, with its time `start` as the output's 0."""
        for packet in packets:
            assert packet.stream and packet.pts is not None and packet.dts is not None
            index, shift = packet.stream.index, round(start / float(packet.time_base))
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
            is_cue = packet.stream.type == "subtitle"
            if is_cue and packet.pts < 0:  # on screen already at the start
                packet.pts, packet.dts, packet.duration = 0, 0, (packet.duration or 0) + packet.pts
            if (packet.duration or 0) < 0 or packet.dts < self._next_dts.get(index, packet.dts):
                continue
            self._next_dts[index] = packet.dts if is_cue else packet.dts + 1  # only cues may start together
            if index in self._copies:
                packet.stream = self._copies[index]
                self._output.mux(packet)
                continue
            with suppress(av.InvalidDataError):  # damaged sound is left silent, and a damaged cue out
                if index in self._encoders:
                    for sound in packet.decode():
                        self._output.mux(self._encoders[index].encode(sound))
                elif index in self._converters:
                    self._convert(packet, index)

    def _convert(self, packet: av.Packet, index: int) -> None:
        assert isinstance(packet.stream, SubtitleStream) and packet.pts is not None
        if subtitle := packet.stream.cctx.decode2(packet):
            sample = bytes(self._converters[index].cctx.encode_subtitle(subtitle))
            cue = Cue(packet.pts, packet.pts + (packet.duration or 0), sample)
            cues = self._mergers[index][0].add(cue) if index in self._mergers else [cue]
            self._write_cues(cues, index, exact(packet.time_base))

    def _write_cues(self, cues: Iterable[Cue], index: int, time_base: Fraction) -> None:
        for cue in cues:
            packet = av.Packet(cue.sample)
            packet.stream, packet.time_base = self._converters[index], time_base
            packet.pts, packet.dts, packet.duration = cue.start, cue.start, cue.end - cue.start
            self._output.mux(packet)

    def finish(self) -> None:
        for index, (merger, time_base) in self._mergers.items():
            self._write_cues(merger.finish(), index, time_base)
        for encoder in self._encoders.values():
            self._output.mux(encoder.encode(None))
