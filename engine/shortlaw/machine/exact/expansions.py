"""The digits of a constant, all from one evaluation. Row by row they would take quadratic time."""

import math

import numpy as np
from flint import ctx, fmpz

from shortlaw.data.rows import Places
from shortlaw.language.needs import varies
from shortlaw.language.primitives import LITERAL, TIME, literal
from shortlaw.language.terms import Term
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.steps import BASE_PRECISION, Invalid, OutOfSteps, StepCounter, Undecided, finish

LARGEST_BASE = 36
"""FLINT writes the digits, as 0 to 9 and a to z."""
_BALL_OPERATIONS = 400
"""The budget for the constant, in operations at its precision."""
_BITS_A_STEP = 4
"""So many bits of precision are counted as one step of work."""
_SPARE_BITS = 1 << 15
"""Beyond those of the digits, for a whole part that is long."""


def expansion(term: Term, count: int, meter: StepCounter) -> Places | None:
    """The values at t = 1, ..., count, if the term is `floor(x) % k` and x grows k times with each row."""
    if term.primitive.name != "modulo" or term.args[0].primitive.name != "floor":
        return None
    (x,), base = term.args[0].args, term.args[1].value if term.args[1].primitive is LITERAL else 0
    if base not in range(2, LARGEST_BASE + 1) or not _grows(x, term.args[1]):
        return None
    for spare in (2 * BASE_PRECISION, _SPARE_BITS):
        precision = math.ceil(count * math.log2(base)) + spare
        meter.spent += precision // _BITS_A_STEP
        if (digits := last_digits(_at(x, count), int(base), count, precision)) is not None:
            return digits
    return None


def last_digits(constant: Term, base: int, count: int, precision: int) -> Places | None:
    """Of its floor, which gains leading zeros if it is short. None if this precision cannot tell."""
    meter = StepCounter(0, precision)
    meter.left = _BALL_OPERATIONS * meter.ball_cost
    evaluator = Evaluator(meter)
    try:
        with ctx.workprec(precision):
            whole = evaluator.arithmetic.floor(finish(evaluator.value(constant, ()))).p
    except (Invalid, OutOfSteps, Undecided):
        return None
    text = (whole % fmpz(base) ** count).str(base).rjust(count, "0")
    codes = np.frombuffer(text.encode(), np.uint8).astype(np.int64)
    return np.where(codes < ord("a"), codes - ord("0"), codes - ord("a") + 10)


def _at(term: Term, time: int) -> Term:
    return (
        literal(time)
        if term.primitive is TIME
        else term._replace(args=tuple(_at(x, time) for x in term.args))
    )


def _grows(term: Term, base: Term) -> bool:
    """Whether it is base ^ (t + c), times or over constants."""
    if term.primitive.name == "power":
        return term.args[0] == base and _counts_rows(term.args[1])
    inner = _varying_operand(term, either=("multiply", "negate"), first="divide")
    return inner is not None and _grows(inner, base)


def _counts_rows(term: Term) -> bool:
    inner = _varying_operand(term, either=("add",), first="subtract")
    return term.primitive is TIME or (inner is not None and _counts_rows(inner))


def _varying_operand(term: Term, either: tuple[str, ...], first: str) -> Term | None:
    """The only operand that varies, if the primitive allows it in that place."""
    places, name = [place for place, arg in enumerate(term.args) if varies(arg)], term.primitive.name
    return (
        term.args[places[0]]
        if (name in either and len(places) == 1) or (name, places) == (first, [0])
        else None
    )
