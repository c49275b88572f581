"""The search for the shortest program: moves and an enumeration that feed one frontier, in rounds."""
