"""The registers of a program that remembers, row by row, in rationals and balls."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from flint import arb, fmpq

from shortlaw.language import recursions
from shortlaw.language.memory import OBSERVED, Cascade, Chain, Plan, Running, Variance
from shortlaw.language.primitives import FILTERS, GARCH, HIDDEN, SEASON, SMOOTH, WALK
from shortlaw.language.terms import Primitive, Term
from shortlaw.machine.exact.context import Context
from shortlaw.machine.exact.intervals import Interval
from shortlaw.machine.exact.laws import is_unfolded
from shortlaw.machine.exact.measure import Measure
from shortlaw.machine.exact.reals import HALF, ONE, ZERO, Arithmetic, Number, Real, ball, opaque
from shortlaw.machine.exact.steps import Invalid, OutOfSteps, StepCounter, Unavailable, Undecided, finish

Plain = fmpq | arb
_STEPS_A_STAGE = 8
"""The work that is counted for one filter or state in one row, at the base precision."""
_NARROW = fmpq(1, 2**40)
"""Draws that are in no cells are taken to lie in one of this relative width."""


class Memory:
    """It catches up with the context whenever it is read. `evaluator` makes an `Evaluator` for a meter."""

    def __init__(self, plan: Plan, context: Context, evaluator: Callable[[StepCounter], Any]) -> None:
        self._plan, self._context, self._evaluator = plan, context, evaluator
        self._numbers: list[Number | None] = [None] * plan.size
        self._registers: list[_Cascade | _Variance | _Chain | _Running] = []
        self._stands_at: tuple[int, int] | None = None
        """The row and the precision."""
        self._reader: object = None
        self._is_busy = False

    def read(self, number: int, meter: StepCounter) -> Number | None:
        """None if it is not known yet."""
        context = self._context
        is_current = self._stands_at == (context.row, meter.precision) and self._reader is context.read_input
        if not (self._is_busy or is_current):
            row, reader, flag, left = context.row, context.read_input, context.knew_too_little, meter.left
            try:
                self._is_busy, self.meter, self._steps = True, meter, left
                self._catch_up(row, reader)
            finally:
                self._is_busy, meter.left = False, left
                context.row, context.read_input, context.knew_too_little = row, reader, flag
        return self._numbers[number]

    def _catch_up(self, row: int, reader: Any) -> None:
        """Each row has the whole budget. If one fails, the next read starts again."""
        context, (start, precision), self._stands_at = self._context, self._stands_at or (0, 0), None
        if precision != self.meter.precision or start > row:
            start, self._reader, self._numbers = 0, None, [None] * self._plan.size
            self._registers = [_KINDS[type(one)](one, self) for one in self._plan.registers]
        for context.row in range(start, row + 1):
            context.read_input = reader if context.row == row else context.read_recorded_input
            self.meter.left = self._steps
            if context.row > start or self._reader is not context.read_input:
                for one in self._registers:
                    numbers = one.numbers()
                    self._numbers[one.first : one.first + len(numbers)] = numbers
            if context.row < row:
                self._numbers[OBSERVED] = context.observation()
                for one in self._registers:
                    one.advance(context.position(context.row + 1) - context.position(context.row) - 1)
                for one in self._registers:
                    if isinstance(one, _Running):
                        self._numbers[one.first + 1] = self._numbers[one.first]
        self._stands_at, self._reader = (row, self.meter.precision), reader

    @property
    def position(self) -> int:
        return self._context.position(self._context.row)

    def value(self, term: Term) -> Number:
        number: Number = finish(self._evaluator(self.meter).value(term, (), last=True))
        return number

    def arguments(self, primitive: Primitive, terms: Sequence[Term]) -> list[Number]:
        numbers, checker = list(map(self.value, terms)), self._evaluator(self.meter)
        arguments = [HIDDEN.arguments[1]] * len(terms) if primitive is HIDDEN else primitive.arguments
        for argument, number in zip(arguments, numbers, strict=False):
            checker.check(primitive, argument, number)
        return numbers

    def seen(self, term: Term) -> Plain | None:
        """None if the row is a gap to this register, which could not have drawn it or lacks an input."""
        try:
            return _plain(self.value(term))
        except (Unavailable, Invalid):
            return None

    def mass(self, law: Term) -> arb:
        """Of the row's cell."""
        evaluator = self._evaluator(self.meter)
        measure = Measure(self.meter)
        value = self._context.observation()
        root = evaluator.branch(law)
        evaluator.unfold()
        if not is_unfolded(root):
            raise Undecided if evaluator.undecided else OutOfSteps
        self.meter.left = 256 * self._steps  # As in a score, measuring has an allowance of its own.
        measure.prepare(root)
        half = self._context.width / 2 or _NARROW * (abs(value) or _NARROW)
        mass = measure.mass(root, Interval(value - half, value + half, True, False))
        if not mass.is_final:
            raise Undecided
        self.meter.left = self._steps
        return mass.low

    def tamed(self, x: Any) -> Any:
        """Rationals would grow with every row. As a ball, one becomes exact if the precision rises."""
        return (
            arb(x) if isinstance(x, fmpq) and x.q != 1 and x.height_bits() > 2 * self.meter.precision else x
        )

    def root(self, x: Plain) -> Number:
        return Arithmetic(self.meter).power(x, HALF) if isinstance(x, fmpq) else opaque(x.sqrt())

    def charge(self, stages: int) -> None:
        self.meter.spent += _STEPS_A_STAGE * stages * self.meter.ball_cost // 2


