"""Draws a run's history and probes."""
