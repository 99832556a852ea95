"""Runs published benchmarks and judges the results."""
