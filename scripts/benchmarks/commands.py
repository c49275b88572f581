"""Runs shortlaw as a whole command, and measures it. It needs Linux."""

import os
import resource
import subprocess
import sys
import tempfile
from typing import NamedTuple


class Measured(NamedTuple):
    code: int
    output: str
    errors: str
    cpu_seconds: float
    megabytes: int
    """The peak. It is never reported below this process's own at the start."""


def measured(*arguments, caps=()):
    """`caps` holds pairs of a resource and its limit."""

    def cap():
        for kind, most in caps:
            resource.setrlimit(kind, (most, most))

    command = [sys.executable, "-m", "shortlaw", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors, preexec_fn=cap)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        return Measured(process.returncode, output.read(), errors.read(), seconds, usage.ru_maxrss >> 10)
