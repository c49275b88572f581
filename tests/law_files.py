"""The programs in programs/, and a short way to score one."""

from fractions import Fraction
from pathlib import Path

from shortlaw.data.observations import Observations
from shortlaw.language.parser import parse
from shortlaw.machine.exact.run import DEFAULT_STEPS, score

FOLDER = Path(__file__).parent.parent / "programs"


def text_of(name):
    return (FOLDER / f"{name}.law").read_text(encoding="utf-8")


def verdict_on(text, cells, resolution=1, steps=DEFAULT_STEPS):
    """The exact machine's verdict on one observation in each of these cells."""
    data = Observations(tuple(sorted(cells)), (1,) * len(cells), Fraction(resolution))
    return score(parse(text), data, steps)
