"""Stokes values, interpolation, and what a unit says about its clipped photosites."""
