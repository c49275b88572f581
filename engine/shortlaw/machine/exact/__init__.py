"""The reference machine: exact rationals and certified balls, under a budget of steps."""