def _plain(x: Number) -> Plain:
    return x.ball if isinstance(x, Real) else x


def _number(x: Plain) -> Number:
    return x if isinstance(x, fmpq) else ZERO if x.is_zero() else opaque(x)


class _Cascade:
    def __init__(self, register: Cascade, memory: Memory) -> None:
        self.first, self._seen, self._memory = register.first, register.seen, memory
        self._factors, self._periods, self._starts = [], [], []
        for primitive, terms in register.stages:
            numbers, arithmetic = memory.arguments(primitive, terms), Arithmetic(memory.meter)
            self._periods.append(int(arithmetic.floor(numbers.pop(0)).p) if primitive is SEASON else 1)
            if primitive.arguments[0].name == "r" and not arithmetic.compare(numbers[0], ONE):
                raise Invalid(f"in {primitive.spelling}, r must be below 1. For 1, write walk")
            *factors, variance = recursions.coefficients(
                FILTERS.index(primitive), *[*map(_plain, numbers), ZERO, ZERO][:2]
            )
            self._factors.append(factors)
            self._starts.append(
                (variance, recursions.UNSET if primitive in (WALK, SMOOTH) else recursions.STALE)
            )
        self._levels: dict[tuple[int, int], Any] = defaultdict(lambda: ZERO)
        self._variances: dict[tuple[int, int], Any] = {}
        self._status: dict[tuple[int, int], int] = {}

    def _slots(self, position: int) -> list[tuple[int, int]]:
        slots = [(stage, position % period) for stage, period in enumerate(self._periods)]
        for slot, start in zip(slots, self._starts, strict=True):
            if slot not in self._status:
                self._variances[slot], self._status[slot] = start
        return slots

    def numbers(self) -> list[Number | None]:
        slots, level, variance = self._slots(self._memory.position), ZERO, ONE
        for slot in slots:
            level, variance = level + self._levels[slot], variance * (1 + self._variances[slot])
        if any(self._status[slot] == recursions.UNSET for slot in slots):
            return [None, ONE]
        return [_number(level), self._memory.root(variance)]

    def advance(self, gaps: int) -> None:
        memory, value = self._memory, self._memory.seen(self._seen)
        for position in range(memory.position, memory.position + gaps + 1):
            slots, state = self._slots(position), (self._levels, self._variances, self._status)
            recursions.advance(self._factors, slots, *state, value, value is not None)
            for slot in slots:
                self._levels[slot] = memory.tamed(self._levels[slot])
                self._variances[slot] = memory.tamed(self._variances[slot])
            value = None
            memory.charge(len(slots))


