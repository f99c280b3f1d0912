"""Frames to results: keyframes, detection, tracking and reading, for files and live."""
