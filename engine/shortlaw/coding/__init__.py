"""Bit strings and prefix-free codes for integers."""
