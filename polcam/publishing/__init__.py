"""Sessions as a data set."""
