"""Labelled images, and how well a detector matches them."""
