"""Matching and ranking over the segments of a snapshot."""
