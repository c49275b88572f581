"""`encode`, `decode`, `--out` and `inspect RUN.json`, as a user calls them."""

import errno
import os
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
KICKS = [str(EXAMPLES / "horse-kicks.csv"), "--column", "deaths", "--count", "corps_years", "--workers", "1"]
TABLE = "x,y\n1,2.50\n2,4.25\n3,NA\n4,7.75\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(TABLE)


def test_a_searched_column_comes_back_at_the_size_that_was_claimed(run):
    run("encode", *KICKS, "-o", "kicks.slaw")
    claimed = run("discover", *KICKS, "--json")["total_bits"]
    assert claimed / 8 < os.path.getsize("kicks.slaw") <= claimed / 8 + 32 + len("deaths")
    assert (
        run("decode", "kicks.slaw") == "deaths\n" + "0\n" * 109 + "1\n" * 65 + "2\n" * 22 + "3\n" * 3 + "4\n"
    )


def test_a_regression_needs_its_inputs(run):
    run("encode", "table.csv", "--given", "x", "--program", "normal(2 * x, 1)", "-o", "y.slaw")
    assert "--inputs" in run("decode", "y.slaw", code=2)
    Path("x.csv").write_text("x\n1.0\n2\n3\n4\n")
    for inputs in ("table.csv", "x.csv"):
        run("decode", "y.slaw", "--inputs", inputs, "-o", "y.csv")
        assert Path("y.csv").read_text() == "y\n2.50\n4.25\n7.75\n"


def test_counts_beside_inputs_are_read_again_and_not_stored(run):
    rows = [f"{x},{x % 2},{x % 7}" for x in range(1, 40)]
    Path("counted.csv").write_text("\n".join(["x,y,k", "50,NA,3", "51,,", *rows]))
    options = ["counted.csv", "--column", "y", "--given", "x", "--count", "k"]
    run("encode", *options, "--program", "exactly(x % 2)", "-o", "y.slaw")
    assert os.path.getsize("y.slaw") <= 4 + 32 + 3 + 2 * 6  # Six rows hold no observation.
    values = [str(x % 2) for x in range(1, 40) for _ in range(x % 7)]
    assert run("decode", "y.slaw", "--inputs", "counted.csv").split() == ["y", *values]


def test_digits_are_dropped_only_on_request(run):
    raw = "0.1234567890123456\n1.7182818284590451\n-0.3333333333333333\n"
    assert "--resolution" in run("encode", "-", "--program", "anything", "-o", "raw.slaw", given=raw, code=2)
    assert not Path("raw.slaw").exists()
    run("encode", "-", "--program", "anything", "-o", "raw.slaw", "--resolution", "0.01", given=raw)
    assert run("decode", "raw.slaw").split() == ["value", "0.12", "1.72", "-0.33"]


def test_no_command_overwrites_an_input_or_a_strange_file(run):
    Path("law.law").write_text("anything")
    Path("link.csv").symlink_to("table.csv")
    encode = ["encode", "table.csv", "--column", "y", "--program", "law.law", "-o"]
    run(*encode, "y.slaw")
    run("discover", *KICKS, "--out", "run.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for command in (
        [*encode, "link.csv"],
        [*encode, "law.law"],
        [*encode, "run.json"],
        [*encode, "."],
        [*encode, "nowhere/y.slaw"],
        ["decode", "y.slaw", "-o", "y.slaw"],
        ["decode", "y.slaw", "-o", "table.csv"],
        ["decode", "y.slaw", "-o", "run.json"],
        ["discover", "table.csv", "--column", "y", "--out", "link.csv"],
        ["discover", "table.csv", "--column", "y", "--out", "y.slaw"],
        ["discover", "table.csv", "--column", "y", "--out", "run.json"],
        ["discover", *KICKS, "--out", "new.json", "--log", "new.json"],
        ["discover", *KICKS, "--out", "new.json", "--resume"],
        ["discover", *KICKS, "--resume"],
    ):
        assert run(*command, code=2).startswith("shortlaw: ")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_inspect_repeats_what_the_search_printed(run):
    printed = run("discover", *KICKS, "--out", "run", "--json")
    shown = run("inspect", "run", "--json")
    assert shown.items() >= printed.items()
    assert shown["codeword"] == run("inspect", printed["program"], "--json")["codeword"]
    text = run("inspect", "run")
    assert text.startswith(f"{printed['program']}\n{printed['total_bits']} bits")
    assert "Proved" in text
    assert "Cannot read" in run("inspect", "other.json", code=2)


def test_a_full_disk_leaves_the_last_good_file(run, monkeypatch):
    run("discover", *KICKS, "--effort", "0", "--out", "run.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}

    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fail)
    assert "no space left" in run(
        "discover", *KICKS, "--effort", "1", "--out", "run.json", "--resume", code=2
    )
    assert "no space left" in run(
        "encode", "table.csv", "--column", "y", "--program", "anything", "-o", "y", code=2
    )
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
