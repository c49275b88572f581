"""The namespace in which the functions of numbers mean symbols."""

from sympy import S

from shortlaw.language.ops import Op
from shortlaw.language.symbolic import algebra
from shortlaw.language.symbolic.algebra import (
    ZERO,
    Expr,
    NoFormula,
    X,
    bounded,
    compare,
    over,
    power,
    settled,
)


def calculate(op: Op, *operands: Expr) -> Expr:
    return settled(bounded(op.symbolic(Operations(), *operands)))


class Operations:
    """The `m` of a function's symbolic meaning. Only a constant is checked against a function's domain."""

    def __getattr__(self, name: str) -> Expr:
        """Whatever is not listed here is that of `algebra`."""
        return getattr(algebra, name)

    def varies(self, *operands: Expr) -> bool:
        return any(operand.has(X) for operand in operands)

    def within(self, x: Expr, low: float, high: float, is_open: bool = False) -> Expr:
        if not self.varies(x) and min(compare(x, S(low)), compare(S(high), x)) < is_open:
            raise NoFormula
        return x

    def whole(self, x: Expr) -> Expr:
        if not (self.varies(x) or x.is_Integer):
            raise NoFormula
        return x

    def quotient(self, x: Expr, y: Expr) -> Expr:
        return over(x, y if self.varies(x, y) else _plain_zero(y))

    def raised(self, x: Expr, y: Expr) -> Expr:
        if self.varies(x, y) or (y.is_Integer and y >= 0):
            return power(x, y)
        if not y.is_Integer and compare(x, ZERO) < 0:
            raise NoFormula
        return power(_plain_zero(x), y)


def _plain_zero(x: Expr) -> Expr:
    """So that a division by zero is seen, however the zero was written."""
    return x if compare(x, ZERO) else ZERO
