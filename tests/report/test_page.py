"""--plot and --report, and the page as a browser shows it."""

import csv
import html
import json
import os
import re
import shutil
import subprocess

import pytest

import shortlaw

COLUMN, LABEL = '</q><script>document.title = "run"</script>', "<img src=x>$\\bad{$"
SEARCH = "--exhaustive", "--max-bits", "14", "--workers", "1"
# The page forbids scripts, so it is examined from a frame around it.
FRAME = """<iframe src="report.html" width="1000" height="800" onload="
  const page = this.contentDocument;
  document.body.textContent = JSON.stringify({
    title: page.title,
    text: page.body.innerText,
    drawn: [...page.images].map(image => image.naturalWidth > 0),
    scripts: page.scripts.length,
    fetched: this.contentWindow.performance.getEntriesByType('resource').length,
    overflows: page.documentElement.scrollWidth > 1000,
  })"></iframe>"""


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "data.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([[COLUMN], *[[LABEL]] * 30, *[["plain"]] * 10])
    return path


def test_chromium_shows_the_report_and_names_stay_text(run, data, tmp_path):
    result = run("discover", str(data), *SEARCH, "--json", "--report", str(tmp_path / "report.html"))
    (frame := tmp_path / "frame.html").write_text(FRAME)
    browser = shutil.which("chromium")
    assert browser, "This test needs Chromium: apt-get install chromium"
    flags = "--headless --disable-gpu --disable-quic --disable-sync"
    flags += " --no-first-run --disable-background-networking"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)  # As root it does not start otherwise.
    offline, profile = "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"
    command = [browser, *flags.split(), offline, profile, frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert (seen["drawn"], seen["scripts"], seen["fetched"], seen["overflows"]) == ([True, True], 0, 0, False)
    assert seen["title"] == f"shortlaw: {COLUMN}"
    for text in (COLUMN, "<img src=x>", result["program"], "Why it beats", "The frontier", "The history"):
        assert text in seen["text"]


def test_a_run_file_keeps_the_evidence_and_can_be_drawn(run, data, tmp_path):
    saved, plot = str(tmp_path / "run.json"), tmp_path / "search.svg"
    result = run("discover", str(data), *SEARCH, "--json", "--out", saved)
    parts = run("inspect", saved, "--json", "--plot", str(plot))["evidence"]
    gap = result["runners_up"][0]["data_bits"] - result["data_bits"]
    assert sum(part["bits"] for part in parts) == pytest.approx(gap, abs=0.01)
    assert "the label 'plain'" in plot.read_text()
    assert all(
        words in run("inspect", saved) for words in ("Each observation", "Why it beats", "The frontier")
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--plot", "data.csv"], "must end in .png"),
        (["--report", "data.csv"], "must end in .html"),
        (["--plot", "link.png"], "would overwrite"),
        (["--report", "a.html", "--out", "a.html"], "would overwrite"),
        (["--plot", "nowhere/a.png"], "folder does not exist"),
    ],
)
def test_a_bad_path_is_refused_before_the_search(run, data, monkeypatch, options, cause):
    monkeypatch.chdir(data.parent)
    monkeypatch.setattr(shortlaw, "discover", None, raising=False)
    (data.parent / "link.png").symlink_to(data)
    before = data.read_bytes()
    assert cause in run("discover", "data.csv", *options, code=2)
    assert data.read_bytes() == before


def test_what_cannot_be_drawn(run, tmp_path):
    plot, page = str(tmp_path / "a.png"), tmp_path / "a.html"
    assert "needs data" in run("inspect", "normal(0, 1)", "--plot", plot, code=2)
    assert "invalid" in run("score", "normal(0, -1)", "-", "--plot", plot, given="1\n2\n", code=2)
    assert "below 1e100" in run("score", "anything", "-", "--plot", plot, given="1e200\n", code=2)
    run("score", "normal(0, -1)", "-", "--report", str(page), given="1\n2\n")
    assert "no law to plot" in page.read_text()
