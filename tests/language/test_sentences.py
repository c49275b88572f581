"""Every program has a sentence, and those that read their context have a formula."""

import pytest

from law_files import FOLDER
from random_terms import RandomTerms
from shortlaw import Program
from shortlaw.language.primitives import CONTEXTUAL, HIDDEN, LAWS, MIX, PRIMITIVES
from shortlaw.language.sentences import PHRASES
from shortlaw.language.slots import Type


def test_every_law_has_a_phrase_that_names_all_its_arguments():
    rows = [row for row in (*LAWS, *CONTEXTUAL) if row.result is Type.LAW and row not in (MIX, HIDDEN)]
    assert set(PHRASES) == {row.name for row in rows}
    for row in rows:
        assert PHRASES[row.name].count("{") == len(row.arguments), row


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("exactly(7)", "is the single value 7."),
        (
            "mix(1/4, exactly(0), round(uniform(1, 9), 2))",
            "is drawn from a blend: with probability 1/4, the single value 0; otherwise "
            "[an even spread from 1 to 9, rounded to a multiple of 2].",
        ),
        (
            "if t < 29 then exponential(`Mass (g)`) else kt(2)",
            "is drawn from an exponential waiting time with mean `Mass (g)` if t is below 29, and otherwise "
            "the shares of the symbols seen so far after the same 2 symbols, with 1/2 added to each count. "
            "Here t is its position, from 1 and `Mass (g)` comes from the same row.",
        ),
        (
            "let f(k) = mix(1/2, exactly(k), f(k + 1)) in f(0)",
            "is drawn from f(0), where f(x), which calls itself, is a blend: with probability 1/2, the "
            "single value x; otherwise f(x + 1).",
        ),
    ],
)
def test_a_sentence(text, words):
    assert Program.with_any_inputs(text).sentence == f"Each observation {words}"


def test_any_program_gets_a_sentence_of_bounded_length_and_may_be_asked_for_its_formula():
    programs = [Program.of(path) for path in FOLDER.glob("*.law")]
    programs += map(Program, RandomTerms(1, PRIMITIVES).programs(150))
    for program in programs:
        assert program.sentence.startswith("Each observation is")
        assert len(program.sentence) < 1500
    assert all((one.formula is None) == (one.latex is None) for one in programs[-60:])


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("exponential(2 * t + t)", "f(x) = exp(-x/mean)/mean for x > 0, where mean = 3*t"),
        ("poisson(x / 2)", "P(X = y) = mean^y*exp(-mean)/y! for y = 0, 1, ..., where mean = x/2"),
        ("let a = past(2) in uniform(a, a + 1)", "X ~ uniform(lo = past(2), hi = past(2) + 1)"),
        ("binomial(t, 1/2)", "X ~ binomial(n = t, p = 1/2)"),
        ("betabinomial(9, t, 2)", "X ~ betabinomial(n = 9, a = t, b = 2)"),
        ("if t < 9 then kt(1) else anything", "X ~ (kt(m = 1) if t < 9 else anything)"),
        ("exactly((2 * t) ^ 1e9)", "X ~ exactly(c = (2*t)^1e9)"),
        ("let f(k) = f(k) in f(t)", None),
    ],
)
def test_the_formula_of_a_law_that_varies(text, formula):
    assert Program.with_any_inputs(text).formula == formula


def test_a_name_cannot_become_a_latex_command():
    assert r"\text{input a}" in Program.of(r"poisson(`\input{a}`)", given=[r"\input{a}"]).latex
