"""docs/language.md says what the code does: its tables are read back and its examples are run."""

import re
from pathlib import Path

import pytest
from language_reference import TABLES, regenerated

from law_files import verdict_on
from shortlaw import JointProgram
from shortlaw.errors import ProgramError
from shortlaw.language.formula import formula
from shortlaw.language.parser import parse
from shortlaw.language.primitives import CONTROL, PRIMITIVES
from shortlaw.language.printer import source
from shortlaw.machine.exact.run import DEFAULT_STEPS, Status

MANUAL = (Path(__file__).parents[2] / "docs" / "language.md").read_text(encoding="utf-8")
STEPS = 20_000


def table(header: str) -> list[list[str]]:
    """The cells of the table whose header starts so."""
    lines = MANUAL[MANUAL.index(f"\n| {header} |") + 1 :].partition("\n\n")[0].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]]


def quoted(cell: str) -> list[str]:
    return re.findall("`(.*?)`", cell)


def blocks(kind: str) -> list[str]:
    return re.findall(rf"```{kind}\n(.*?)\n```", MANUAL, re.DOTALL)


def test_the_tables_are_those_that_the_script_generates() -> None:
    assert regenerated(MANUAL) == MANUAL, "Run python scripts/tools/language_reference.py"
    assert regenerated(MANUAL.replace("| the bell curve |", "| a bell |")) == MANUAL


def test_no_primitive_is_left_out() -> None:
    assert {*CONTROL, *(row for rows in TABLES.values() for row in rows)} == set(PRIMITIVES)
    forms = {"<": "if a < b", "==": "`==`", "let": "let x =", "define": "let f(a, b) ="}
    assert all(forms[row.spelling] in str(table("Form")) for row in CONTROL)


@pytest.mark.parametrize("text", blocks("law"))
def test_an_example_is_a_law(text: str) -> None:
    assert verdict_on(text, [1], steps=STEPS).status is Status.OK


def test_programs_are_printed_as_shown() -> None:
    for typed, printed in table("Typed"):
        assert source(parse(quoted(typed)[0])) == quoted(printed)[0]


def test_maps_are_valid_as_shown() -> None:
    for *_, valid, invalid in table("Maps"):
        assert verdict_on(quoted(valid)[0], [1], steps=STEPS).status in (Status.OK, Status.IMPOSSIBLE)
        assert verdict_on(quoted(invalid)[0], [1], steps=STEPS).status is Status.INVALID


def test_each_status_comes_about_as_shown() -> None:
    rows = table("Status")
    assert [quoted(status)[0] for status, *_ in rows] == list(Status)
    for status, _, examples in rows:
        for text in quoted(examples):
            assert verdict_on(text, [1], steps=STEPS).status == quoted(status)[0], text


def test_formulas_are_written_as_shown() -> None:
    for program, written in table("Program"):
        assert formula(parse(quoted(program)[0])) == quoted(written)[0]


def test_the_step_budget_is_that_of_the_code() -> None:
    assert f"{DEFAULT_STEPS:,} steps by default" in MANUAL


def test_errors_read_as_shown() -> None:
    (message,) = blocks("text")
    with pytest.raises(ProgramError) as caught:
        parse(message.splitlines()[1].strip())
    assert str(caught.value) == message
    for mistake, remedy in table("Refused"):
        with pytest.raises(ProgramError):
            parse(quoted(mistake)[0])
        parse(quoted(remedy)[0])


def test_the_example_of_a_joint_law_is_one() -> None:
    (text,) = blocks("joint")
    assert str(JointProgram.of(text)) == text
