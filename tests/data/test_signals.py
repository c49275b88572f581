"""A command that is stopped while it reads ends cleanly, and leaves no copy of the data."""

import io
import os
import signal
import subprocess

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from processes import COMMAND, started, wait_for
from spreadsheets import workbook


def large_csv():
    return b"site,x\n" + b"a,1\nb,2\n" * 1_500_000


def large_parquet():
    data = io.BytesIO()
    pq.write_table(pa.table({"x": np.random.default_rng(0).normal(size=500_000)}), data)
    return data.getvalue()


def large_xlsx():
    return workbook([["x"]], (b"</sheetData>", b"<row><c><v>1</v></c></row>" * 400_000 + b"</sheetData>"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize(
    ("content", "command", "stop", "code"),
    [
        (large_csv, ["discover"], "SIGINT", 130),
        (large_csv, ["table"], "SIGINT", 130),
        (large_parquet, ["score", "normal(0, 1)"], "SIGINT", 130),
        (large_xlsx, ["encode", "-o", "-"], "SIGINT", 130),
        (large_csv, ["discover"], "SIGTERM", -15),
        (large_parquet, ["discover"], "SIGKILL", -9),
    ],
)
def test_a_signal_while_reading(tmp_path, content, command, stop, code):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with started([*COMMAND, *command, "-"], stdin=subprocess.PIPE, text=False, env=environment) as process:
        # A write that is larger than the pipe returns only once the reading has begun.
        process.stdin.write(content())
        process.stdin.close()
        watched = psutil.Process(process.pid)
        before = watched.cpu_times().user
        wait_for(lambda: watched.cpu_times().user > before + 0.4)
        process.send_signal(getattr(signal, stop))
        errors = process.stderr.read()
        assert process.wait() == code
    assert b"Traceback" not in errors
    assert list(tmp_path.iterdir()) == []
