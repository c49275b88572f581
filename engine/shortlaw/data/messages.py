"""The user's text, made safe to show in an error message."""

from collections.abc import Callable, Container, Sequence

Locate = Callable[[Container[str]], str]
"""Says where the first of some texts stands in a column, as in "Row 7 holds 'abc'"."""


def quoted(text: str, width: int = 40) -> str:
    """The text in quotes, cut to the width, with its control characters escaped."""
    return repr(text if len(text) <= width else text[:width] + "...")


def listed(names: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def joined(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
