"""Give it data; it returns the shortest program that explains the data."""
