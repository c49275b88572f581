"""The search for the shortest program: two lanes that feed one frontier, in rounds."""
