"""The shortest two-stage description of a contingency table."""
