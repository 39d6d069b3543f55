"""Here rather than in the package's metadata, which takes 20 ms to read."""

VERSION = "0.2.0"
