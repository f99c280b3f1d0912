"""Print each new word that a camera sees, until Ctrl-C. A stream's address or a file will do as well.

python examples/follow_webcam.py /dev/video0
"""

import sys
from contextlib import suppress

from stream import follow_live

newest = 0
with suppress(KeyboardInterrupt):
    for frame in follow_live(sys.argv[1]):
        for word in frame.words[frame.words.tracks > newest]:
            print(f"{frame.time:.2f} s: word {word.track} at {word.box.round().tolist()}", flush=True)
        newest = frame.words.tracks.max(initial=newest)
