"""The search for a joint law. Each line comes from the search for one column."""
