"""Fit the Kalman filter's acceleration noise to word tracks of real hand-held video.

python benchmarks/fit_motion.py DATA/motion
"""

import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

RATE = 30  # the files do not say


def main(folder: Path) -> None:
    pairs = []
    for path in sorted(folder.glob("*.gz")):
        centres = defaultdict(dict)
        for frame in json.loads(gzip.decompress(path.read_bytes()))["frames"]:
            for word in frame["words"]:
                centres[word["track"]][frame["frame"]] = np.mean(word["quad"], axis=0)
        for seen in centres.values():
            bend = {n: seen[n + 1] - 2 * seen[n] + seen[n - 1] for n in seen if n - 1 in seen and n + 1 in seen}
            pairs += [(bend[n], bend[n + 1]) for n in bend if n + 1 in bend]
    # With white acceleration q dt^3 = a and labels that jitter by r, second differences have variance
    # 2a/3 + 6r, and neighbouring ones have covariance a/6 - 4r.
    first, second = np.moveaxis(pairs, 1, 0)
    a, r = np.linalg.solve([[2 / 3, 6], [1 / 6, -4]], [np.mean(first * first), np.mean(first * second)])
    print(f"{len(pairs)} samples: ACCELERATION = {a * RATE**3:.2g}, with label jitter of {r**0.5:.1f} px")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
