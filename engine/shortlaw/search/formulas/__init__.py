"""The lane that finds formulas: regression, autoregression, trends, seasons and change points."""
