"""The table of primitives. Parser, printer, codec, enumerator, machines and manual all read it.

Functions of numbers and their maps come from `ops`, and distributions from `families`.
Codewords are part of every stored result: never change one. New primitives go behind `ESCAPES`.
"""

import copyreg
from dataclasses import replace
from fractions import Fraction
from math import isqrt
from typing import Any

from shortlaw.language.families import FAMILIES
from shortlaw.language.families.declaration import count, location, probability, scale, shape
from shortlaw.language.ops import MAPS, OPS
from shortlaw.language.slots import COUNT, LAW, OPERAND, REAL, SCALE, SHAPE, Type
from shortlaw.language.terms import Argument, Primitive, Term

_X, _Y = Argument("x", OPERAND), Argument("y", OPERAND)
_A, _B = Argument("A", LAW), Argument("B", LAW)
_WEIGHT = Argument("w", COUNT, low=0)

_MOST_CHAINED = 8
"""A longer chain of tests is halved, so that it stays shallow."""
ESCAPES = {Type.NUMBER: "1111011", Type.LAW: "1111001"}


def _number(name: str, spelling: str, codeword: str, summary: str, *arguments: Argument) -> Primitive:
    return Primitive(name, spelling, Type.NUMBER, codeword, arguments, summary)


def _later(word: str, after_escape: str, summary: str, *arguments: Argument, **fields: Any) -> Primitive:
    """A Number whose codeword lies behind the escape."""
    return Primitive(
        word, word, Type.NUMBER, ESCAPES[Type.NUMBER] + after_escape, arguments, summary, **fields
    )


def _law(
    name: str,
    codeword: str,
    summary: str,
    *arguments: Argument,
    repeats: bool = False,
    means: str | None = None,
) -> Primitive:
    return Primitive(name, name, Type.LAW, codeword, arguments, summary, repeats, means)


LITERAL = _number("literal", "", "1111001", "a rational that its slot has no short form for")

EXACTLY = _law("exactly", "10010", "the value c, for certain", location("c"))
CATEGORICAL = _law(
    "categorical", "110001", "0, 1, 2, ... in proportion to the weights", _WEIGHT, repeats=True
)
SOFTMAX = _law(
    "softmax",
    ESCAPES[Type.LAW] + "001",
    "0, 1, 2, ... in proportion to e to the power of each score",
    Argument("s", REAL),
    repeats=True,
)
MIX = _law("mix", "001", "A with probability p, otherwise B", probability("p"), _A, _B)
TRUNCATE = _law("truncate", "1110000", "A, given that lo <= A <= hi", _A, location("lo"), location("hi"))
CLIP = _law("clip", "1110001", "A, moved to the nearer end if outside", _A, location("lo"), location("hi"))
ROUND = _law("round", "110010", "the multiple of step nearest to A; halves go up", _A, scale("step"))
LARGEST = _law("largest", "111111011", "the largest of k draws", count("k", least=1), _A)
TILT = _law("tilt", "11110101", "A's equally likely slices, reweighted", _A, _WEIGHT, repeats=True)
ANYTHING = _law(
    "anything",
    "11110110",
    "the last resort: uniform over labels, and some mass in every cell of the line",
    means="mix(1/4, exactly(0), mix(1/2, exp(cauchy(0, 1)), -exp(cauchy(0, 1))))",
)

WEIGHTED = (CATEGORICAL, TILT)
"""Only the ratios of their repeated arguments count."""

LAWS = (
    EXACTLY,
    *FAMILIES,
    CATEGORICAL,
    SOFTMAX,
    MIX,
    TRUNCATE,
    CLIP,
    ROUND,
    LARGEST,
    _law(
        "smallest", "111111100", "the smallest of k draws", count("k", least=1), _A, means="-largest(k, -A)"
    ),
    TILT,
    ANYTHING,
    *MAPS,
)

