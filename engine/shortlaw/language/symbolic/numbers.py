"""The namespaces in which the arithmetic primitives and the families' formulas mean symbols."""

from collections.abc import Callable
from functools import partial

from sympy import Function, oo

from shortlaw.language.symbolic.algebra import (
    HALF,
    ONE,
    PI,
    ZERO,
    Expr,
    NoFormula,
    bounded,
    call,
    compare,
    exponential,
    floor,
    over,
    power,
    released,
    settled,
    times,
)


def _log(x: Expr) -> Expr:
    if compare(x, ZERO) <= 0:
        raise NoFormula
    return call("log", x)


def _power(x: Expr, y: Expr) -> Expr:
    if not y.is_Integer and compare(x, ZERO) < 0:
        raise NoFormula
    return power(x if y.is_Integer and y >= 0 else _plain_zero(x), y)


def _plain_zero(x: Expr) -> Expr:
    """So that a division by zero is seen, however the zero was written."""
    return x if compare(x, ZERO) else ZERO


_ARITHMETIC: dict[str, Callable[..., Expr]] = {
    "pi": lambda: PI,
    "e": lambda: exponential(ONE),
    "add": lambda x, y: released(x) + released(y),
    "subtract": lambda x, y: released(x) - released(y),
    "multiply": times,
    "divide": lambda x, y: over(x, _plain_zero(y)),
    "reciprocal": lambda x: over(ONE, _plain_zero(x)),
    "power": _power,
    "modulo": lambda x, y: x - times(y, floor(over(x, _plain_zero(y)))),
    "negate": lambda x: -x,
    "sqrt": lambda x: _power(x, HALF),
    "log": _log,
    "exp": exponential,
    "abs": lambda x: compare(x, ZERO) * x,
}


def calculate(name: str, *operands: Expr) -> Expr:
    """The value of an arithmetic primitive. One that has no rule here is written as a call."""
    return settled(bounded(_ARITHMETIC.get(name, partial(call, name))(*operands)))


class Symbols:
    """The `m` of a family's formulas. Its operands are bare symbols, and a `_cdf` is the lower tail alone."""

    inf, pi = oo, PI

    def __getattr__(self, name: str) -> Expr:
        """Any function that is not listed here is written by its name."""
        return Function(name)

    def sqrt(self, x: Expr) -> Expr:
        return self.held(x) ** HALF

    def log1p(self, x: Expr) -> Expr:
        return self.log(1 + x)

    def xlogy(self, x: Expr, y: Expr) -> Expr:
        return x * self.log(y)

    def xlog1py(self, x: Expr, y: Expr) -> Expr:
        return x * self.log1p(y)

    def lgamma(self, x: Expr) -> Expr:
        return self.log(self.Gamma(x))

    def lbeta(self, a: Expr, b: Expr) -> Expr:
        return self.log(self.B(a, b))

    def log_zeta(self, s: Expr, start: Expr) -> Expr:
        return self.log(self.zeta(s) if start == 1 else self.zeta(s, start))

    def normal_cdf(self, z: Expr) -> Expr:
        return self.Phi(z)

    def beta_cdf(self, a: Expr, b: Expr, x: Expr, _: Expr) -> Expr:
        return Function("beta_cdf")(a, b, x)

    def odds_cdf(self, log_odds: Expr) -> Expr:
        return 1 / (1 + self.exp(-log_odds))

    def hazard_cdf(self, log_hazard: Expr) -> Expr:
        return self.upper_cdf(-self.exp(log_hazard))

    def upper_cdf(self, log_upper: Expr) -> Expr:
        return 1 - self.exp(log_upper)

    def share_cdf(self, lower: Expr, upper: Expr) -> Expr:
        return lower / (lower + upper)

    def swapped_cdf(self, lower: Expr) -> Expr:
        return 1 - lower

    def symmetric_cdf(self, z: Expr, sizes: Expr) -> Expr:
        return HALF + self.sign(z) * sizes / 2
