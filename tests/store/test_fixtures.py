"""Files that earlier releases wrote must always open. Add to `fixtures/`, and never change what is there."""

import json
import shutil
from pathlib import Path

import pytest

import shortlaw

FOLDER = Path(__file__).parent / "fixtures"
CONTENTS = json.loads((FOLDER / "contents.json").read_text("utf-8"))
KICKS = shortlaw.observe(range(5), counts=[109, 65, 22, 3, 1])


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.slaw")), ids=lambda path: path.name)
def test_an_encoded_file_gives_the_values_that_went_in(path):
    content = CONTENTS[path.name]
    assert shortlaw.decode(path.read_bytes(), content.get("given")).values == content["values"]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("run-*.json")), ids=lambda path: path.name)
def test_a_run_opens_and_resumes_from_its_best_programs(path, tmp_path, run, caplog):
    stored = shortlaw.Run.read(path)
    assert [str(stored.program), stored.total_bits] == CONTENTS[path.name]
    assert run("inspect", str(path)).startswith(str(stored.program))
    assert run("inspect", str(path), "--json")["n"] == 200
    copy = shutil.copy(path, tmp_path)
    assert shortlaw.discover(KICKS, effort=0, workers=1, out=copy, resume=True).program == stored.program
    assert "another version" in caplog.text
    assert shortlaw.Run.read(copy).earlier[0]["searched"]["effort"] == stored.searched.effort