TIME = _number("time", "t", "11011", "the position of the observation, from 1")
PAST = _number("past", "past", "11100", "the observation k places earlier", count("k", least=1))
INPUT = _number("input", "input", "1010", "an input column, in the row of the observation")
"""Its term's value is the column's place among the inputs."""
AT = _later("at", "11110", "observation number floor(k)", Argument("k", OPERAND))
READERS = (TIME, PAST, INPUT, AT)
OTHERWISE = _later("otherwise", "01010", "x, or c if x reads something unknown", _X, Argument("c", REAL))
MISSING = _later("missing", "010110", "1 if x reads something unknown, and 0 if not", _X)
GUARDS = (OTHERWISE, MISSING)

LINEAR = _later(
    "linear",
    "000",
    "a sum whose factors share one precision",
    Argument("c", REAL),
    _X,
    repeats=True,
    form="c + a * x + b * y + ...",
)
"""Its term's value holds a factor for each argument after the first."""
BY = _later("by", "0100", "of k values, number floor(x) mod k, from 0", _X, Argument("v", REAL), repeats=True)
BY_LAW = replace(
    _law("by", ESCAPES[Type.LAW] + "000", "of k laws, number floor(x) mod k, from 0", _X, _A, repeats=True),
    name="by_law",
)

_N, _COMPARED = Argument("n", OPERAND), (Argument("a", OPERAND), Argument("b", OPERAND))
SUM = _later("sum", "1000", "the sum over k = 1 to n", _N, _X, form="k <= n, x")
COUNT_OF = _later(
    "count", "10010", "how many k from 1 to n pass the test", _N, *_COMPARED, form="k <= n, a == b"
)
DIVISOR_SUM = replace(
    _later("sum", "10011", "the sum over those k from 1 to n that divide n", _N, _X, form="k | n, x"),
    name="divisor_sum",
)
PRODUCT = _later("product", "101000", "the product over k = 1 to n", _N, _X, form="k <= n, x")
FIRST = _later(
    "first", "10101", "the least whole k above n that passes the test", _N, *_COMPARED, form="k > n, a == b"
)
FIRST_LESS = replace(
    _later("first", "101001", "the same, for a test of size", _N, *_COMPARED, form="k > n, a < b"),
    name="first_less",
)
FIRSTS = (FIRST, FIRST_LESS)
ITERATE = _later(
    "iterate",
    "10110",
    "x, after it is replaced by y for k = 1 to n",
    Argument("c", OPERAND),
    _N,
    _Y,
    form="x = c, k <= n, y",
)
LOOPS = (SUM, DIVISOR_SUM, COUNT_OF, PRODUCT, *FIRSTS, ITERATE)

DIGIT = _law("digit", "1110100", "the symbol floor(c) mod k, for certain", Argument("c", OPERAND))
KT = _law("kt", "1110101", "the same as dirichlet(1/2, m)", count("m"))
CTW = _law("ctw", "1110110", "the mixture of all context trees up to depth d, with KT leaves", count("d"))
DIRICHLET = _law(
    "dirichlet",
    "111111101",
    "in each context of m symbols, the counts so far with a added to each",
    shape("a"),
    count("m"),
)
SOME = {
    "normal": _law("some(normal)", "1111111100", "a normal law of unknown mean and sd"),
    "poisson": _law("some(poisson)", "1111111101", "a Poisson law of unknown mean"),
    "exponential": _law("some(exponential)", "1111111110", "an exponential law of unknown mean"),
}
LEARNED = (KT, CTW, DIRICHLET, *SOME.values())

STATE = _later(
    "state",
    "0110",
    "x, which starts at c and is replaced by y in each later row",
    Argument("c", REAL),
    _Y,
    form="x = c, y",
)
LEVEL = _later("level", "01110", "the level that smooth(a, A) predicts", probability("a"))


def _filter(name: str, after_escape: str, summary: str, *numbers: Argument) -> Primitive:
    return _law(name, ESCAPES[Type.LAW] + after_escape, summary, *numbers, _A)


