"""The generator of synthetic text."""
