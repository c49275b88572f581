"""Seeded straight-line programs that are mostly valid, with data that each could have made."""

from collections import Counter
from fractions import Fraction
from math import floor, isfinite, log10
from random import Random

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.errors import ProgramError
from shortlaw.language.families import FAMILIES
from shortlaw.language.ops import OPS
from shortlaw.language.parser import parse
from shortlaw.language.terms import Role
from shortlaw.machine.sampling.sampler import Sampler

WRAPPERS = (
    "mix({p}, {A}, {B})",
    "mix({p}, {A}, {B})",
    "{x} + {A}",
    "{x} - {A}",
    "{s} * {A}",
    "{A} / {x}",
    "-{A}",
    "exp({A})",
    "log({A})",
    "{A} ^ {x}",
    "{A} ^ {k}",
    "{x} / {A}",
    "sqrt({A})",
    "{s} ^ {A}",
    "abs({A})",
    "tanh({A})",
    "atan({A})",
    "asin({A} / 9)",
    "max({A}, {x})",
    "min({A}, {x})",
    "truncate({A}, {x}, {x} + {s})",
    "clip({A}, {x}, {x} + {s})",
    "round({A}, {s})",
    "largest({k}, {A})",
    "smallest({k}, {A})",
    "tilt({A}, {w}, {s}, {w})",
    "tilt({A}, {s}, {w})",
    "(let A = {A} in mix({p}, A, round(A, {s})))",
)
RARE_WRAPPERS = ("sin({A})", "cos({A})", "floor({A})", "{A} % {x}")
IRRATIONALS = ("pi", "e", "sqrt(2)", "log(2)", "1/e", "sin(1)", "pi/4", "exp(2)", "sqrt(1/2)")
UNARY = [op.spelling + "({})" for op in OPS if len(op.arguments) == 1]


class RandomLaws:
    """With `wild`, some numbers are tiny, vast, or the result of arithmetic that loses digits."""

    def __init__(self, seed, wild=False):
        self.rng, self.wild = Random(seed), wild

    def positive(self):
        rng = self.rng
        if self.wild and rng.random() < 0.2:
            exponent = rng.choice((4, 9, 17, 40, 200, 330))
            return f"{rng.randint(1, 9)}e{rng.randint(-exponent, exponent)}"
        if self.wild and rng.random() < 0.15:
            return f"({self.expression(2)})"
        whole, other = rng.randint(1, 9), rng.randint(2, 9)
        return rng.choice(
            (str(whole), f"({whole}/{other})", f"{whole}.{other}", f"({rng.choice(IRRATIONALS)})")
        )

    def real(self):
        return self.rng.choice(("0", "1", self.positive(), self.positive(), f"(-{self.positive()})"))

    def expression(self, depth):
        rng = self.rng
        if depth == 0:
            return self.real()
        if rng.random() < 0.4:
            return rng.choice(UNARY).format(self.expression(depth - 1))
        return (
            f"({self.expression(depth - 1)}) {rng.choice('+-*/^%')} ({self.expression(rng.randrange(depth))})"
        )

    def probability(self):
        rng = self.rng
        if self.wild and rng.random() < 0.3:
            tiny = f"1e-{rng.choice((3, 9, 15, 17, 40, 320))}"
            return rng.choice(("0", "1", tiny, f"1 - {tiny}", self.expression(2)))
        return rng.choice((f"{rng.randint(1, 8)}/9", f"0.{rng.randint(1, 9)}", "1/2", "1/e", "pi/4"))

    def count(self):
        rng = self.rng
        return str(10 ** rng.randint(2, 20) if self.wild and rng.random() < 0.2 else rng.randint(1, 12))

    def argument(self, argument):
        if argument.whole:
            return self.count()
        if argument.role is Role.PROBABILITY:
            return self.probability()
        if argument.role is Role.LOCATION:
            return self.real()
        return f"1 + {self.positive()}" if argument.low else self.positive()

    def leaf(self):
        rng, start = self.rng, self.real()
        family = rng.choice((*FAMILIES, None, None))
        if family is None:
            return rng.choice((f"exactly({start})", f"categorical(1, 0, {self.positive()})", "anything"))
        if family.name == "uniform":
            return f"uniform({start}, {start} + {self.positive()})"
        return f"{family.name}({', '.join(map(self.argument, family.arguments))})"

    def source(self, depth):
        if depth == 0:
            return self.leaf()
        rng = self.rng
        form = rng.choice(RARE_WRAPPERS if self.wild and rng.random() < 0.05 else WRAPPERS)
        return form.format(
            A=f"({self.source(depth - 1)})",
            B=self.source(rng.randrange(depth)),
            p=self.probability(),
            x=self.real(),
            s=self.positive(),
            k=self.count(),
            w=rng.randint(0, 4),
        )

    def data_for(self, program, size):
        """Its own draws where they come cheaply, in cells from coarse to very narrow; maybe an outlier."""
        rng = self.rng
        try:
            sampler = Sampler(program, np.random.default_rng(rng.getrandbits(32)), steps=1 << 14)
            values = sampler.draw(size, lambda batch, _: batch.floats()).tolist()
        except ProgramError:
            values = []
        values = [x for x in values if isfinite(x)] or [rng.uniform(-2, 6) for _ in range(size)]
        spread = min(sorted(values)[len(values) * 3 // 4] - min(values), 1e300) or 1
        finer = rng.choice((0, 1, 1, 2, 3, 6, 13) if self.wild else (0, 1, 1, 2, 3))
        resolution = rng.choice((1, 1, 1, 2, 5)) * Fraction(10) ** (floor(log10(spread)) - finer)
        if rng.random() < 0.2:
            resolution = Fraction(rng.choice((1, 1, 2)))
        cells = Counter(floor(Fraction(x) / resolution + Fraction(1, 2)) for x in values)
        if self.wild and rng.random() < 0.3:
            cells[max(cells) + rng.choice((1, -1)) * 10 ** rng.choice((0, 1, 2, 3, 6, 17, 170, 350))] += 1
        ordered, weight = sorted(cells), rng.choice((1, 1, 1000))
        return Observations(tuple(ordered), tuple(cells[cell] * weight for cell in ordered), resolution)

    def case(self, depth=2, size=6):
        """Source text, its program, and data."""
        source = self.source(self.rng.randint(0, depth))
        program = parse(source)
        return source, program, self.data_for(program, size)
