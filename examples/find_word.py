"""Say when a word or a phrase is on screen. Each video is read only once, into textdet.db in the current folder.

python examples/find_word.py examples/sample.mp4 "keeps its number"
"""

import sys

from stream import index_videos, search_index

if __name__ == "__main__":  # the videos are read in other processes, which import this file
    *videos, query = sys.argv[1:]
    for outcome in index_videos(videos, "textdet.db"):
        if outcome.error:
            print(outcome.error, file=sys.stderr)
    for hit in search_index("textdet.db", query):
        print(f"{hit.video.name}, {hit.start:.2f} to {hit.end:.2f} s: {hit.text}")
