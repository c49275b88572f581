"""The examples in the README and the manual run."""

import re
import shlex
import warnings
from pathlib import Path
from textwrap import dedent

import nbformat
import pytest
from nbclient import NotebookClient

from shortlaw.search.rounds import Budget

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("[ep]*/README.md"))]
# These stand in for the reader's own data.
OWN_FILES = {
    "data.csv": "1.5\n2.5\n4.0\n",
    "lives.csv": "days,alive\n306,0\n455,0\n1010,1\n",
    "genome.fasta": ">one\nACGTTGCA\n",
    "weather.csv": "day,sky\n1,sun\n2,rain\n3,sun\n",
    "iris.csv": "a,b,c,species\n1.5,2,3,setosa\n2.5,1,4,virginica\n3.5,1,2,setosa\n",
}
LITTLE_EFFORT = """
from shortlaw.search.rounds import Budget

Budget.is_spent = lambda budget, work: work > 0
"""


def test_the_python_examples_run(monkeypatch, capsys):
    blocks = [
        block for page in PAGES for block in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
    ]
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(Budget, "is_spent", lambda budget, work: work > 0)
    with warnings.catch_warnings(action="error"):
        exec("\n".join(blocks), {})
    assert len(blocks) >= 3
    assert capsys.readouterr().err == ""


def test_the_commands_run(run, tmp_path, monkeypatch):
    """Each search gets the least effort. Synopses and the line that needs a cluster are not commands."""
    monkeypatch.chdir(tmp_path)
    for folder in ("examples", "programs"):
        Path(folder).symlink_to(ROOT / folder)
    for name, text in OWN_FILES.items():
        Path(name).write_text(text)
    count, checked_in_full = 0, [f"shortlaw {command}" for command, _ in SHOWN]
    for page in PAGES:
        for line in re.findall(r"^    (?:\$ |\./run )?(shortlaw .*)", page.read_text("utf-8"), re.MULTILINE):
            if re.search(r"FILE|PROGRAM|ENCODED|SCHEDULER| L$", line) or line in checked_in_full:
                continue
            printed, count = "", count + 1
            for command in line.split(" | "):
                arguments = shlex.split(re.sub(r"--effort \S+", "", command), comments=True)[1:]
                arguments += ["--effort", "0", "--workers", "1"] * (
                    arguments[0] in ("discover", "encode", "forecast")
                )
                arguments += ["--max-bits", "12"] * (arguments[0] == "complexity")
                printed = run(*arguments, given=printed)
        Path("run.json").unlink(missing_ok=True)
    assert count >= 20


SHOWN = re.findall(r"^    \$ shortlaw (.*)\n((?:    .*\n)+)", PAGES[0].read_text("utf-8"), re.MULTILINE)


@pytest.mark.parametrize(("command", "shown"), SHOWN, ids=[command for command, _ in SHOWN])
def test_the_readme_shows_what_its_commands_print(run, monkeypatch, command, shown):
    """Three dots stand for any lines."""
    monkeypatch.chdir(ROOT)
    printed = run(*shlex.split(command), "--workers", "1")
    assert len(SHOWN) == 5
    assert re.fullmatch("(?:.*\n)*".join(map(re.escape, dedent(shown).split("...\n"))), printed), printed


def test_the_notebook_runs_and_draws():
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(LITTLE_EFFORT))
    NotebookClient(notebook, resources={"metadata": {"path": ROOT / "examples"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 4
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []


def test_the_links_lead_to_files():
    for page in PAGES:
        for path in re.findall(r"\]\((?!http)([\w./-]+)", page.read_text("utf-8")):
            assert (page.parent / path).exists(), (page.name, path)
