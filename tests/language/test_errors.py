from random import Random

import pytest

from counted_work import at_most
from shortlaw.errors import ProgramError
from shortlaw.language.parser import parse
from shortlaw.language.terms import MAX_DEPTH


def complaint(text: str) -> str:
    with pytest.raises(ProgramError) as caught:
        parse(text)
    return str(caught.value)


# In each program, @ marks the place at which the error must point.
@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("@", "ends where a value should come"),
        ("normal(0, 1@", "ends where `)` should come"),
        ("normal(0, 1)@)", "found `)` where an operator or the end should come"),
        ("normal(0, 1) @normal(0, 1)", "where an operator or the end should come"),
        ("normal(0, @, 1)", "found `,` where a value should come"),
        ("normal(0@$ 1)", "'$' has no meaning"),
        ("let @3 = 4 in anything", "where a name should come"),
        ("let x = 3 @inn anything", "Did you mean `in`?"),
        ("if 1 < 2 @than anything else anything", "Did you mean `then`?"),
        ("if 1 < 2 then anything@", "where `else` should come"),
        ("exactly(1 + @if 1 < 2 then 3 else 4)", "Put the whole `if` in brackets"),
        ("@norml(0, 1)", "Did you mean `normal`?"),
        ("mix(1/2, anything, @Poison(3))", "Did you mean `poisson`?"),
        ("@lognormal(0, 1)", "Did you mean `exp(normal(mean, sd))`?"),
        ("let width = 2 in normal(0, @widht)", "Did you mean `width`?"),
        ("mix(1/2, let x = 1 in anything, exactly(@x))", "there is no `x`"),
        ("let x = @x in exactly(x)", "there is no `x`"),
        ("@normal(1)", "is written normal(mean, sd), but has 1 argument"),
        ("@tilt(anything)", "is written tilt(A, w, ...)"),
        ("let f(a, b) = a in exactly(@f(1))", "takes 2 argument(s), not 1"),
        ("let f(@a, a) = a in anything", "two parameters have the same name"),
        ("let f(a: @Lw) = a in anything", "the two types are"),
        ("normal(@?, 1)", "put a number in place of `?`"),
        ("@3 + 4", "write exactly(...)"),
        ("normal(@anything, 1)", "`mean` in normal(mean, sd) must be a Number"),
        ("let f(k) = mix(1/2, @k, f(k + 1)) in f(0)", "`A` in mix(p, A, B) must be a Law"),
        ("let f(a: Number) = exactly(a) in f(@anything)", "this argument of `f` must be a Number"),
        ("if 1 < 2 then anything else @3", "the `else` branch must be a Law"),
        ("if @anything < 2 then anything else anything", "each side of a test must be a Number"),
        *((f"normal(0, 1) @{sign} poisson(2)", "cannot join two Laws") for sign in "+-*/^%"),
        ("2 @% anything", "cannot have a Law on its right"),
        ("normal(@dose, 1)", "name it in --given"),
        ("@some(gamma)", "one of some(normal), some(poisson)"),
    ],
)
def test_an_error_points_at_its_place(marked: str, message: str) -> None:
    text, column = marked.replace("@", ""), marked.index("@")
    first, shown, caret = complaint(text).split("\n")
    assert first.startswith(f"line 1, column {column + 1}: ")
    assert message in first
    assert (shown, caret) == ("    " + text, " " * (4 + column) + "^")


def test_an_error_in_a_file_shows_only_its_line() -> None:
    first, shown, _ = complaint("# two humps\nmix(1/2,\n  normal(0, 1),\n  nomral(3, 1))\n").split("\n")
    assert first.startswith("line 4, column 3: ")
    assert shown.strip() == "nomral(3, 1))"


def test_a_long_line_is_cut_around_the_error() -> None:
    _, shown, caret = complaint("categorical(" + "1, " * 500 + "$" + ", 1" * 500 + ")").split("\n")
    assert len(shown) < 120
    assert shown[caret.index("^")] == "$"


def test_control_characters_do_not_reach_the_terminal() -> None:
    assert "\x1b" not in complaint("normal(\x1b[2J, 1)")


OVERSIZED = {
    "brackets": ("(" * 200_000 + "anything" + ")" * 200_000, "at most 100,000 characters"),
    "maps": ("exp(" * 200_000 + "anything" + ")" * 200_000, "at most 100,000 characters"),
    "signs": ("-" * 5000 + "anything", f"at most {MAX_DEPTH} deep"),
    "sum": ("exactly(" + "1 + " * 2000 + "1)", f"at most {MAX_DEPTH} deep"),
    "one too deep": ("exp(" * MAX_DEPTH + "exactly(1)" + ")" * MAX_DEPTH, f"at most {MAX_DEPTH} deep"),
    "exponent": ("exactly(1e999999999)", "at most 2,000 digits"),
    "negative exponent": ("exactly(1e-999999)", "at most 2,000 digits"),
    "digits": ("exactly(" + "9" * 50_000 + ")", "at most 2,000 digits"),
}


@pytest.mark.parametrize(("text", "message"), OVERSIZED.values(), ids=OVERSIZED)
def test_an_oversized_program_is_refused_quickly(text: str, message: str) -> None:
    with at_most(calls=1e6, megabytes=10):
        assert message in complaint(text)


def test_a_damaged_program_parses_or_is_refused_cleanly() -> None:
    words = (
        "let f ( k , A ) = if k < 3 then mix ( 1 / 2 , - A , f ( k + 1 , A ) ) else A in f ( 0 , anything )"
    )
    rng, spare, refused = Random(1), [*words.split(), "", "?", ":", "Law", "^", "pi", "1e3", "exp", "tilt"], 0
    for _ in range(1000):
        damaged = words.split()
        damaged[rng.randrange(len(damaged))] = rng.choice(spare)
        try:
            parse(" ".join(damaged))
        except ProgramError as error:
            refused += 1
            assert str(error).startswith("line 1, column ")
    assert 0 < refused < 1000
