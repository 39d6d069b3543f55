"""From codes to light."""
