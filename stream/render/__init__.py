"""Drawing on frames, and writing them as video."""
