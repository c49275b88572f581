"""The commands, as a user calls them."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import shortlaw

ROOT = Path(__file__).parents[2]
KICKS = [str(ROOT / "examples/horse-kicks.csv"), "--column", "deaths", "--count", "corps_years"]
WAITS = [str(ROOT / "examples/faithful.csv"), "--column", "waiting"]
PARTICLES = [str(ROOT / "examples/rutherford-geiger.csv"), "--column", "particles", "--count", "intervals"]
COMMAND = [sys.executable, "-m", "shortlaw"]


def test_the_horse_kicks_are_proved_on_one_screen(run):
    text = run("discover", *KICKS)
    assert text.startswith("poisson(")
    assert "Proved" in text
    assert len(text.splitlines()) <= 24
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    ("data", "rival"), [(WAITS, "mix(1/3, normal(54, 6), normal(80, 6))"), (PARTICLES, "poisson(27/7)")]
)
def test_real_data_costs_no_more_than_under_the_textbook_law(run, data, rival):
    result = run("discover", *data, "--effort", "0.12", "--workers", "1", "--json")
    assert result["total_bits"] <= run("score", rival, *data, "--json")["total_bits"]
    assert result["total_bits"] == run("score", result["program"], *data, "--json")["total_bits"]
    assert result["history"][-1]["program"] == result["program"]
    assert sum(one["posterior"] for one in [result, *result["runners_up"]]) == pytest.approx(1)
    assert set(result["searched"]) >= {
        "complete_bits",
        "programs",
        "unresolved",
        "proved",
        "stopped",
        "effort",
    }


def test_a_fair_coin_costs_one_bit_a_flip(run):
    scored = run("score", "bernoulli(1/2)", "-", "--json", given="0\n1\n" * 50 + "NA\n")
    assert (scored["status"], scored["data_bits"], scored["n"], scored["dropped"]) == ("ok", 100, 100, 1)
    assert (scored["total_bits"], scored["resolution"]) == (100 + scored["program_bits"], "1")


@pytest.mark.parametrize(
    ("program", "status"),
    [
        ("-exponential(1)", "impossible"),
        ("normal(0, -1)", "invalid"),
        ("exactly(9^9^9^9)", "out_of_steps"),
        ("let f(x) = f(x + 1) in f(0)", "out_of_steps"),
    ],
)
def test_a_failed_score_is_still_an_answer(run, program, status):
    scored = run("score", program, "-", "--steps", "20000", "--json", given="3 4")
    assert (scored["status"], scored["data_bits"], scored["total_bits"]) == (status, None, None)
    assert status in run("score", program, "-", "--steps", "20000", given="3 4")


def test_inspect_accounts_for_every_bit(run):
    shown = run("inspect", str(ROOT / "programs/two-normals.law"), "--json")
    assert "".join(part["codeword"] for part in shown["parts"]) == shown["codeword"]
    assert sum(part["bits"] for part in shown["parts"]) == shown["program_bits"]
    assert "exp(-x/3)/3" in run("inspect", "exponential(3)")
    assert run("inspect", str(ROOT / "programs/busy-beaver-2.law"), "--json")["formula"] is None


def test_trace_narrows_at_doubling_budgets(run):
    lazy = "let f(k) = mix(1/3, exactly(k % 2), f(k + 1)) in f(0)"
    rows = run("trace", lazy, "-", "--json", given="0")["rows"]
    assert [row["steps"] for row in rows] == [2**k for k in range(len(rows))]
    assert rows[0]["upper_bits"] is None
    assert 2 ** -rows[-1]["upper_bits"] == pytest.approx(3 / 5, abs=1e-6)


def test_enumerate_lists_codewords_by_length(run):
    rows = [line.split("\t") for line in run("enumerate", "--max-bits", "11").splitlines()]
    assert [len(codeword) for codeword, _ in rows] == sorted(len(codeword) for codeword, _ in rows)
    assert len(rows) > 50
    assert all(shortlaw.Program.of(text).codeword == codeword for codeword, text in rows)


def test_a_sample_leads_back_to_its_law_with_no_options(run):
    draws = run("sample", "exponential(3)", "-n", "2000", "--seed", "1")
    assert draws == run("sample", "exponential(3)", "-n", "2000", "--seed", "1")
    found = run("discover", "-", "--effort", "0.05", "--workers", "1", "--json", given=draws)
    assert found["program"] == "exponential(3)"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["score", "nromal(0, 1)", *KICKS], "Did you mean `normal`?"),
        (["score", "normal(t, 1)", *KICKS], "ordered data"),
        (["inspect", "normal(0, 1) + poisson(1)"], "column 14"),
        (["inspect", "missing.law"], "missing.law"),
        (["discover", "missing.csv"], "missing.csv"),
        (["discover", WAITS[0]], "waiting"),
        (["discover", *KICKS, "--effort", "-1"], "effort"),
        (["discover", *KICKS, "--effort", "1", "--seconds", "1"], "not both"),
        (["discover", *KICKS, "--max-bits", "3"], "at least"),
        (["discover", *KICKS, "--workers", "0"], "workers"),
        (["discover", *KICKS, "--log", KICKS[0]], "overwrite an input"),
        (["sample", "normal(0, -1)", "-n", "1"], "sd"),
    ],
)
def test_bad_input_gets_a_message(run, arguments, words):
    assert words in run(*arguments, code=2)


def test_ctrl_c_prints_the_best_so_far():
    options = ["--effort", "5", "--workers", "2", "--json", "--log", "/dev/stderr"]
    with subprocess.Popen(
        [*COMMAND, "discover", *WAITS, *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell makes its background jobs ignore Ctrl-C, and the tests may be one.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "complete through" in line)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, json.loads(out)["searched"]["stopped"]) == (130, "interrupted")
    assert "Traceback" not in err


def test_help_imports_nothing_heavy():
    check = "import sys, shortlaw.cli.main; print({'numpy', 'numba', 'sympy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout == "set()\n"


def test_table_reads_standard_input_and_keeps_its_contract(run):
    text = (ROOT / "examples/admissions.csv").read_text()
    assert "Admit is independent of Gender given Dept." in run("table", "-", given=text)
    found = run("table", "-", "--count", "Freq", "--model", "Admit + Gender + Dept", "--json", given=text)
    assert {"model", "total_bits", "g2", "df", "p_value", "outliers"} <= found.keys()
    assert {"cell", "observed", "expected"} <= found["outliers"][0].keys()
    assert "no column 'Age'" in run("table", "-", "--columns", "Admit,Age", given=text, code=2)


def test_compare_names_the_winner(run):
    found = run("compare", "poisson(3/5)", "geometric(1/2)", *KICKS, "--json")
    assert found["winner"] == "first"
    assert found["difference_bits"] == found["second"]["total_bits"] - found["first"]["total_bits"]
