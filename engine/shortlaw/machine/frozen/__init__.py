"""One program as a distribution over floats: densities, tails, quantiles and moments, for whole arrays."""
