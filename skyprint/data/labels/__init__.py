"""Readers of the files that labelling tools and detectors write."""
