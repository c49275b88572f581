"""Runs, encoded files and programs that version 0.1.0 wrote open whole, and mean what they did.

The files were made by that version. Never change them.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest

import shortlaw

FOLDER = Path(__file__).parent / "fixtures" / "0.1.0"
TABLE = FOLDER / "table.csv"
KINDS = {
    "column": (TABLE, {"column": "height"}),
    "regression": (TABLE, {"column": "y", "given": "min,max,site"}),
    "labels": (TABLE, {"column": "colour"}),
    "classes": (TABLE, {"column": "passed", "given": "min"}),
    "symbols": (FOLDER / "symbols.txt", {"symbols": True}),
}


def data_of(kind):
    source, options = KINDS[kind]
    return shortlaw.read(source, **options)


def stored(name):
    return json.loads((FOLDER / f"{name}.json").read_text("utf-8"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_opens_whole(kind, run, tmp_path):
    path, content = str(FOLDER / f"{kind}.json"), stored(kind)
    shown = run("inspect", path, "--json")
    assert {name: shown[name] for name in content["result"]} == content["result"]
    opened = shortlaw.Run.read(path)
    assert run("inspect", path, "--report", str(tmp_path / "run.html")).startswith(str(opened.program))
    written = *content["frontier"]["ranked"], *content["frontier"]["records"], *content["history"]
    steps = *opened.ranked, *opened.records, *opened.history
    names = opened.program.inputs
    assert [step.program for step in steps] == [shortlaw.Program.of(one["program"], names) for one in written]
    assert shortlaw.score(opened.program, data_of(kind)).data_bits == content["result"]["data_bits"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_resumes(kind, tmp_path):
    copy, content = shutil.copy(FOLDER / f"{kind}.json", tmp_path), stored(kind)
    result = shortlaw.discover(data_of(kind), effort=0, workers=1, out=copy, resume=True)
    assert shortlaw.Run.read(copy).earlier[0]["history"] == content["history"]
    if kind == "classes":  # Its winner is a beta law, which no longer competes on labels.
        assert result.predict(3).pmf(["no", "yes"]).sum() == pytest.approx(1)
    else:
        assert result.total_bits <= content["result"]["total_bits"]


def test_the_programs_of_a_run_know_the_labels_of_its_inputs():
    program = shortlaw.Run.read(FOLDER / "regression.json").program
    assert program.input_labels == (None, None, ("north", "south"))


@pytest.mark.parametrize("kind", KINDS)
def test_an_encoded_file_gives_its_column(kind, run):
    source, options = KINDS[kind]
    inputs = ["--inputs", str(source)] if "given" in options else []
    written = run("decode", str(FOLDER / f"{kind}.slaw"), "--verbatim", *inputs)
    decoded = [field for (field,) in csv.reader(written.splitlines())]
    text = source.read_text("utf-8")
    if kind == "symbols":
        assert "".join(decoded[1:]) == text.strip()
    else:
        name = options["column"]
        assert decoded == [name, *(row[name] for row in csv.DictReader(text.splitlines()))]


@pytest.mark.parametrize("program", stored("programs"), ids=lambda program: program["source"])
def test_a_name_that_became_a_function_means_what_it_did(program, tmp_path):
    path = tmp_path / "program.law"
    path.write_text(program["source"])
    scored = shortlaw.score(path, shortlaw.read(TABLE, column="y", given=program["given"]))
    assert (scored.program.codeword, scored.data_bits) == (program["codeword"], program["data_bits"])
    assert str(scored.program) == program["printed"]


def test_such_a_name_is_still_taken_for_an_input_where_none_is_named(run):
    text = "exactly(min + 2 * tanh - max * atan + asin)"
    assert run("inspect", text, "--json")["inputs"] == ["min", "tanh", "max", "atan", "asin"]
    given = {"min": [1], "tanh": [10], "max": [2], "atan": [3], "asin": [100]}
    assert shortlaw.sample(text, given=given) == ["115"]
