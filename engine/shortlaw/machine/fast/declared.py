"""What the families and the rising maps declare, as arrays that compiled code can read."""

from typing import Any

import numpy as np

from shortlaw.language.families import FAMILIES, Family
from shortlaw.language.ops import FUNCTION_OF, Rising
from shortlaw.language.terms import Role
from shortlaw.machine.fast.balls import ROUNDING
from shortlaw.machine.fast.dependencies import names_in
from shortlaw.machine.fast.layout import FIRST_LAW, Opcode, Records, opcode_of

FIRST_FAMILY = int(Opcode.FAMILY)
LOCATION, SCALE, SHAPE = Role.LOCATION.value, Role.SCALE.value, Role.SHAPE.value

# Each is indexed by family.
ARITY = np.array([len(family.arguments) for family in FAMILIES])
IS_DISCRETE = np.array([family.discrete for family in FAMILIES])
IS_LOG_CONCAVE = np.array([family.log_concave for family in FAMILIES])
IS_UNIMODAL = np.array([family.unimodal for family in FAMILIES])
HAS_LOCATION = np.array([any(a.role is Role.LOCATION for a in family.arguments) for family in FAMILIES])
HAS_CDF = np.array([family.cdf is not None for family in FAMILIES])
_INCOMPLETE = {"gamma_cdf", "beta_cdf", "student_cdf"}
USES_COMPLEMENT = np.array([bool(f.cdf and _INCOMPLETE & set(f.cdf.__code__.co_names)) for f in FAMILIES])

_MOST_ARGUMENTS, _SIGNS = 3, {"-": -1, "?": 0, "+": 1}
# Packed, since numba does not align a constant array of records.
_RULE = np.dtype(
    [(name, "f8") for name in ("low", "high", "drift", "widens")]
    + [("role", "i2"), ("low_allowed", "?"), ("whole", "?")]
)


def _rules(family: Family) -> list[tuple[float, ...]]:
    signs = (
        map(_SIGNS.__getitem__, text.ljust(_MOST_ARGUMENTS, "?")) for text in (family.drifts, family.widens)
    )
    return [
        (a.low, a.high, drift, widens, a.role.value, a.low_allowed, a.whole)
        for a, drift, widens in zip(family.arguments_for(_MOST_ARGUMENTS), *signs, strict=True)
    ]


RULES = np.array([_rules(family) for family in FAMILIES], _RULE)
"""By family and argument."""

_RISING = np.dtype(
    [(name, "f8") for name in ("low", "high", "image_low", "image_high", "image_error")]
    + [("function", "i2"), ("inverse", "i2"), ("exists", "?")]
)


def _rising_maps() -> Records:
    rows = np.zeros(FIRST_FAMILY, _RISING)
    for row, op in FUNCTION_OF.items():
        if isinstance(row, Rising):
            image = row.image_in_floats
            error = 0.0 if row.unit is None else 2 * ROUNDING * np.abs(image).max()
            rows[opcode_of(row)] = *row.domain, *image, error, opcode_of(op), opcode_of(row.inverse), True
    return rows


RISING = _rising_maps()
"""By opcode."""


def check_rules(*functions: Any, last: str) -> None:
    """Between them, these compiled functions must name every law but the one that their last branch serves.

    Otherwise a new law would silently take that branch.
    """
    named = {last, *(name for one in functions for name in names_in(one.function.__code__))}
    for op in list(Opcode)[FIRST_LAW:FIRST_FAMILY]:
        if op.name not in named and not RISING[op]["exists"]:
            raise TypeError(f"{op.name.lower()} has no rule in {functions[0].function.__module__}")
