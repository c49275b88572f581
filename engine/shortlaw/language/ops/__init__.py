"""The functions of numbers. Each is declared once, and every other part of the system reads it from here."""

from shortlaw.language.ops.arithmetic import ARITHMETIC
from shortlaw.language.ops.declaration import Map, Op, Rising
from shortlaw.language.ops.functions import FUNCTIONS

__all__ = ["FUNCTION_OF", "INVERSES", "MAPS", "OPS", "Map", "Op", "Rising"]

OPS = (*ARITHMETIC, *FUNCTIONS)
FUNCTION_OF = {map_: op for op in OPS for map_ in op.maps}
"""For each map of a law, the function that it applies to a draw. The two take their arguments alike."""
MAPS = tuple(FUNCTION_OF)
INVERSES = tuple(row.inverse for row in MAPS if isinstance(row, Rising) and row.inverse not in OPS)
"""Those that the machines need, but that programs cannot name."""
