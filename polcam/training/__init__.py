"""Scenes, losses and the loop."""
