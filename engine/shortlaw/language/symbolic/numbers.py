"""The namespace in which the families' formulas mean symbols."""

from sympy import Function, oo

from shortlaw.language.symbolic.algebra import HALF, PI, Expr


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
