"""Writes cases for OpenFOAM, and reads their results."""
