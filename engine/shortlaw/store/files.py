"""Reading and writing whole files, so that a fault never leaves half of one, and nobody's work is lost.

One rule holds for every output: a file is replaced only if it is empty, or identical, or shortlaw can tell
that it wrote it. `force` lifts that rule, but never lets an output replace an input.
"""

import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from shortlaw.data.messages import quoted
from shortlaw.errors import StoreError

PathLike = str | os.PathLike[str]
IsOwn = Callable[[PathLike], bool]
"""Whether shortlaw wrote this file as an output of the same kind, and nobody has changed it since."""


def named(path: PathLike) -> str:
    return quoted(os.fspath(path), 200)


def _cause(error: OSError) -> str:
    return (error.strerror or "it did not open").lower()


def read_bytes(path: PathLike, most: int = -1) -> bytes:
    """The path "-" stands for standard input."""
    try:
        if path == "-":
            return sys.stdin.buffer.read(most)
        with open(path, "rb") as file:
            return file.read(most)
    except OSError as error:
        raise StoreError(f"Cannot read {named(path)}: {_cause(error)}.") from None


def holds_something(path: PathLike) -> bool:
    """Whether writing here would replace anything."""
    return not is_stream(path) and os.path.isfile(path) and os.path.getsize(path) > 0


def check_output(path: PathLike, others: Iterable[PathLike | None] = ()) -> None:
    """Refuses, before any long work, a place that cannot be written, or that holds one of the others."""
    if path == "-":
        return
    target = Path(os.path.realpath(path))
    if any(_is_same(target, other) for other in filter(None, others)):
        raise StoreError(f"Writing {named(path)} would overwrite an input or another output. Rename it.")
    if os.path.isdir(target):
        raise StoreError(f"Cannot write {named(path)}: it is a folder.")
    if not os.path.isdir(target.parent):
        raise StoreError(f"Cannot write {named(path)}: its folder does not exist.")
    if os.path.isfile(target) and not os.access(target, os.W_OK):
        raise StoreError(f"Cannot write {named(path)}: it is read-only.")
    if not is_stream(path) and not os.access(target.parent, os.W_OK):
        raise StoreError(f"Cannot write {named(path)}: its folder is read-only.")


def check_replaceable(path: PathLike, is_own: IsOwn, force: bool) -> None:
    if not _is_free(path, is_own, force):
        raise _not_own(path)


def _is_free(path: PathLike, is_own: IsOwn | None, force: bool) -> bool:
    return force or not holds_something(path) or (is_own is not None and is_own(path))


def _not_own(path: PathLike) -> StoreError:
    return StoreError(
        f"{named(path)} exists, and shortlaw cannot tell that it wrote it as it stands. It is left as it is: "
        "choose another name, or replace it with --force."
    )


def _is_same(target: Path, other: PathLike) -> bool:
    try:
        if other == "-":
            return target.is_file() and os.path.samestat(target.stat(), os.fstat(sys.stdin.fileno()))
        return target == Path(os.path.realpath(other)) or target.samefile(other)
    except OSError:
        return False


def is_stream(path: PathLike) -> bool:
    """A device or a pipe can only be written to, and never replaced."""
    return _own_stream(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _own_stream(path: PathLike) -> BinaryIO | None:
    """Standard output or error, under any name. With `>> file`, /dev/stdout leads to an ordinary file."""
    if path == "-":
        return sys.stdout.buffer
    for stream in sys.stdout, sys.stderr:
        with suppress(AttributeError, OSError, ValueError):  # A notebook's streams are no files.
            if os.path.samestat(os.stat(path), os.fstat(stream.fileno())):
                return stream.buffer
    return None


def write_output(path: PathLike, pieces: Iterable[bytes], is_own: IsOwn | None, force: bool) -> None:
    """Writes under the one rule. `is_own` is None for a format that has no room for a checksum."""
    if _is_free(path, is_own, force):
        write_whole(path, pieces)
    elif not _holds(path, pieces):
        raise _not_own(path)


def _holds(path: PathLike, pieces: Iterable[bytes]) -> bool:
    try:
        with open(path, "rb") as file:
            return all(file.read(len(piece)) == piece for piece in pieces) and not file.read(1)
    except OSError:
        return False


def write_whole(path: PathLike, pieces: Iterable[bytes]) -> None:
    """The file takes its name only once all of it is on the disk. "-" stands for standard output."""
    try:
        if own := _own_stream(path):
            own.writelines(pieces)
            own.flush()
        elif is_stream(path):
            with open(path, "wb") as stream:
                stream.writelines(pieces)
        else:
            _replace(Path(os.path.realpath(path)), pieces)
    except BrokenPipeError:
        raise
    except OSError as error:
        kept = " The file is as it was." if holds_something(path) else ""
        raise StoreError(f"Cannot write {named(path)}: {_cause(error)}.{kept}") from None


def _replace(target: Path, pieces: Iterable[bytes]) -> None:
    draft = target.with_name(f".shortlaw-{uuid.uuid4().hex[:12]}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(target, draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
