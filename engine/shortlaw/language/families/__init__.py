"""The named distributions. Each is declared once, and every other part of the system reads it from here."""

from shortlaw.language.families.continuous import CONTINUOUS
from shortlaw.language.families.declaration import Family
from shortlaw.language.families.discrete import DISCRETE

__all__ = ["FAMILIES", "Family"]

FAMILIES = (*DISCRETE, *CONTINUOUS)
