"""Observations as exact cells, and the readers that make them."""
