"""Standard output as terminals and pipes really are."""

import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "shortlaw"]


@pytest.mark.parametrize(
    "arguments", [["inspect", "anything"], ["enumerate", "--max-bits", "40"], ["--help"]]
)
def test_a_closed_pipe_is_no_failure(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_closed_pipe_loses_no_file(run, tmp_path, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        run("inspect", "anything", "--report", str(tmp_path / "page.html"))
    assert "anything" in (tmp_path / "page.html").read_text()


def test_labels_are_safe_in_any_locale():
    done = subprocess.run(
        [*COMMAND, "score", "anything", "-", "--no-header"],
        input="Łódź\n\x1b[2J\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert rb"0 = '\x1b[2J', 1 = '\u0141\xf3d\u017a'" in done.stdout
