"""Runs a program's control flow and arithmetic, to unfold the law that it describes."""

from collections import deque
from collections.abc import Iterable
from functools import partial
from itertools import count
from math import inf, isqrt
from typing import Any, NamedTuple

from flint import fmpq

from shortlaw.language.families import Family
from shortlaw.language.memory import MISPLACED, Recall
from shortlaw.language.ops import Op
from shortlaw.language.parser import meaning
from shortlaw.language.primitives import (
    ANYTHING,
    AT,
    BY,
    BY_LAW,
    CLIP,
    CONTEXTUAL,
    COUNT_OF,
    DIGIT,
    DIVISOR_SUM,
    EXACTLY,
    FIRST_LESS,
    FIRSTS,
    GUARDS,
    INFINITY,
    INPUT,
    ITERATE,
    LINEAR,
    LITERAL,
    LOOPS,
    MISSING,
    MIX,
    PAST,
    PRODUCT,
    RECALLED,
    SOFTMAX,
    STATEFUL,
    SUM,
    TIME,
    TRUNCATE,
    WEIGHTED,
    linear_meaning,
    softmax_meaning,
)
from shortlaw.language.terms import Argument, Primitive, Term
from shortlaw.machine.exact.context import Context
from shortlaw.machine.exact.laws import Branch, Law
from shortlaw.machine.exact.memory import Memory
from shortlaw.machine.exact.reals import ONE, ZERO, Arithmetic, Number, exact_end, is_whole, rational
from shortlaw.machine.exact.steps import (
    Invalid,
    OutOfSteps,
    StepCounter,
    Task,
    Thread,
    Unavailable,
    Undecided,
)

_CONTEXTUAL = frozenset(CONTEXTUAL)
_OWN_ORDER = frozenset((LINEAR, SOFTMAX, BY, BY_LAW, *GUARDS, *LOOPS, *STATEFUL, RECALLED))
"""They do not simply work out each argument once."""
_TURNS = 16
"""How long a branch runs before the next has its go."""
_TRIALS_A_STEP = 16
"""Of the trial divisions that find the divisors of a number."""


class _Function(NamedTuple):
    body: Term
    names: tuple[Any, ...]


