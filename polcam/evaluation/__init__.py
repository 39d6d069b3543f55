"""Scoring methods against a truth, and the statistics of captures."""
