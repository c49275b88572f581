"""The parts of `formula`. Importing any of them imports sympy."""
