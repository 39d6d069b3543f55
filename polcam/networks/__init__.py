"""The torch modules. Each is a plain `forward` with no global pooling or branch on data."""
