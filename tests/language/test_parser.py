import operator
from collections.abc import Callable
from fractions import Fraction
from random import Random
from typing import Any

import pytest

from shortlaw.language.codec import encode
from shortlaw.language.parser import meaning, parse
from shortlaw.language.primitives import HOLE, LITERAL, PRIMITIVES, literal
from shortlaw.language.slots import Type
from shortlaw.language.terms import Primitive, Term

OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "modulo": operator.mod,
    "power": operator.pow,
    "negate": operator.neg,
    "reciprocal": lambda x: 1 / x,
}


def number(text: str) -> Term:
    return parse(f"exactly({text})").args[0]


def value(term: Term) -> Any:
    if term.primitive is LITERAL:
        return term.value
    return OPERATIONS[term.primitive.name](*map(value, term.args))


@pytest.mark.parametrize(
    "text", ["1/2", "2/4", "0.5", ".5", "0.50", "5e-1", "50E-2", "+1/2", "-1/-2", "(1 / 2)"]
)
def test_spellings_of_a_half_are_one_literal(text: str) -> None:
    assert number(text) == literal(Fraction(1, 2))
    assert encode(parse(f"bernoulli({text})")) == encode(parse("bernoulli(1/2)"))


def test_literals_are_exact() -> None:
    assert number("9007199254740993") == literal(2**53 + 1)
    assert number("-2.5e-9") == literal(Fraction(-25, 10**10))
    assert number("100/10") == literal(10)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2^2", -4),
        ("(-2)^2", 4),
        ("2^-1", Fraction(1, 2)),
        ("2^3^2", 512),
        ("2**3**2", 512),
        ("2^3/4", 2),
        ("3/4^2", Fraction(3, 16)),
        ("8/4/2", 1),
        ("12/2*3", 18),
        ("7%4/2", Fraction(3, 2)),
        ("-7%3", 2),
        ("7%-3", -2),
        ("1-2-3", -4),
        ("2--3", 5),
    ],
)
def test_precedence_and_signs(text: str, expected: str) -> None:
    assert value(number(text)) == expected


def test_random_arithmetic_agrees_with_python() -> None:
    rng = Random(1)
    for _ in range(300):
        pieces = []
        for _ in range(rng.randint(2, 5)):
            pieces += [rng.choice(("", "", "-", "--", "+")), rng.randint(1, 9)]
            if rng.random() < 0.3:
                pieces += ["**", rng.choice(("", "-")), rng.randint(1, 3)]
            pieces.append(rng.choice("+-*/%"))
        in_python = "".join(f"F({piece})" if isinstance(piece, int) else piece for piece in pieces[:-1])
        assert value(number("".join(map(str, pieces[:-1])))) == eval(in_python, {"F": Fraction})


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("normal(0, 1) * 2 + 3", "3 + 2 * normal(0, 1)"),
        ("\ufeff# a coin\r\nbernoulli( # fair\r\n\t1/2)\n# the end", "bernoulli(1/2)"),
        ("let width = 2 in normal(0, width)", "let x = 2 in normal(0, x)"),
        ("let x = 1 in let x = x + 1 in exactly(x)", "let a = 1 in let b = a + 1 in exactly(b)"),
        ("let e = 3 in let t = e in exactly(t)", "let a = 3 in let b = a in exactly(b)"),
        ("let iffy = 1 in let index = 2 in exactly(iffy)", "let a = 1 in let b = 2 in exactly(a)"),
        ("exactly(if 1 > 2 then 3 else 4)", "exactly(if 2 < 1 then 3 else 4)"),
        ("exactly(if 1 >= 2 then 3 else 4)", "exactly(if 1 < 2 then 4 else 3)"),
        ("exactly(if 1 <= 2 then 3 else 4)", "exactly(if 2 < 1 then 4 else 3)"),
        ("exactly(if 1 != 2 then 3 else 4)", "exactly(if 1 == 2 then 4 else 3)"),
        ("let f(A, c) = c * A in f(anything, 2)", "let f(A: Law, c: Number): Law = c * A in f(anything, 2)"),
        ("let f(x) = f(x) in f(0)", "let f(x: Number): Law = f(x) in f(0)"),
        ("let f(x) = f(x) in exactly(f(0))", "let f(x: Number): Number = f(x) in exactly(f(0))"),
        (
            "let f(a, b) = if 1 < 2 then a else f(b, a) in let A = anything in f(A, A)",
            "let f(a: Law, b: Law): Law = if 1 < 2 then a else f(b, a) in let A = anything in f(A, A)",
        ),
    ],
)
def test_spellings_of_one_program(text: str, same: str) -> None:
    assert parse(text) == parse(same)


def test_holes_are_read_when_asked_for() -> None:
    assert [arg.primitive for arg in parse("normal(?, 1)", holes=True).args] == [HOLE, LITERAL]


@pytest.mark.parametrize("row", [row for row in PRIMITIVES if row.means], ids=lambda row: row.name)
def test_a_derived_law_means_a_law_without_itself(row: Primitive) -> None:
    assert meaning(row).type is Type.LAW
    assert row not in {node.primitive for node in meaning(row).walk()}
