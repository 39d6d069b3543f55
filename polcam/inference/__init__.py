"""Padding, tiling and running a network."""
