"""Sources: from a file, stream or camera to timed, upright frames."""
