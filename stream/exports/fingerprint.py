"""What tells a track file's video from another of the same name."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from stream.files import named_errors

PIECES, PIECE_BYTES = 64, 65536  # so that it costs the same for any length. Stored fingerprints depend on both


def fingerprint(files: Sequence[Path]) -> str:
    """A hash of the files' sizes and of pieces spread evenly through them, from the first byte to the last."""
    digest, pieces = hashlib.sha256(), max(PIECES // len(files), 2)
    for path in files:
        with named_errors(path), path.open("rb") as file:
            size = path.stat().st_size
            digest.update(size.to_bytes(8))
            for start in sorted({max(size - PIECE_BYTES, 0) * n // (pieces - 1) for n in range(pieces)}):
                file.seek(start)
                digest.update(file.read(PIECE_BYTES))
    return digest.hexdigest()[:32]
