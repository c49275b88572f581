"""Programs in which an argument varies inside a mixture, a map or a wrapper, with data drawn from each."""

from random import Random

import numpy as np

import shortlaw

ROWS = 600


class MixedPlanter:
    """In turn, the programs use each way to hold a law whose arguments read the inputs, `t` or the past."""

    def __init__(self, seed):
        self.rng, self.seed = Random(seed), seed
        self.ways = [self.weighted, self.two_curves, self.curve_and_blob, self.inflated, self.mapped]
        self.ways += [self.shaped, self.clipped, self.rounded, self.censored, self.skewed]

    def pick(self, *choices):
        return self.rng.choice(choices)

    def planted(self, number):
        """The program's source, and the data."""
        way, rng = self.ways[number % len(self.ways)], np.random.default_rng([self.seed, number])
        self.is_series = (number + number // len(self.ways)) % 3 == 2
        source = way()
        inputs = {name: rng.uniform(0.5, 10, ROWS).round(2) for name in "xz"}
        is_count = any(name in source for name in ("poisson", "binomial", "geometric"))
        options = {"resolution": "1" if is_count else "0.001" if "beta" in source else "0.01"}
        options |= {} if self.is_series else {"given": inputs}
        seed, start = int(rng.integers(1 << 30)), [5] * ("past" in source)
        values = np.array(shortlaw.sample(source, ROWS, seed=seed, start=start, **options), float)
        if way == self.censored:
            ends = rng.permutation(values) + np.median(values) // 2
            values, options["censored"] = np.minimum(values, ends), ends < values
        return source, shortlaw.observe(values, ordered=self.is_series, **options)

    def positive(self):
        """A formula that moves between about 1 and 10."""
        if self.is_series:
            return self.pick("(1 + t / 60)", "exp(t / 250)", "(6 + 4 * sin(t / 5))", "sqrt(t / 6)")
        x = self.pick("x", "z")
        return self.pick(
            x, x, f"(1 + {x} ^ 2 / 10)", f"exp({x} / 4)", "(1 + x * z / 10)", f"(12 / (1 + {x}))"
        )

    def centre(self):
        if self.is_series and self.rng.random() < 0.3:
            return f"{self.pick(2, 5)} + {self.pick(0.5, 0.8)} * past(1)"
        return self.pick("", "2 * ", "3 * ", "20 - 2 * ", "5 + ") + self.positive()

    def chance(self):
        if self.is_series:
            return self.pick("t / 600", "1 / (1 + exp(3 - t / 100))", "(if t < 250 then 0.2 else 0.8)")
        return self.pick("x / 10", "1 / (1 + exp(5 - x))", "(if z < 4 then 0.9 else 0.3)", "exp(-x / 4)")

    def bell(self, centre):
        family = self.pick("normal(", "normal(", "normal(", "laplace(", "student(3, ")
        return f"{family}{centre}, {self.pick('1/2', 1, 1)})"

    def weight(self):
        return self.pick("1/2", "1/3", "0.3", "2/3")

    def weighted(self):
        pairs = (self.bell(0), self.bell(8)), ("poisson(2)", "poisson(15)"), ("exponential(1)", self.bell(9))
        return "mix({}, {}, {})".format(self.chance(), *self.pick(*pairs))

    def two_curves(self):
        curve = self.positive()
        other = self.pick(f"20 - 2 * {curve}", f"-{curve}", f"30 + {self.positive()}")
        return f"mix({self.weight()}, normal(2 * {curve}, 1/2), normal({other}, {self.pick('1/2', 1)}))"

    def curve_and_blob(self):
        blob = self.pick("normal(10, 8)", "normal(-5, 1)", "uniform(-20, 40)", "exactly(-999)")
        return f"mix({self.pick('2/3', 0.8, 0.9)}, {self.bell(self.centre())}, {blob})"

    def inflated(self):
        law = self.pick("poisson(2 * {})", "gamma(3, {})", "negbinomial({}, 1/3)").format(self.positive())
        return f"mix({self.pick(self.weight(), self.chance())}, exactly(0), {law})"

    def mapped(self):
        laws = (
            "exp(normal({} / 3, 1/4))",
            "{} / gamma(5, 0.2)",
            "log(gamma(2, {}))",
            "exp(normal(2, {} / 10))",
        )
        return self.pick(*laws, "30 - gamma(2, {})", "normal({} / 3, 0.2) ^ 3").format(self.positive())

    def shaped(self):
        laws = (
            "gamma({}, 2)",
            "weibull({}, 10)",
            "beta({}, 3)",
            "beta(2, {})",
            "pareto({}, 1)",
            "laplace(3, {})",
        )
        counts = f"binomial(20, {self.chance()})", f"geometric(1 / (1 + {self.positive()}))"
        return self.pick(*laws, *counts).format(self.positive())

    def clipped(self):
        wrapper, ends = self.pick("clip", "clip", "truncate"), self.pick("3, 8", "4, 100", "0, 6")
        return f"{wrapper}(normal({self.positive()}, 2), {ends})"

    def rounded(self):
        law = f"normal(10 * {self.positive()}, {self.pick(4, 8)})"
        return self.pick(f"round({law}, 5)", f"let A = {law} in mix({self.weight()}, round(A, 5), A)")

    def censored(self):
        laws = "weibull(2, 10 * {})", "exponential(5 * {})", "exp(normal({} / 3, 1/2))", "gamma(3, {})"
        return self.pick(*laws).format(self.positive())

    def skewed(self):
        noise = self.pick("exponential(2)", "gumbel(0, 1)", "uniform(0, 3)", "gamma(3, 1)", "cauchy(0, 1/2)")
        return f"{self.centre()} + {noise}"
