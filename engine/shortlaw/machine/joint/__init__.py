"""A joint law on a table."""
