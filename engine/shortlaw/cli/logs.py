"""Sends the log of this process and of its workers to one file."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from shortlaw.errors import InputError

_CLOSING_SECONDS = 0.3


@contextmanager
def logging_to(path: str | None, data_path: str) -> Iterator[None]:
    if path is None:
        yield
        return
    from multiprocessing_logging import MultiProcessingHandler

    if os.path.exists(path) and os.path.exists(data_path) and os.path.samefile(path, data_path):
        raise InputError("The log would be written into the data file. Give --log another name.")
    try:
        file = logging.FileHandler(path, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the log {path!r}: {error.strerror}.") from None
    file.setFormatter(logging.Formatter("%(asctime)s %(processName)s %(levelname)s %(message)s"))
    # The handler's queue comes from the global start method, and workers are never forked.
    multiprocessing.set_start_method("spawn", force=True)
    handler, logger = MultiProcessingHandler("shortlaw-log", file), logging.getLogger("shortlaw")
    # A worker that is killed may take the queue's lock with it, so this process writes for itself.
    handler.filters = [lambda _: False]  # A new list, since it shares its first one with the file.
    logger.addHandler(handler)
    logger.addHandler(file)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.removeHandler(file)
        # A killed worker can leave half a record in the queue, for which closing would wait 5 s.
        handler.queue.cancel_join_thread()
        closing = threading.Thread(target=handler.close, daemon=True)
        closing.start()
        closing.join(_CLOSING_SECONDS)
