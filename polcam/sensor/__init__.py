"""The sensor's layout and formats, and the typed values that pass between stages."""
