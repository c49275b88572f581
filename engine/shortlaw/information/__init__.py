"""Information theory, in bits."""