_CARRIED = Argument("r", REAL, low=-1, high=1, low_allowed=False)
_ECHOED = Argument("q", REAL, low=-1, high=1)
WALK = _filter("walk", "01000", "the last value, plus A")
SMOOTH = _filter("smooth", "01001", "a level that follows a share a of each error, plus A", probability("a"))
SEASON = _filter(
    "season",
    "01010",
    "a pattern of period m and size s that follows a share a of each error, plus A",
    count("m", least=2),
    probability("a"),
    Argument("s", SHAPE, low=0),
)
AR = _filter("ar", "01011", "r times the last value, plus A", _CARRIED)
MA = _filter("ma", "01100", "q times the last error, plus A", _ECHOED)
ARMA = _filter(
    "arma", "01101", "r times the last value and q times the last error, plus A", _CARRIED, _ECHOED
)
FILTERS = (WALK, SMOOTH, SEASON, AR, MA, ARMA)
GARCH = _filter(
    "garch",
    "01110",
    "A times the root of a variance: w, plus a times the last square, plus b times the last variance",
    Argument("w", SCALE, low=0, low_allowed=False),
    probability("a"),
    probability("b"),
)


class _Hidden(Primitive):
    """Each of k states has its law, and then its chances of moving to the k - 1 others."""

    def takes(self, count: int) -> bool:
        return count >= len(self.arguments) and isqrt(count) ** 2 == count

    def arguments_for(self, count: int) -> tuple[Argument, ...]:
        law, chance = self.arguments[:2]
        return tuple(chance if place % isqrt(count) else law for place in range(count))


HIDDEN = _Hidden(
    "hidden",
    "hidden",
    Type.LAW,
    ESCAPES[Type.LAW] + "01111",
    (_A, probability("p"), _B, probability("q")),
    "A or B, by a hidden state that leaves A with probability p and B with probability q",
)
STATEFUL = (*FILTERS, GARCH, HIDDEN, LEVEL, STATE)
"""They carry something from row to row."""
RECALLED = Primitive("recalled", "recalled", Type.NUMBER, "")
"""A number that is carried so. It stands only in a program that `language.memory` has lowered."""

CONTEXTUAL = (*READERS, *GUARDS, DIGIT, *LEARNED, *STATEFUL)
"""Their meaning depends on the data: on its alphabet, its inputs or its earlier observations."""


def _control(name: str, spelling: str, number: str, law: str, *first: Argument) -> dict[Type, Primitive]:
    """A control form has one row for each type of result. Its last arguments have that type."""
    rows = {}
    for type_, codeword, results in ((Type.NUMBER, number, (_X, _Y)), (Type.LAW, law, (_A, _B))):
        arguments = first + results[: 2 if spelling in ("<", "==") else 1]
        rows[type_] = Primitive(f"{name}:{type_.value}", spelling, type_, codeword, arguments)
    return rows


IF = {
    "<": _control("if_less", "<", "1111010", "110101", *_COMPARED),
    "==": _control("if_equal", "==", "11111011", "1110111", *_COMPARED),
}
LET = {
    Type.NUMBER: _control("let_number", "let", "1111110000", "1110010", Argument("value", REAL)),
    Type.LAW: _control("let_law", "let", "1111110001000000", "1110011", Argument("value", LAW)),
}
"""By the type of the value, then of the result."""
DEFINE = {
    Type.NUMBER: _control(
        "define_number", "define", "111111000100000100", "111111111111110000", Argument("body", OPERAND)
    ),
    Type.LAW: _control(
        "define_law", "define", "111111000100000101", "111111111111110001", Argument("body", LAW)
    ),
}
"""By the type of the function's body, then of the result."""

CONTROL = tuple(row for table in (IF, LET, DEFINE) for rows in table.values() for row in rows.values())

# A name is announced by the flag that precedes a term within its scope, so it has no codeword here.
NAME = {type_: Primitive(f"name:{type_.value}", "name", type_, "") for type_ in Type}
HOLE = Primitive("hole", "?", Type.NUMBER, "")
"""Stands for a constant in a structure. It is never part of a program."""
INFINITY = Primitive("infinity", "inf", Type.NUMBER, "")
"""The open end of a `clip`, which only the meaning of a derived law can hold. Its value is -inf or inf."""

CONTEXT_FREE = (*OPS, *LAWS, *CONTROL, LINEAR, BY, BY_LAW, *LOOPS)
PRIMITIVES = (*CONTEXT_FREE, *CONTEXTUAL)
_BY_NAME = {row.name: row for row in (*PRIMITIVES, LITERAL, HOLE, INFINITY, *NAME.values())}


def lookup(name: str) -> Primitive:
    return _BY_NAME[name]


