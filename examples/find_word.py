"""Say when a word is on screen. It needs the `read` extra.

python examples/find_word.py examples/sample.mp4 WORD
"""

import sys

from stream import track_video

video, wanted = sys.argv[1:]
for frame in track_video(video, read=True):
    for track in frame.ended:
        if wanted.casefold() in (track.text or "").casefold():
            print(f"{track.start:.2f} to {track.end:.2f} s: {track.text}")
