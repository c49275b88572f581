"""From a file or from Python values to observations.

1. A `Source` (in `sources/`) has named columns, and gives each as a `RawColumn`.
2. `typed.py` makes a `Column` of it: numbers, labels or dates, with gaps.
3. `cells.py` puts a column in cells, or makes an `Input` of it.

`assembly.py` takes these steps for the columns that the user chose, and returns `Observations`.
"""
