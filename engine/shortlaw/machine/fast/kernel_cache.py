"""Guards the files in which numba keeps machine code. A fault there only costs another compilation.

numba would run a damaged file, so a checksum stands beside each function's files.
"""

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_log = logging.getLogger(__name__)


class CacheEntry:
    """One function's files."""

    _can_write = True
    """After one failure no function tries again, since each would be compiled twice."""

    def __init__(self, function: Any, digest: str, cached_dispatcher: Callable[[], Any]) -> None:
        # numba names the files after the function, so a new digest finds none.
        name = f"{function.__name__}_{sys.implementation.cache_tag}_".replace("-", "")
        function.__qualname__ = name + digest
        self._any_version = f"{Path(function.__code__.co_filename).stem}.{name}"
        self._name = self._any_version + digest
        try:
            self._folder: Path | None = Path(cached_dispatcher().stats.cache_path)
        except RuntimeError:  # No folder is writable.
            self._folder = None

    def is_sound(self) -> bool:
        """Whether the files are there, just as they were written."""
        try:
            return self._folder is not None and self._seal_path(self._folder).read_bytes() == self._checksum()
        except OSError:
            return False

    def prepare(self) -> bool:
        """Deletes files that are damaged or out of date. Says whether numba may use the folder."""
        if self.is_sound():
            return True
        try:
            for path in self._files(f"{self._any_version}*"):
                path.unlink(missing_ok=True)
        except OSError:
            self._folder = None
        return self._folder is not None and self._can_write

    def seal(self) -> None:
        """Records the checksum of what numba has written."""
        with suppress(OSError):
            if self._folder is not None and self._files(f"{self._name}*.nbc") and not self.is_sound():
                self._seal_path(self._folder).write_bytes(self._checksum())

    def give_up(self, error: OSError) -> None:
        _log.info("The compiled code cannot be kept in %s: %s", self._folder, error)
        CacheEntry._can_write, self._folder = False, None

    def _seal_path(self, folder: Path) -> Path:
        return folder / f"{self._name}.sha256"

    def _files(self, pattern: str) -> list[Path]:
        return sorted(self._folder.glob(pattern)) if self._folder else []

    def _checksum(self) -> bytes:
        contents = b"".join(path.read_bytes() for path in self._files(f"{self._name}*.nb[ic]"))
        return hashlib.sha256(contents).hexdigest().encode()
