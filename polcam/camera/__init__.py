"""Cameras behind one protocol, and the capture logic above it."""
