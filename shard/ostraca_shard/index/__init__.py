"""Immutable segments: their format, and how they are built and merged."""
