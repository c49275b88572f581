"""The user's text, made safe to show in a message."""

from collections.abc import Callable, Container, Sequence

Locate = Callable[[Container[str]], str]
"""Says where the first of some texts stands in a column, as in "Row 7 holds 'abc'"."""


def cut(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 3] + "..."


def printable(text: str) -> str:
    """With its control characters escaped, so that no file can steer the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def quoted(text: str, width: int = 40) -> str:
    """The text in quotes, cut to the width, with its control characters escaped."""
    return repr(text if len(text) <= width else text[:width] + "...")


def listed(names: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def joined(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
