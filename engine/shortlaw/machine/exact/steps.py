"""The budget of steps, the ways in which a computation can stop, and recursion without Python's stack."""

from collections.abc import Generator
from typing import Any, TypeVar

BASE_PRECISION = 128
"""In bits. Every run starts at it, and the costs of operations are scaled from it."""

T = TypeVar("T")
Task = Generator[Any, Any, T]
"""A computation that yields a task whose result it needs, or None to let others have a turn."""


class Invalid(Exception):
    """An argument is out of range, or a map is not strictly monotone. No budget will change that."""


class OutOfSteps(Exception):
    """The next operation costs more steps than are left."""


class Undecided(Exception):
    """The balls are too wide to answer. More precision may help."""


class Unavailable(Exception):
    """The program reads what is not known: a missing input, or an observation before the first.

    Unless `otherwise` or `missing` catches it, `anything` codes this row.
    """


class StepCounter:
    """One step is about one operation on small numbers, so steps bound both time and memory."""

    def __init__(self, steps: int, precision: int = BASE_PRECISION) -> None:
        self.left = steps
        self.spent = 0
        self.precision = precision
        self.ball_cost = int(2 * (precision / BASE_PRECISION) ** 1.4)
        self.special_cost = int(20 * (precision / BASE_PRECISION) ** 2.4)

    def spend(self, steps: int) -> None:
        # A refused operation costs nothing, so one greedy branch cannot starve the others.
        if steps > self.left:
            raise OutOfSteps
        self.left -= steps
        self.spent += steps


class Thread:
    """Runs a task and the tasks that it asks for, in turns."""

    def __init__(self, task: Task[Any]) -> None:
        self.stack = [task]
        self.result: Any = None

    def advance(self, turns: int) -> bool:
        """Whether the task has now ended."""
        stack = self.stack
        for _ in range(turns):
            try:
                result = self.result
                wanted = stack[-1].throw(result) if result is Unavailable else stack[-1].send(result)
            except Unavailable:  # The task that asked for this one may catch it.
                self.result = Unavailable
                stack.pop()
                if not stack:
                    raise
            except StopIteration as ending:
                self.result = ending.value
                stack.pop()
                if not stack:
                    return True
            else:
                self.result = None
                if wanted is not None:
                    stack.append(wanted)
        return False


def finish(task: Task[T]) -> T:
    thread = Thread(task)
    while not thread.advance(1 << 16):
        pass
    result: T = thread.result
    return result
