"""The weights that ship with polcam, each with its recipe and model card."""
