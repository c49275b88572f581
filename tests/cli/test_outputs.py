"""One rule for every output: only what shortlaw wrote, or an identical file, is replaced without --force."""

import csv
import io
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

import shortlaw
from processes import COMMAND

SEARCH = ["x.csv", "--effort", "0", "--workers", "1"]
WRITERS = {
    "out.csv": ["decode", "x.slaw", "-o"],
    "out.slaw": ["encode", *SEARCH, "-o"],
    "out.json": ["discover", *SEARCH, "--out"],
    "out.log": ["discover", *SEARCH, "--log"],
    "out.html": ["inspect", "poisson(3)", "--report"],
    **{f"out.{kind}": ["score", "poisson(3)", "x.csv", "--plot"] for kind in ("png", "svg", "pdf")},
}
THEIRS = [
    b"Survey of 2020\n\nx,y\n1,2\n",
    b"a|b\n1|2\n",
    b"a b\n1 2\n",
    b"import os\n",
    b"x\n3\n",
    b"<p>Mine",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("x.csv").write_text("x\n3\n1\n4\n")
    Path("x.slaw").write_bytes(shortlaw.encode({"x": [3, 1, 4]}, "poisson(3)"))


@pytest.mark.parametrize("name", WRITERS)
def test_a_strange_file_is_refused_before_any_search(run, monkeypatch, name):
    monkeypatch.setattr("shortlaw.api.discovery.conduct", None)
    Path("theirs").touch()
    Path(name).symlink_to("theirs")
    for content in THEIRS:
        Path("theirs").write_bytes(content)
        assert "--force" in run(*WRITERS[name], name, code=2)
        assert Path("theirs").read_bytes() == content


@pytest.mark.parametrize("name", WRITERS)
def test_force_writes_and_the_same_command_runs_again(run, name):
    path = Path(name)
    path.write_bytes(b"")
    run(*WRITERS[name], name)
    run(*WRITERS[name], name)
    path.write_bytes(b"mine\n")
    run(*WRITERS[name], name, "--force")
    assert path.read_bytes() != b"mine\n"
    assert path.read_bytes().startswith(b"mine") == (name == "out.log")


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "out.log"])
def test_an_output_that_was_edited_is_kept(run, name):
    run(*WRITERS[name], name)
    own = Path(name).read_bytes()
    middle = len(own) // 2
    for edited in (own + b"5\n", own[:middle] + b"7 " + own[middle + 2 :], own[:-2]):
        Path(name).write_bytes(edited)
        assert "--force" in run(*WRITERS[name], name, code=2)
        assert Path(name).read_bytes() == edited


def test_an_older_output_of_the_same_kind_is_replaced(run):
    scored = shortlaw.score("geometric(1/2)", [0, 1])
    shortlaw.write_report(scored, "out.html")
    Path("out.slaw").write_bytes(shortlaw.encode([7], "anything"))
    for kind in ("png", "svg", "pdf"):
        scored.plot(f"out.{kind}")
    for name in ("out.html", "out.slaw", "out.png", "out.svg", "out.pdf"):
        older = Path(name).read_bytes()
        run(*WRITERS[name], name)
        assert Path(name).read_bytes() != older
    Image.open("out.png").verify()
    assert ElementTree.parse("out.svg").getroot().tag.endswith("svg")
    startxref, offset, end = Path("out.pdf").read_bytes().split()[-3:]
    assert (startxref, end) == (b"startxref", b"%%EOF")
    assert Path("out.pdf").read_bytes()[int(offset) :].startswith(b"xref")


def test_force_never_replaces_an_input(run):
    os.link("x.csv", "same.html")
    for command in (
        ["decode", "x.slaw", "-o", "x.slaw"],
        ["encode", *SEARCH, "-o", "x.csv"],
        ["discover", *SEARCH, "--out", "x.csv"],
        ["discover", *SEARCH, "--log", "x.csv"],
        ["discover", *SEARCH, "--report", "same.html"],
    ):
        assert "overwrite an input" in run(*command, "--force", code=2)


def test_python_follows_the_same_rule():
    result = shortlaw.discover([3, 1, 4], effort=0, workers=1)
    for name, write in {
        "a.png": result.plot,
        "a.svg": result.plot_search,
        "a.html": lambda path, **how: shortlaw.write_report(result, path, **how),
        "a.json": lambda path, **how: shortlaw.discover([3], effort=0, workers=1, out=path, **how),
    }.items():
        Path(name).write_bytes(b"mine")
        with pytest.raises(shortlaw.StoreError, match="force"):
            write(name)
        assert Path(name).read_bytes() == b"mine"
        write(name, force=True)
        assert Path(name).read_bytes() != b"mine"


def test_standard_output_under_another_name_is_added_to():
    command = [*COMMAND, "decode", "x.slaw", "-o", "/dev/stdout"]
    with open("all.txt", "a") as file:
        print("before", file=file, flush=True)
        subprocess.run(command, stdout=file, check=True)
    assert Path("all.txt").read_text() == "before\nx\n3\n1\n4\n"


def test_a_named_pipe_is_written_and_stays_a_pipe(run):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        run("decode", "x.slaw", "-o", "pipe")
        assert reader.read() == "x\n3\n1\n4\n"
    assert Path("pipe").is_fifo()


def cells(text):
    return [cell for (cell,) in csv.reader(io.StringIO(text))]


def test_formulas_stay_text_and_are_read_back_equal(run):
    labels = ["=1+1", "+x", "-x", "@x", "'tis", "plain", "=1+1"]
    Path("f.slaw").write_bytes(shortlaw.encode({"c": labels}, "anything"))
    run("decode", "f.slaw", "-o", "f.csv")
    written = cells(Path("f.csv").read_text())
    assert written == ["c [escaped]", "'=1+1", "'+x", "'-x", "'@x", "''tis", "plain", "'=1+1"]
    assert cells(run("decode", "f.slaw", "--verbatim")) == ["c", *labels]
    # A spreadsheet saves the file again without the quotes.
    Path("saved.csv").write_text("\r\n".join(written), newline="")
    for name in ("f.csv", "saved.csv"):
        again = shortlaw.decode(shortlaw.encode(shortlaw.read(name, column="c"), "anything"))
        assert (again.values, again.data.column) == (labels, "c")


def test_a_name_is_escaped_and_negative_numbers_are_not(run):
    Path("f.slaw").write_bytes(shortlaw.encode({"=A1": [-1.5, 2]}, "anything"))
    run("decode", "f.slaw", "-o", "f.csv")
    assert cells(Path("f.csv").read_text()) == ["'=A1 [escaped]", "-1.5", "2.0"]
    assert shortlaw.read("f.csv", column="=A1").cells == (-15, 20)


@pytest.mark.parametrize("header", ["c", '"c [labels]"'])
def test_without_the_mark_an_apostrophe_belongs_to_the_label(header):
    Path("old.csv").write_text(f'{header}\n"\'=1+1"\n"=1+1"\n"=1+1"\n')
    assert shortlaw.read("old.csv").labels == ("'=1+1", "=1+1")


def test_the_mark_shows_that_the_first_row_is_a_header():
    data = shortlaw.read(b"ok [escaped]\n'=1\nok\nno\n")
    assert (data.column, data.labels, data.assumed) == ("ok", ("=1", "no", "ok"), ())
