"""What a statistician wants beside the shortest program: estimates, a law for new data, and a check."""
