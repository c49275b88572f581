"""Bit strings, prefix-free codes for integers, the arithmetic coder and the Shannon code."""
