"""Fixtures that tests in several folders use."""

import gc
import io
import json
import os
import sys

import pytest

from shortlaw.cli.main import main

# As the command does for itself. The processes that tests start inherit the first.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(200_000)


@pytest.fixture
def run(monkeypatch, capsys):
    def call(*arguments, given="", code=0):
        monkeypatch.setattr(sys, "argv", ["shortlaw", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        assert (ending.value.code or 0) == code, err
        return err if code else json.loads(out) if "--json" in arguments else out

    return call
