"""What a program evaluates to: a graph of laws with exact arguments, some of it not yet unfolded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from shortlaw.language.terms import Primitive, Term
from shortlaw.machine.exact.intervals import Interval
from shortlaw.machine.exact.reals import Number
from shortlaw.machine.exact.steps import Thread


@dataclass(eq=False, slots=True)
class Branch:
    """One side of a `mix`. Until its thread ends, all that is known is that its mass is at most 1."""

    term: Term
    names: tuple[Any, ...]
    thread: Thread | None
    law: "Law | None" = None


@dataclass(eq=False, slots=True)
class Law:
    """A primitive that is not derived, with its Number arguments and its Law arguments, each in order."""

    primitive: Primitive
    numbers: tuple[Number, ...]
    parts: tuple["Law | Branch", ...] = ()

    @property
    def limits(self) -> Interval:
        """From lo to hi, for `truncate` and `clip`. Under `max` and `min`, one end of `clip` is infinite."""
        return Interval(self.numbers[0], self.numbers[1])


def unfolded(part: Law | Branch) -> Law | None:
    return part.law if isinstance(part, Branch) else part


def is_unfolded(root: Law | Branch) -> bool:
    """Whether every branch below the root has ended."""
    seen, waiting = set(), [root]
    while waiting:
        if (law := unfolded(waiting.pop())) is None:
            return False
        if law not in seen:
            seen.add(law)
            waiting += law.parts
    return True


def parents_first(root: Law, enters: Callable[[Law], bool]) -> list[Law]:
    """Each law that the root reaches through those that it `enters`, once, and before all of its parts."""
    order, seen, stack = [], set(), [(root, False)]
    while stack:
        law, is_done = stack.pop()
        if is_done:
            order.append(law)
        elif law not in seen:
            seen.add(law)
            stack.append((law, True))
            if enters(law):
                stack += [(part, False) for part in map(unfolded, law.parts) if part is not None]
    return order[::-1]
