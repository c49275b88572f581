"""Executors, and the end of a run: processes and clocks, and no mathematics."""
