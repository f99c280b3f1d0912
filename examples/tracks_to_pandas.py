"""Load a track file into pandas, and list the words that stay longest.

python examples/tracks_to_pandas.py sample.tracks.json
"""

import sys

import pandas as pd

from stream import load_tracks

saved = load_tracks(sys.argv[1])
words = pd.json_normalize(saved.frames, "words", ["frame", "time"])  # a row for each word on each frame
tracks = pd.DataFrame(saved.tracks).set_index("track")
tracks["seconds"] = tracks["end"] - tracks["start"]
tracks["frames"] = words.groupby("track").size()
print(tracks.nlargest(10, "seconds")[["start", "seconds", "frames", "text"]])
