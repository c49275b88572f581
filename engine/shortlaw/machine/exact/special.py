"""The namespace in which the families' formulas mean balls. Tails are a pair of probabilities."""

from collections.abc import Callable

from flint import arb

from shortlaw.machine.exact.quadrature import concave_tail
from shortlaw.machine.exact.steps import StepCounter

Tails = tuple[arb, arb]

_LARGE_SHAPE = 20_000
"""From here on, tails are integrated, since a series would need too many terms."""


def _of_any_number(method: Callable[[arb], arb]) -> Callable[["Balls", arb | float], arb]:
    """python-flint does not check the `self` of a method: `arb.log(2)` is NaN, and no error."""
    return lambda _, x: method(arb(x))


class Balls:
    inf = float("inf")
    log, exp, sqrt, log1p, lgamma, floor = map(
        _of_any_number, (arb.log, arb.exp, arb.sqrt, arb.log1p, arb.lgamma, arb.floor)
    )
    atan2 = staticmethod(arb.atan2)

    def __init__(self, meter: StepCounter) -> None:
        self.meter = meter
        self.pi = arb.pi()
        self._negligible = arb(2) ** -meter.precision

    def lbeta(self, a: arb, b: arb | float) -> arb:
        return a.lgamma() + arb(b).lgamma() - (a + b).lgamma()

    def xlogy(self, x: arb, y: arb) -> arb:
        if x.is_zero():
            return x
        return arb.neg_inf() if y.is_zero() and x > 0 else x * y.log()

    def xlog1py(self, x: arb, y: arb) -> arb:
        if x.is_zero():
            return x
        return arb.neg_inf() if y == -1 and x > 0 else x * y.log1p()

    def log_zeta(self, s: arb, start: arb | int) -> arb:
        self.meter.spend(4 * self.meter.special_cost)
        start = arb(start)
        # For a large s the first term is everything, and Arb's general method is slow and loses every digit.
        rest = (-s * (1 / start).log1p()).exp() * (1 + (start + 1) / (s - 1))
        if rest < self._negligible:
            return -s * start.log() + rest.union(0)
        return s.zeta(start).log()

    def swapped_cdf(self, tails: Tails) -> Tails:
        return tails[1], tails[0]

    def upper_cdf(self, log_upper: arb) -> Tails:
        upper = log_upper.exp()
        if abs(log_upper) < self._negligible:  # Arb's expm1 has no right digit at e^-1e19.
            return -log_upper * upper.union(1), upper
        return (1 - upper if upper < 0.5 else -log_upper.expm1()), upper

    def hazard_cdf(self, log_hazard: arb) -> Tails:
        if log_hazard > self.meter.precision * 4:
            upper = (-(arb(2) ** (self.meter.precision * 4))).exp().union(0)
            return 1 - upper, upper
        return self.upper_cdf(-log_hazard.exp())

    def share_cdf(self, lower: arb, upper: arb) -> Tails:
        return lower / (lower + upper), upper / (lower + upper)

    def odds_cdf(self, log_odds: arb) -> Tails:
        if log_odds.mid() > 0:
            return self.share_cdf(arb(1), (-log_odds).exp())
        return self.share_cdf(log_odds.exp(), arb(1))

    def symmetric_cdf(self, z: arb, sizes: Tails) -> Tails:
        far = sizes[1] / 2
        if z > 0 or z < 0:
            return (1 - far, far) if z > 0 else (far, 1 - far)
        return far.union(1 - far), far.union(1 - far)

    def normal_cdf(self, z: arb) -> Tails:
        if z.mid() > 0:
            return self.swapped_cdf(self.normal_cdf(-z))
        if z < -self.meter.precision:
            lower = self._far_normal_tail(-z)
        else:
            self.meter.spend(self.meter.special_cost // 2)
            lower = (-z / arb(2).sqrt()).erfc() / 2
        return lower, 1 - lower

    def _far_normal_tail(self, z: arb) -> arb:
        """Arb's erfc fails beyond about 1e5. This series alternates, so the next term bounds its error."""
        total, term, square, odd = arb(0), arb(1), z * z, 1
        while not abs(term) < self._negligible:
            total, term, odd = total + term, -term * odd / square, odd + 2
            self.meter.spend(self.meter.ball_cost)
        return (-square / 2).exp() / (z * (2 * self.pi).sqrt()) * (total + term.union(0))

    def student_cdf(self, df: arb, z: arb) -> Tails:
        if z.contains(0):
            middle = 0.5 + z.union(-z)  # The density is below 1.
            return middle, middle
        square = z * z
        return self.symmetric_cdf(
            z, self.beta_cdf(arb(0.5), df / 2, square / (df + square), df / (df + square))
        )

    def gamma_cdf(self, shape: arb, x: arb) -> Tails:
        if x.is_zero():
            return x, arb(1)
        if shape > _LARGE_SHAPE and not x < shape / 2:
            way = 1 if x.mid() > shape.mid() else -1
            if (tail := concave_tail([(shape - 1, way / x)], arb(-way), self.meter)) is not None:
                tail *= ((shape - 1) * x.log() - x - shape.lgamma()).exp()
                return (1 - tail, tail) if way > 0 else (tail, 1 - tail)
        if not x < shape / 2:
            self._charge_for(min(shape.mid(), 2 * shape.mid() - x.mid() / 8))
            upper = x.gamma_upper(shape, regularized=1)
            if not x < shape or (1 - upper).rel_accuracy_bits() > self.meter.precision * 2 // 3:
                return 1 - upper, upper
        # Arb's own lower function fails at large shapes.
        first = (shape * x.log() - x - (shape + 1).lgamma()).exp()
        lower = first * self._series(x, arb(0), shape + 1)
        return lower, 1 - lower

    def beta_cdf(self, a: arb, b: arb, x: arb, y: arb) -> Tails:
        precision, lopsided = self.meter.precision, a > 1e6 * b or b > 1e6 * a
        if (x * (b + 1)).mid() > (y * (a + 1)).mid():
            return self.swapped_cdf(self.beta_cdf(b, a, y, x))
        if x.is_zero():
            return x, arb(1)
        is_large = a > _LARGE_SHAPE and b > _LARGE_SHAPE
        if (
            is_large
            and (tail := concave_tail([(a - 1, -1 / x), (b - 1, 1 / y)], arb(0), self.meter)) is not None
        ):
            lower = tail * ((a - 1) * x.log() + (b - 1) * y.log() - self.lbeta(a, b)).exp()
        elif (x < 0.25 and (lopsided or 4 * x * (a + b) < a + 1)) or (x < 0.9 and a + b > 200):
            lower = self._beta_series(a, b, x)
        elif a > 1e4 and (b + precision) * x < 0.9 * a * y:
            lower = self._far_beta_tail(a, b, x, y)
        elif lopsided and y < 0.25 and b < 1e4:
            # The subtraction loses digits, but no more than a higher precision gives back.
            lower = 1 - self._beta_series(b, a, y)
        else:
            self._charge_for(a + b)
            lower = x.beta_lower(a, b, regularized=1)
        return lower, 1 - lower

    def _beta_series(self, a: arb, b: arb, x: arb) -> arb:
        first = (a * x.log() + b * (-x).log1p() - self.lbeta(a, b)).exp() / a
        return first * self._series(x * (a + b), x, a + 1)

    def _far_beta_tail(self, a: arb, b: arb, x: arb, y: arb) -> arb:
        """Integrates by parts again and again, which moves weight from b to a."""
        first = (a * x.log() + (b - 1) * y.log() - self.lbeta(a, b)).exp() / a
        total, term, odds = arb(0), arb(1), x / y
        while not abs(term) < self._negligible:
            self.meter.spend(self.meter.ball_cost)
            a, b = a + 1, b - 1
            total, term = total + term, term * b * odds / a
            if not abs(b) * odds < 0.9 * a:
                break
        # What is left of the integral is at most a geometric series of ratio 0.9.
        return first * (total + (10 * term).union(0))

    def _charge_for(self, shape: arb) -> None:
        """Arb's incomplete gamma and beta functions slow down as their shapes grow."""
        digits = float(shape.log().mid()) if shape > 1000 else 0.0
        self.meter.spend(self.meter.special_cost * int(2 + min(digits / 8, 1e6) ** 4))

    def _series(self, top: arb, slope: arb, bottom: arb) -> arb:
        """1 + r0 + r0 r1 + ..., where rk = (top + k slope) / (bottom + k) moves steadily towards slope."""
        total, term, small = arb(1), arb(1), self._negligible
        while True:
            self.meter.spend(4 * self.meter.ball_cost)
            for _ in range(8):
                term *= top / bottom
                total += term
                top, bottom = top + slope, bottom + 1
            ratio = (top / bottom).max(slope)
            if not total.is_finite():
                return total
            if ratio < 1 and term < small:
                return total + (term * ratio / (1 - ratio)).union(0)
