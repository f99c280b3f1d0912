"""Tracking that never waits, and the server that shows it over WebRTC."""