NEGATE, SUBTRACT, DIVIDE, RECIPROCAL = map(lookup, ("negate", "subtract", "divide", "reciprocal"))
SHIFT, STRETCH = lookup("shift"), lookup("stretch")

# Primitives are compared by identity, so a worker must find its own copy.
for _kind in {type(row) for row in _BY_NAME.values()}:
    copyreg.pickle(_kind, lambda row: (lookup, (row.name,)))


def literal(value: Fraction | int) -> Term:
    return Term(LITERAL, (), Fraction(value))


def input_at(place: int) -> Term:
    return Term(INPUT, (), place)


def loop_signs(loop: Primitive) -> tuple[str, str]:
    """As it is written: the sign between its index and n, and that of its test if it has one."""
    signs = [word for word in loop.form.split() if word in ("<=", "|", ">", "==", "<")]
    return signs[0], "".join(signs[1:])


def indicator(test: str, left: Term, right: Term) -> Term:
    """1 if the test holds, and otherwise 0."""
    return IF[test][Type.NUMBER](left, right, literal(1), literal(0))


def indicated(term: Term) -> tuple[Term, ...] | None:
    """The two sides, if the term is the indicator of their being equal."""
    sides = term.args[:2]
    return sides if term.primitive.spelling == "==" and term == indicator("==", *sides) else None


def linear_meaning(term: Term) -> Term:
    """As a plain sum. It is added in pairs, so that its depth grows only with the log of its length."""
    pairs = zip(term.value, term.args[1:], strict=True)
    sums = [term.args[0], *(lookup("multiply")(literal(factor), arg) for factor, arg in pairs)]
    while len(sums) > 1:
        sums = [lookup("add")(*sums[k : k + 2]) if sums[k + 1 :] else sums[k] for k in range(0, len(sums), 2)]
    return sums[0]


def by_meaning(term: Term, is_in_range: bool = False) -> Term:
    """`by` over laws, as tests. `is_in_range` says that x is always one of 0 to k - 1."""
    (read, *laws), less, equal = term.args, IF["<"][Type.LAW], IF["=="][Type.LAW]
    index = read if is_in_range else lookup("modulo")(lookup("floor")(read), literal(len(laws)))

    def among(low: int, high: int) -> Term:
        if high - low > _MOST_CHAINED:
            middle = (low + high) // 2
            return less(index, literal(middle), among(low, middle), among(middle, high))
        return equal(index, literal(low), laws[low], among(low + 1, high)) if high - low > 1 else laws[low]

    # Even a lone law is chosen only where x is known.
    return among(0, len(laws)) if laws[1:] else equal(index, literal(0), *laws * 2)


def softmax_meaning(term: Term) -> Term:
    return CATEGORICAL(*map(lookup("exp"), term.args))


def digit_meaning(term: Term, symbols: int) -> Term:
    return EXACTLY(lookup("modulo")(lookup("floor")(*term.args), literal(symbols)))


def is_all_nines(value: Fraction) -> bool:
    """As the values are that people put for missing ones: 99, -999 and so on."""
    return 99 <= abs(value) < 10**20 and not str(abs(value)).strip("9")


def canonical(term: Term) -> Term:
    """The one way to write a node: -3, 1/60, 2/7 and 1000 - 1 are literals, and 1 / x is a reciprocal."""
    primitive, args, _ = term
    if primitive not in (NEGATE, DIVIDE, RECIPROCAL, SUBTRACT) or args[0].primitive is not LITERAL:
        return term
    if primitive is NEGATE:
        return literal(-args[0].value)
    if primitive is SUBTRACT:
        is_step = args[1].primitive is LITERAL and min(args[0].value, args[1].value) == 1
        is_nines = is_step and is_all_nines(args[0].value - args[1].value)
        return literal(args[0].value - args[1].value) if is_nines else term
    top, bottom = args[0].value if primitive is DIVIDE else 1, args[-1].value
    if args[-1].primitive is LITERAL and bottom > 1 and (top / bottom).as_integer_ratio() == (top, bottom):
        return literal(top / bottom)
    return RECIPROCAL(args[1]) if primitive is DIVIDE and top == 1 else term