class Evaluator:
    """Everything is evaluated at once, except the branches of `mix`, which wait in a queue."""

    def __init__(self, meter: StepCounter, context: Context | None = None) -> None:
        self.meter = meter
        self.context = context or Context()
        self.arithmetic = Arithmetic(meter)
        self.waiting: deque[Branch] = deque()
        self.undecided = False

    def branch(self, term: Term, names: tuple[Any, ...] = ()) -> Branch:
        self.meter.spend(2)
        self.waiting.append(Branch(term, names, Thread(self.value(term, names, last=True))))
        return self.waiting[-1]

    def run(self, program: Term, pause_after: float = inf) -> Branch:
        """The law of the context's row, unfolded as far as the steps reach."""
        try:
            root = self.branch(program)
            self.unfold(pause_after)
        except Unavailable:
            self.waiting.clear()
            self.undecided = False
            root = self.branch(ANYTHING())
            self.unfold()
        return root

    def unfold(self, pause_after: float = inf) -> None:
        """Gives the branches turns until all have ended. One that is stuck holds up no other."""
        pause_at = self.meter.spent + pause_after
        while self.waiting and self.meter.spent < pause_at:
            branch = self.waiting.popleft()
            if self.advance(branch):
                self.waiting.append(branch)

    def advance(self, branch: Branch) -> bool:
        """Gives a branch one go, and says whether it can use another."""
        if branch.thread is not None:
            try:
                if not branch.thread.advance(_TURNS):
                    return True
                branch.law = branch.thread.result
            except Undecided:
                self.undecided = True
            except OutOfSteps:
                pass
            branch.thread = None
        return False

    def value(self, term: Term, names: tuple[Any, ...], last: bool = False) -> Task[Any]:
        """`last` says that nothing else is left to do in this task, so a call can reuse it."""
        while True:
            self.meter.spend(1)
            primitive, args = term.primitive, term.args
            spelling = primitive.spelling
            if primitive is LITERAL:
                return rational(term.value)
            if spelling == "name" and not args:
                return names[term.value]
            if spelling == "let":
                term, names = args[1], ((yield from self.value(args[0], names)), *names)
                continue
            if spelling == "define":
                term, names = args[1], (_Function(args[0], names), *names)
                continue
            if primitive is MIX:
                return self.mix((yield from self.value(args[0], names)), args[1:], names)
            if primitive in _OWN_ORDER:
                return (yield from self.in_own_order(term, names))
            values = []
            for arg in args[:2] if spelling in ("<", "==") else args:
                values.append((yield from self.value(arg, names)))
            if spelling in ("<", "=="):
                holds = self.arithmetic.compare(*values) == (-1 if spelling == "<" else 0)
                term = args[2] if holds else args[3]
            elif spelling == "name":
                function = names[term.value]
                term, names = function.body, (*reversed(values), function, *function.names)
                if not last:
                    self.meter.spend(4)  # A frame is kept, and memory is paid for in steps.
                    return (yield self.value(term, names, last=True))
                yield None
            elif primitive in _CONTEXTUAL:
                return (yield from self.contextual(term, values))
            elif primitive.means is not None:
                term, names = meaning(primitive, self.context.symbols), tuple(reversed(values))
            elif isinstance(primitive, Op):
                return self.arithmetic.apply(primitive, *values)
            elif primitive is INFINITY:
                return term.value
            else:
                return self.law(primitive, values)

    def in_own_order(self, term: Term, names: tuple[Any, ...]) -> Task[Any]:
        primitive, args = term.primitive, term.args
        if primitive is RECALLED:
            return self.context.recalled(partial(self.recalled, term.value))
        if primitive in STATEFUL:  # Lowering leaves it only where it has no meaning.
            raise Invalid(MISPLACED)
        if primitive in LOOPS:
            return (yield from self.loop(term, names))
        if primitive in GUARDS:
            knew_too_little = self.context.knew_too_little
            try:
                value = yield from self.value(args[0], names)
                return ZERO if primitive is MISSING else value
            except Unavailable:
                self.context.knew_too_little = knew_too_little
            return ONE if primitive is MISSING else (yield from self.value(args[1], names))
        if primitive.spelling == "by":
            index = self.arithmetic.floor((yield from self.value(args[0], names)))
            return (yield from self.value(args[1 + int(index.p % (len(args) - 1))], names))
        return (
            yield from self.value(
                linear_meaning(term) if primitive is LINEAR else softmax_meaning(term), names
            )
        )

    def recalled(self, recall: Recall, context: Context) -> Number | None:
        if recall.plan not in context.memories:
            context.memories[recall.plan] = Memory(recall.plan, context, partial(Evaluator, context=context))
        number: Number | None = context.memories[recall.plan].read(recall.number, self.meter)
        return number

    def loop(self, term: Term, names: tuple[Any, ...]) -> Task[Number]:
        primitive, args, arithmetic = term.primitive, term.args, self.arithmetic
        total: Number = ONE if primitive is PRODUCT else ZERO
        if primitive is ITERATE:
            total, args = (yield from self.value(args[0], names)), args[1:]
        bound = int(arithmetic.floor((yield from self.value(args[0], names))).p)
        for index in map(fmpq, self.indexes(primitive, bound)):
            inner = (index, total, *names) if primitive is ITERATE else (index, *names)
            value = yield from self.value(args[1], inner)
            if primitive in (COUNT_OF, *FIRSTS):
                order = arithmetic.compare(value, (yield from self.value(args[2], inner)))
                value = ONE if order == (-1 if primitive is FIRST_LESS else 0) else ZERO
                if primitive in FIRSTS and value:
                    return index
            if primitive in (SUM, DIVISOR_SUM, COUNT_OF):
                value = arithmetic.add(total, value)
            total = arithmetic.multiply(total, value) if primitive is PRODUCT else value
            yield None
        return total

    def indexes(self, loop: Primitive, bound: int) -> Iterable[int]:
        if loop is not DIVISOR_SUM:
            return count(bound + 1) if loop in FIRSTS else range(1, bound + 1)
        self.meter.spend(-(-(root := isqrt(max(bound, 0))) // _TRIALS_A_STEP))
        small = [k for k in range(1, root + 1) if not bound % k]
        return sorted({*small, *(bound // k for k in small)})

    def contextual(self, term: Term, values: list[Number]) -> Task[Any]:
        primitive, context = term.primitive, self.context
        for argument, value in zip(primitive.arguments, values, strict=True):
            self.check(primitive, argument, value)
        if primitive is TIME:
            return fmpq(context.position(context.row) + 1)
        if primitive is INPUT:
            return context.read_input(context.row, term.value)
        if primitive is PAST:
            return context.past(int(self.arithmetic.floor(values[0]).p))
        if primitive is AT:
            return context.at(int(self.arithmetic.floor(values[0]).p))
        if primitive is DIGIT:
            return Law(EXACTLY, (fmpq(self.arithmetic.floor(values[0]).p % context.alphabet),))
        law = context.learned(term, values, self.arithmetic) or (yield from self.value(ANYTHING(), ()))
        return context.credit(law, term)

    def mix(self, weight: Number, sides: tuple[Term, ...], names: tuple[Any, ...]) -> Law:
        self.check(MIX, MIX.arguments[0], weight)
        if weight in (ZERO, ONE):
            # A branch of weight 0 is never run.
            sides, weight = (sides[0] if weight == ONE else sides[1],), ONE
        return Law(MIX, (weight,), tuple(self.branch(side, names) for side in sides))

    def law(self, primitive: Primitive, values: list[Any]) -> Law:
        for argument, value in zip(primitive.arguments_for(len(values)), values, strict=True):
            if not isinstance(value, Law):
                self.check(primitive, argument, value)
        numbers = tuple(value for value in values if not isinstance(value, Law))
        compare = self.arithmetic.compare
        is_between = isinstance(primitive, Family) and [a.name for a in primitive.arguments] == ["lo", "hi"]
        if (is_between or primitive in (TRUNCATE, CLIP)) and compare(*numbers) >= 0:
            raise Invalid(f"in {primitive.spelling}, lo must be below hi")
        if primitive in WEIGHTED and not any(compare(weight, ZERO) for weight in numbers):
            raise Invalid(f"in {primitive.spelling}, some weight must be positive")
        if primitive.name in ("stretch", "power_of") and not compare(numbers[0], ZERO):
            raise Invalid("a map must be strictly monotone, and this one is constant")
        return Law(primitive, numbers, tuple(value for value in values if isinstance(value, Law)))

    def check(self, primitive: Primitive, argument: Argument, value: Number) -> None:
        low, high = exact_end(argument.low), exact_end(argument.high)
        compare = self.arithmetic.compare
        if (
            compare(value, low) < (0 if argument.low_allowed else 1)
            or compare(value, high) > 0
            or (argument.whole and not is_whole(value))
        ):
            raise Invalid(f"in {primitive.spelling}, {argument.name} must be {argument.requirement()}")
