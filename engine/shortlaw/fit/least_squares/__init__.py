"""Weighted least squares on formulas. It only guesses where a fit should start."""
