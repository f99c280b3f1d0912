"""Names that stand for several files."""

from contextlib import closing

import pytest
from clips import sign_frames, write_video
from PIL import Image

from stream.video.source import Source
from textdet import TextdetError

CONCAT = b"ffconcat version 1.0\n# file unused.ts\nfile 'a.ts'\r\n  file parts/b.ts\nfile a.ts\n"
HLS = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.2,\na.ts\n#EXTINF:0.2,\nparts/b.ts\n#EXT-X-ENDLIST\n"
MASTER = b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\ninner.m3u8\n"
EMPTY_ID3_TAG = b"ID3\x04\0\0\0\0\0\0"  # FFmpeg looks past it for a signature


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "inner.m3u8").write_bytes(HLS)
    for name in "a.ts", "parts/b.ts", "unused.ts":
        write_video(tmp_path / name, sign_frames(5))
    return tmp_path


def files_and_length(name):
    with closing(Source(name)) as source:
        return source.files, len(list(source.frames()))


@pytest.mark.parametrize(
    ("name", "content", "parts", "length"),
    [
        ("list.ffconcat", CONCAT, ["a.ts", "parts/b.ts"], 15),
        ("list.m3u8", HLS, ["a.ts", "parts/b.ts"], 10),
        ("master.m3u8", MASTER, ["inner.m3u8", "a.ts", "parts/b.ts"], 10),
    ],
)
def test_a_playlist_names_its_files(folder, name, content, parts, length):
    (folder / name).write_bytes(content)
    assert files_and_length(folder / name) == ([folder / part for part in (name, *parts)], length)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(CONCAT, "list of other files"), (HLS, "list of other files"), (EMPTY_ID3_TAG + CONCAT, "not a video")],
)
def test_a_playlist_named_as_a_video_is_not_followed(folder, content, cause):
    (folder / "list.mp4").write_bytes(content)
    with pytest.raises(TextdetError, match=cause):
        Source(folder / "list.mp4")


def test_a_missing_segment_is_reported(tmp_path):
    options = {"g": "5", "sc_threshold": "0"}
    playlist = write_video(tmp_path / "v.m3u8", sign_frames(15), options=options, muxer={"hls_time": "0.2"})
    (tmp_path / "v1.ts").unlink()
    with closing(Source(playlist)) as source:
        assert (len(list(source.frames())), source.skipped) == (10, [[0.2, 0.4]])


def test_a_playlist_that_includes_itself_is_refused(folder):
    (folder / "loop.ffconcat").write_bytes(CONCAT + b"file loop.ffconcat\n")
    with pytest.raises(TextdetError, match="includes itself"):
        Source(folder / "loop.ffconcat")


@pytest.mark.parametrize(("pattern", "first"), [("f%03d.png", 1), ("%d.jpg", 98)])
def test_a_pattern_stands_for_its_images(tmp_path, pattern, first):
    (folder := tmp_path / "100%d").mkdir()
    images = [folder / (pattern % number) for number in range(first, first + 4)]
    for path, frame in zip([*images, folder / "f7.png"], sign_frames(5), strict=True):
        Image.fromarray(frame).save(path)
    assert files_and_length(folder / pattern) == (images, 4)
    images[1].unlink()
    with pytest.raises(TextdetError, match=f"{images[1].name} is missing"):
        Source(folder / pattern)
    images[0].rename(folder / pattern)
    assert files_and_length(folder / pattern) == ([folder / pattern], 1)
