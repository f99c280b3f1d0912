"""Maximally stable extremal regions (MSER) of each colour channel, from its component trees."""
