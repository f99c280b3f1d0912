import av
import pytest
from clips import sign_frames, write_video

from stream import annotate_video

CUES = [(0.1, 0.5, "one"), (0.1, 0.7, "two"), (0.6, 0.8, "three"), (0.9, 1.0, "four")]


def with_subtitles(video, subtitles, path):
    with av.open(video) as pictures, av.open(subtitles) as words, av.open(path, "w") as output:
        made = {part: output.add_stream_from_template(part.streams[0], opaque=True) for part in (pictures, words)}
        for part, stream in made.items():
            for packet in part.demux():
                if packet.size:
                    packet.stream = stream
                    output.mux(packet)
    return path


def lines_on_screen(video, time):
    with av.open(video) as container:
        shown = [p for p in container.demux(subtitles=0) if p.size and 0 <= time / p.time_base - p.pts < p.duration]
        return [line for packet in shown for part in packet.decode() for line in part.dialogue.decode().splitlines()]


@pytest.mark.parametrize("name", ["out.mkv", "out.mp4"])
@pytest.mark.parametrize("start", [0, 0.64])
def test_cues_that_start_together_or_overlap_are_all_shown(tmp_path, name, start):
    blocks = (f"1\n00:00:{a:06.3f} --> 00:00:{b:06.3f}\n{text}\n\n".replace(".", ",") for a, b, text in CUES)
    (tmp_path / "v.srt").write_text("".join(blocks))
    video = with_subtitles(write_video(tmp_path / "v.mp4", sign_frames()), tmp_path / "v.srt", tmp_path / "v.mkv")
    output = annotate_video(video, tmp_path / name, start=start).outputs[0]
    for time in (time for time in (0.05, 0.3, 0.55, 0.65, 0.75, 0.85, 0.95) if time > start):
        assert lines_on_screen(output, time - start) == [text for a, b, text in CUES if a <= time < b]
