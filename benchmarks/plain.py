"""What textdet's speed on video is set against: decoding with PyAV, or also encoding as `annotate` does.

python benchmarks/plain.py VIDEO [OUT.mp4]
"""

import sys

import av


def main(video: str, copy: str | None = None) -> None:
    with av.open(video) as given:
        source = given.streams.video[0]
        source.cctx.thread_type = "AUTO"
        if copy is None:
            for _ in given.decode(source):
                pass
            return
        from stream.render.writer import ENCODER_THREADS, X264

        with av.open(copy, "w") as output:
            stream = output.add_stream("h264", source.average_rate, X264, time_base=source.time_base)
            stream.cctx.width, stream.cctx.height = source.cctx.width, source.cctx.height
            stream.cctx.thread_type, stream.cctx.thread_count = ENCODER_THREADS
            for frame in given.decode(source):
                frame.pict_type = av.video.frame.PictureType.NONE
                output.mux(stream.encode(frame))
            output.mux(stream.encode(None))


if __name__ == "__main__":
    main(*sys.argv[1:])