class _Variance:
    def __init__(self, register: Variance, memory: Memory) -> None:
        self.first, self._seen, self._memory = register.first, register.seen, memory
        (w, a, b), arithmetic = memory.arguments(GARCH, register.numbers), Arithmetic(memory.meter)
        if arithmetic.compare(rest := arithmetic.subtract(ONE, arithmetic.add(a, b)), ZERO) <= 0:
            raise Invalid("in garch, a + b must be below 1")
        self._next = partial(recursions.next_variance, _plain(w), _plain(a), _plain(b))
        self._variance = _plain(arithmetic.divide(w, rest))

    def numbers(self) -> list[Number | None]:
        return [self._memory.root(self._variance)]

    def advance(self, gaps: int) -> None:
        for value in [self._memory.seen(self._seen), *[None] * gaps]:
            self._variance = self._memory.tamed(self._next(self._variance, value, value is not None))
            self._memory.charge(1)


class _Chain:
    """The weights are never scaled to sum to 1: sums and products of positive balls lose next to nothing."""

    def __init__(self, register: Chain, memory: Memory) -> None:
        self.first, self._laws, self._memory = register.first, register.laws, memory
        chances, count = memory.arguments(HIDDEN, register.numbers), len(register.laws)
        arithmetic, rows = Arithmetic(memory.meter), []
        for state in range(count):
            row, stay = chances[state * (count - 1) : (state + 1) * (count - 1)], list[Number]([ONE])
            for chance in row:
                stay = [arithmetic.subtract(stay[0], chance)]
            if arithmetic.compare(stay[0], ZERO) < 0:
                raise Invalid(
                    "in hidden, the probabilities of leaving a state must not add up to more than 1"
                )
            rows.append(list(map(ball, row[:state] + stay + row[state:])))
        self._into = list(zip(*rows, strict=True))
        self._weights = [arb(1)] * count

    def numbers(self) -> list[Number | None]:
        shares: list[Number | None] = []
        for state, own in enumerate(self._weights[:-1]):
            rest = sum(self._weights[state + 1 :], arb(0))
            if own > rest:  # As 1 less a small number, it keeps the digits of the other states.
                shares.append(Arithmetic(self._memory.meter).subtract(ONE, _number(rest / (own + rest))))
            else:
                shares.append(ZERO if own.is_zero() else opaque(own / (own + rest)))
        return shares

    def advance(self, gaps: int) -> None:
        weights = self._weights
        try:
            pairs = zip(weights, self._laws, strict=True)
            joint = [own if own.is_zero() else own * self._memory.mass(law) for own, law in pairs]
            weights = weights if all(own.is_zero() for own in joint) else joint
        except (Unavailable, Invalid):
            pass  # The row is a gap to the chain.
        for _ in range(gaps + 1):
            weights = [sum(map(arb.__mul__, weights, column), arb(0)) for column in self._into]
            self._memory.charge(len(weights))
        self._weights = weights


class _Running:
    def __init__(self, register: Running, memory: Memory) -> None:
        self.first, self._register, self._memory = register.first, register, memory
        self._before: Number | None = None
        self._value: Number | None = None

    def numbers(self) -> list[Number | None]:
        try:
            value = self._memory.value(
                self._register.start if self._before is None else self._register.update
            )
        except Unavailable:
            self._value = self._before
        else:
            parts = (value.offset, value.scale) if isinstance(value, Real) else (value,)
            is_vast = any(self._memory.tamed(part) is not part for part in parts)
            self._value = opaque(ball(value)) if is_vast else value
        return [self._value]

    def advance(self, gaps: int) -> None:
        self._before = self._value


_KINDS: dict[type, Any] = {Cascade: _Cascade, Variance: _Variance, Chain: _Chain, Running: _Running}
