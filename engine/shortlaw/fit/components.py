"""One law of a flat mixture, as the fast machine runs it: with a hole for each parameter and each formula."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shortlaw.fit.models import as_mixture, has_atoms, is_formula, value_of
from shortlaw.fit.work import Meter
from shortlaw.language.primitives import HOLE
from shortlaw.language.slots import Type
from shortlaw.language.terms import Argument, Term
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers, Opcode, Records

_BARE_HOLE = Term(HOLE)

Slot = tuple[Term, Argument | None]
"""A hole that holds a parameter; or a formula, with the argument in which it stands."""


class Component(NamedTuple):
    code: Records
    holes: Integers
    """The places of the holes in the code."""
    slots: list[Slot]
    """What fills each."""
    has_atoms: bool


@lru_cache(maxsize=256)
def component(law: Term, symbols: int | None) -> Component:
    slots: list[Slot] = []

    def emptied(term: Term, argument: Argument | None) -> Term:
        if term.primitive is HOLE or (term.type is Type.NUMBER and is_formula(term)):
            slots.append((term, argument if is_formula(term) else None))
            return _BARE_HOLE
        term = as_mixture(term)  # The kernel for a fit runs straight through, and cannot branch.
        arguments = term.primitive.arguments_for(len(term.args))
        return Term(term.primitive, tuple(map(emptied, term.args, arguments)), term.value)

    return Component(*_code(emptied(law, None), symbols), slots, has_atoms(law))


@lru_cache(maxsize=4096)
def _code(shape: Term, symbols: int | None) -> tuple[Records, Integers]:
    code = compile_term(shape, symbols)
    return code, np.flatnonzero(code["op"] == Opcode.HOLE)


def log_masses_of(
    law: Term, rows: Floats | None, low: Floats, high: Floats, meter: Meter, symbols: int | None = None
) -> Floats:
    """For each row of values for a fixed law's holes, or for its own: the log mass of each interval."""
    own = component(law, symbols)
    rows = np.array([[value_of(term) for term, _ in own.slots]], float) if rows is None else rows
    masses, steps = log_masses(own.code, rows, np.zeros(rows.shape), low, high, math.inf, ESTIMATE, False)
    meter.charge(steps + 2 * masses.size)
    return masses
