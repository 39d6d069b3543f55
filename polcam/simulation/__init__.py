"""The virtual camera, and scenes for it."""
