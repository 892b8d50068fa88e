"""Sorts the phrases of a linking into conditions, dimensions and the cues that are left."""
