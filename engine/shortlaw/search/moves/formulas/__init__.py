"""Formulas by least squares: good first guesses for any real argument of a model."""
