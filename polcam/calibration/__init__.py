"""What brackets, darks and flats reveal about a camera. Merge runs the same fits on its input."""
