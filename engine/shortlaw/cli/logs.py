"""Sends the log of this process and of its workers to one file."""

import logging
import multiprocessing
import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from shortlaw.errors import InputError
from shortlaw.runtime.serving import Relay
from shortlaw.store.files import PathLike, check_output, check_replaceable, read_bytes

_CLOSING_SECONDS = 0.3
"""The wait for the workers' last records, which must not hold up Ctrl-C."""
_FORMAT = "%(asctime)s %(processName)s %(levelname)s %(message)s"
_RECORD = re.compile(rb"[\d-]{10} [\d:,]{12} \w+Process[\d:-]* [A-Z]+ ")


class _FileRelay(Relay):
    def __init__(self, file: logging.FileHandler) -> None:
        super().__init__()
        self._file, self._receivers = file, list[Any]()

    def emit(self, record: logging.LogRecord) -> None:
        self._file.handle(record)

    def new_queue(self) -> Any:
        from multiprocessing_logging import MultiProcessingHandler

        # The receiver's queue comes from the global start method, and workers are never forked.
        multiprocessing.set_start_method("spawn", force=True)
        self._receivers.append(MultiProcessingHandler(f"shortlaw-log-{len(self._receivers)}", self._file))
        return self._receivers[-1].queue

    def close(self) -> None:
        # A killed worker can leave half a record in a queue, for which closing would wait 5 s.
        while self._receivers:
            receiver = self._receivers.pop()
            receiver.queue.cancel_join_thread()
            closing = threading.Thread(target=receiver.close, daemon=True)
            closing.start()
            closing.join(_CLOSING_SECONDS)
        self._file.close()
        super().close()


def check_log(path: str, inputs: Iterable[str], force: bool) -> None:
    """Lines added to a table or a script would spoil it, so the rule for outputs holds for a log too."""
    path = os.path.abspath(path)  # For a log, "-" is a name like any other.
    check_output(path, inputs)
    check_replaceable(path, _is_log, force)


def _is_log(path: PathLike) -> bool:
    return _RECORD.match(read_bytes(path, 200)) is not None


@contextmanager
def logging_to(path: str | None) -> Iterator[None]:
    if path is None:
        yield
        return
    try:
        file = logging.FileHandler(path, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the log {path!r}: {error.strerror}.") from None
    file.setFormatter(logging.Formatter(_FORMAT))
    relay, logger = _FileRelay(file), logging.getLogger("shortlaw")
    logger.addHandler(relay)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(relay)
        relay.close()
