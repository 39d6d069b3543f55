"""The profiles that come with polcam, each usable by its name: `--calib srgb`."""
