"""No option is dropped for being given twice."""

from pathlib import Path

import pytest

ADMISSIONS = str(Path(__file__).parents[2] / "examples" / "admissions.csv")
TABLE = "a,b,c,y\n1,2,0,3\n2,5,0,7\n4,1,1,6\n"


def test_lists_add_up(run):
    scored = run("score", "exactly(a + b + c)", "-", "--given", "b", "--given", "a,c", "--json", given=TABLE)
    assert ([column["name"] for column in scored["inputs"]], scored["data_bits"]) == (["b", "a", "c"], 0)
    assert run("inspect", "normal(a, b)", "--given", "b", "--given", "a", "--json")["inputs"] == ["b", "a"]
    table = run("table", ADMISSIONS, "--columns", "Admit", "--columns", "Dept", "--count", "Freq", "--json")
    assert list(table["variables"]) == ["Admit", "Dept"]
    drawn = run("sample", "exactly(past(1) + past(2))", "-n", "4", "--start", "2", "--start", "3")
    assert drawn.split() == ["2", "3", "5", "8"]


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("discover - --column y --column=a", "--column"),
        ("discover - --header --no-header", "--no-header"),
        ("discover - --families --no-families", "--no-families"),
        ("score anything - --plot a.png --plot b.png", "--plot"),
        ("encode - -o a --out b", "--out"),
        ("decode - --inputs a.csv --inputs b.csv", "--inputs"),
        ("table - --model a:b --model b:c", "--model"),
        ("sample -poisson(1) -n 1 -n 2", "-n"),
        ("enumerate --max-bits 8 --max-bits 9", "--max-bits"),
    ],
)
def test_two_values_for_one_option_are_refused(run, command, option):
    assert option in run(*command.split(), given=TABLE, code=2)


def test_the_same_value_may_be_repeated(run):
    assert run("score", "anything", "-", *["--column", "y", "--json"] * 2, given=TABLE)["column"] == "y"
