"""Reads a formula as a person would, and evaluates it with scipy. It shares no code with the package."""

import math
import re

import numpy as np
from scipy import special, stats

from shortlaw.language.ops import INVERSES, OPS


class _Factorial:
    """`n!` is rewritten `n**FACTORIAL`, which binds as tightly."""

    __array_ufunc__ = None

    def __rpow__(self, n: float) -> float:
        return float(special.gamma(n + 1))


_NAMES = {
    **{op.name: op.value if op.arguments else op.value() for op in (*OPS, *INVERSES)},
    "sign": np.sign,
    "floor": lambda x: math.floor(x + 1e-12),
    "atan2": np.arctan2,
    "Gamma": special.gamma,
    "B": special.beta,
    "zeta": special.zeta,
    "Phi": stats.norm.cdf,
    "gamma_cdf": special.gammainc,
    "beta_cdf": special.betainc,
    "student_cdf": special.stdtr,
    "FACTORIAL": _Factorial(),
}
_FURTHEST_INDEX = 60


def _value(text: str, **variables: float) -> float:
    floats = {name: np.float64(value) for name, value in variables.items()}
    with np.errstate(all="ignore"):
        return float(eval(text.replace("^", "**").replace("!", "**FACTORIAL"), {**_NAMES, **floats}))


def _indices(text: str) -> tuple[str, range]:
    """For `all whole k`, `k = 0, 1, ...`, `k = ..., -1, 0` or `k = 0, 1, ..., 9`."""
    if text.startswith("all whole "):
        return text[-1], range(-_FURTHEST_INDEX, _FURTHEST_INDEX)
    start, *_, end = text[4:].split(", ")
    first = int(float(end)) - _FURTHEST_INDEX if start == "..." else int(float(start))
    last = first + _FURTHEST_INDEX if end == "..." else int(float(end))
    return text[0], range(first, min(last, first + 2 * _FURTHEST_INDEX) + 1)


def _points(position: str, mass: str, condition: str) -> list[tuple[float, float]]:
    letter, indices = _indices(condition)
    return [(_value(position, **{letter: k}), _value(mass, **{letter: k})) for k in indices]


def _interval(text: str) -> tuple[float, float]:
    if text == "all x":
        return -math.inf, math.inf
    if text.startswith(("x > ", "x < ")):
        return (_value(text[4:]), math.inf) if text[2] == ">" else (-math.inf, _value(text[4:]))
    low, high = text.split(" < x < ")
    return _value(low), _value(high)


class Reading:
    """An endless list of masses is read for its first 60 or so."""

    def __init__(self, formula: str | None) -> None:
        assert formula is not None
        self.densities: list[tuple[str, float, float]] = []
        self.statements: list[list[tuple[float, float]]] = []
        for statement in formula.split("; "):
            if found := re.fullmatch(r"f\(x\) = (.*) for (.*)", statement):
                self.densities.append((found[1], *_interval(found[2])))
            elif " if x = " in statement:
                terms = re.findall(r"\((.*?) if x = (.*?) for (.*?)\)", statement.removeprefix("P(X = x) = "))
                self.statements.append([p for mass, at, indices in terms for p in _points(at, mass, indices)])
            elif found := re.fullmatch(r"P\(X = (.*?)\) = (.*) for (.*)", statement):
                self.statements.append(_points(*found.groups()))
            else:
                found = re.fullmatch(r"P\(X = (.*?)\) = (.*)", statement)
                assert found, statement
                self.statements.append([(_value(found[1]), _value(found[2]))])

    def density(self, x: float) -> float:
        values = [_value(text, x=x) for text, low, high in self.densities if low < x < high]
        assert len(values) <= 1, "two statements give the density here"
        return sum(values)

    def mass(self, x: float) -> float:
        values = [[m for at, m in points if math.isclose(at, x, abs_tol=1e-12)] for points in self.statements]
        assert sum(map(bool, values)) <= 1, "two statements give the mass here"
        return sum(map(sum, values))
