"""The certified bits of a joint law. Those of its lines add up, unless they read a hidden class."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np
from flint import arb, ctx, fmpq

from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Places
from shortlaw.information.contexts import ranked
from shortlaw.language.joint import Joint, Line
from shortlaw.language.primitives import INPUT, LITERAL, literal
from shortlaw.language.terms import Term
from shortlaw.machine.exact.bit_sum import BitSum
from shortlaw.machine.exact.context import Context
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.intervals import Interval
from shortlaw.machine.exact.measure import Measure
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.exact.run import DEFAULT_STEPS, Status, score
from shortlaw.machine.exact.steps import BASE_PRECISION, Invalid, OutOfSteps, StepCounter, Undecided
from shortlaw.machine.grouping import grouped, one_of_each, rows_of
from shortlaw.machine.joint.variables import Variables

T = TypeVar("T")
_MOST_PRECISION = 1 << 13
"""In bits. What is still undecided there counts as out of steps."""


class Bits(NamedTuple):
    """Of some lines, by variable. Each is certified, and rounded as a column's score is."""

    status: Status
    bits: dict[int, Fraction]
    reason: str = ""


def parts_of(joint: Joint) -> list[tuple[Line, ...]]:
    """The groups of lines that can be scored apart."""
    blended = tuple(filter(joint.reads_class, joint.chain))
    return [blended] * bool(blended) + [(line,) for line in joint.chain if not joint.reads_class(line)]


def joint_bits(joint: Joint, variables: Variables, steps: int = DEFAULT_STEPS) -> Bits:
    for column in set(variables.layout.gapped) - set(joint.layout.gapped):
        name = quoted(variables[column].field.name)
        return Bits(Status.IMPOSSIBLE, {}, f"{name} has gaps, and the law has no line for those")
    found: dict[int, Fraction] = {}
    for lines in parts_of(joint):
        if (part := part_bits(lines, joint.classes, variables, steps)).status is not Status.OK:
            return part
        found |= part.bits
    return Bits(Status.OK, found)


def part_bits(
    lines: Sequence[Line], classes: Term | None, variables: Variables, steps: int = DEFAULT_STEPS
) -> Bits:
    variable, parents, law = lines[0]
    unsettled = f"its score was not settled within {steps:,} steps"
    if classes and variables.layout.hidden in parents:
        try:
            return with_enough_digits(lambda: _blended_bits(lines, classes, variables, steps))
        except Invalid as fault:
            return Bits(Status.INVALID, {}, str(fault))
        except OutOfSteps:
            return Bits(Status.OUT_OF_STEPS, {}, unsettled)
    verdict = score(law, variables.observations(variable, parents), steps)
    if verdict.data_bits is None:
        reason = verdict.reason or unsettled
        return Bits(verdict.status, {}, f"for {quoted(variables[variable].field.name)}, {reason}")
    return Bits(Status.OK, {variable: verdict.data_bits})


def with_enough_digits(work: Callable[[], T]) -> T:
    """Raises OutOfSteps if no precision decides it."""
    precision = BASE_PRECISION
    while precision <= _MOST_PRECISION:
        try:
            with ctx.workprec(precision):
                return work()
        except Undecided:
            precision *= 4
    raise OutOfSteps


def in_class(line: Line, number: int) -> Term:
    """Its law for one class, which is its last input."""

    def known(term: Term) -> Term:
        if term.primitive is INPUT and term.value == len(line.parents) - 1:
            return literal(number)
        args = tuple(map(known, term.args))
        if term.primitive.spelling == "by" and args[0].primitive is LITERAL:
            return args[1 + int(args[0].value // 1) % (len(args) - 1)]
        return term._replace(args=args)

    return known(line.law)


def cell_masses(law: Term, data: Observations, steps: int) -> tuple[list[arb], Places]:
    """The different masses that the rows' cells have, and each row's place among those."""
    rows, context, half = rows_of(data), Context.of(data), rational(data.resolution / 2)
    groups, masses = grouped(law, rows, np.arange(len(rows.places)), by_outcome=True), []
    for context.row in groups.members.tolist():
        meter = StepCounter(steps, ctx.prec)
        evaluator, measure = Evaluator(meter, context), Measure(meter)
        measure.prepare(root := evaluator.run(law))
        low = fmpq(2 * data.cells[rows.places[context.row]] - 1) * half
        mass = measure.mass(root, Interval(low, low + 2 * half, True, False))
        if not mass.is_final and not (evaluator.undecided or measure.undecided):
            raise OutOfSteps
        masses.append(mass.low.union(mass.high))
    return masses, groups.places


def _blended_bits(lines: Sequence[Line], classes: Term, variables: Variables, steps: int) -> Bits:
    """A line's bits are those that it adds to the lines before it, summed over the classes."""
    total = sum(weight.value for weight in classes.args)
    shares = [[arb(rational(weight.value / total)) for weight in classes.args]]
    groups, found, before = np.zeros(variables.n, np.int64), {}, Fraction(0)
    for line in lines:
        known = variables.known(line.variable)
        data = variables.observations(line.variable, line.parents[:-1], merges=False)
        factors = []
        for number in range(len(classes.args)):
            masses, own = cell_masses(in_class(line, number), data, steps)
            places = np.full(variables.n, len(masses))
            places[known] = own
            factors.append(([*masses, arb(1)], places))
        earlier, size = groups, len(shares)
        for masses, places in factors:
            _, groups, counts = ranked(groups * len(masses) + places, size * len(masses))
            size = len(counts)
        members = one_of_each(groups, size, np.arange(variables.n))
        shares = [
            [
                share * masses[places[row]]
                for share, (masses, places) in zip(shares[earlier[row]], factors, strict=True)
            ]
            for row in members.tolist()
        ]
        sums, tally = [sum(own, arb(0)) for own in shares], BitSum(np.inf, hurry=False)
        if any(one.is_zero() for one in sums):
            name = quoted(variables[line.variable].field.name)
            return Bits(Status.IMPOSSIBLE, {}, f"for {name}, no class gives mass to an observed row")
        tally.add_nats(
            -sum((count * one.log() for count, one in zip(counts.tolist(), sums, strict=True)), arb(0))
        )
        if (bits := tally.certified()) is None:
            raise Undecided
        found[line.variable], before = bits - before, bits
    return Bits(Status.OK, found)
