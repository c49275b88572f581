"""The Python in the README and the manual runs as it stands."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_python_examples_run(tmp_path):
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    blocks = [
        block for page in pages for block in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
    ]
    script = tmp_path / "examples.py"
    script.write_text("\n".join(blocks), "utf-8")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=ROOT)
    assert len(blocks) >= 3
    assert (done.returncode, done.stderr) == (0, "")
