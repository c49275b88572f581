"""The programs in programs/, and a short way to score one."""

from collections.abc import Collection
from fractions import Fraction
from pathlib import Path

from shortlaw.data.observations import Observations
from shortlaw.language.parser import parse
from shortlaw.machine.exact.run import DEFAULT_STEPS, Verdict, score

FOLDER = Path(__file__).parent.parent / "programs"


def text_of(name: str) -> str:
    return (FOLDER / f"{name}.law").read_text(encoding="utf-8")


def verdict_on(
    text: str, cells: Collection[int], resolution: Fraction | int | str = 1, steps: int = DEFAULT_STEPS
) -> Verdict:
    """The exact machine's verdict on one observation in each of these cells."""
    data = Observations(tuple(sorted(cells)), (1,) * len(cells), Fraction(resolution))
    return score(parse(text), data, steps)
