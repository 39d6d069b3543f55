"""Joining the frames of a bracket."""
