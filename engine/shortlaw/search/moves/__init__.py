"""The moves of the one search. `table.py` lists them."""
