"""Compiled code is never stale or damaged, and a fault in its folder only costs time."""

import os
import subprocess
import sys

import pytest

SOURCES = {
    "settings.py": "LIMIT = 10\n",
    "tables.py": "import numpy as np\nfrom settings import LIMIT\nTABLE = np.arange(3.0) * LIMIT\n",
    "helpers.py": """
from shortlaw.machine.fast.jit import compiled, linked
from tables import TABLE

@compiled
def doubled(x):
    return 2 * x

@linked
def looked_up(place: int) -> float:
    return TABLE[place]
""",
    "main.py": """
import sys
import helpers
from shortlaw.machine.fast.jit import is_compiled, kernel, switch

chosen = switch("chosen", [lambda m, x: m.doubled(x), None], helpers)

@kernel
def total(x):
    return chosen(0, (x,)) + helpers.looked_up(2)

if __name__ == "__main__":
    exec(sys.argv[1])
    print(is_compiled(total), total(1.0))
""",
}


@pytest.fixture
def folder(tmp_path):
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source)
    return tmp_path


def run(folder, before=""):
    """Whether it was compiled already, and its answer."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-B", folder / "main.py", before]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_a_change_in_any_file_that_it_depends_on_compiles_it_again(folder):
    assert run(folder) == "False 22.0"
    (folder / "settings.py").write_text("LIMIT = 10  # The same value.\n")
    assert run(folder) == "True 22.0"
    (folder / "settings.py").write_text("LIMIT = 20\n")
    assert run(folder) == "False 42.0"
    (folder / "helpers.py").write_text(SOURCES["helpers.py"].replace("2 * x", "3 * x"))
    assert run(folder) == "False 43.0"
    assert len(list(folder.glob("cache/*/*.nbc"))) == 2


def test_damaged_files_are_made_again(folder):
    run(folder)
    for pattern, damage in [
        ("*.nbi", lambda _: b""),
        ("*.nbc", lambda _: b""),
        ("*.nbc", lambda content: content[:300] + bytes(1000) + content[1300:]),
    ]:
        for path in folder.glob(f"cache/*/{pattern}"):
            path.write_bytes(damage(path.read_bytes()))
        assert [run(folder), run(folder)] == ["False 22.0", "True 22.0"]


def test_it_runs_on_a_full_disk(folder):
    pytest.importorskip("resource")
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    assert run(folder, full) == "False 22.0"
    assert run(folder, f"total.links[0].declare(); total.links[0].load(); {full}") == "False 22.0"
    assert [run(folder), run(folder)] == ["False 22.0", "True 22.0"]


def test_it_runs_where_no_folder_can_be_made(folder, monkeypatch):
    for name in ("cache", "__pycache__"):
        (folder / name).touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(folder / "cache"))
    assert run(folder) == "False 22.0"


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        (
            "ops.OPS += (replace(primitives.lookup('cos'), name='new', ball=lambda m, x, ex: m.absent(x)),)",
            "absent",
        ),
        ("primitives.LAWS += (replace(primitives.lookup('truncate'), name='new'),)", "new has no rule"),
    ],
)
def test_a_primitive_with_no_rule_in_the_fast_machine_is_an_error_at_import(addition, message):
    start = "from dataclasses import replace; from shortlaw.language import ops, primitives"
    script = f"{start}; {addition}; import shortlaw.machine.fast.kernels"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    last = done.stderr.splitlines()[-1]
    assert last.startswith("TypeError") and message in last
