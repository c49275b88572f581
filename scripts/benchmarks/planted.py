"""Random programs of up to three components, which between them use every way to make laws from laws."""

from random import Random

ROWS = 2000


class Planter:
    """Programs of one to three components. In turn they use every way to make laws from laws."""

    def __init__(self, seed):
        self.rng = Random(seed)
        self.ways = [
            self.shifted,
            self.stretched,
            self.mirrored,
            self.exponentiated,
            self.logarithm,
            self.power,
        ]
        self.ways += [self.inverted, self.truncated, self.clipped, self.rounded, self.largest, self.smallest]
        self.ways += [self.tilted, self.atom, self.counts]

    def pick(self, *choices):
        return self.rng.choice(choices)

    def program(self, number):
        """Returns its source and a resolution that suits it."""
        way = self.ways[number % len(self.ways)]
        size = max(1 + (number + number // len(self.ways)) % 3, 2 * (way == self.atom))
        centres = self.rng.sample([5, 12, 20, 30, 45], size)
        plain = self.counts if way == self.counts else self.plain
        laws = [way(centres[0])]
        laws += [self.pick(plain, plain, self.rng.choice(self.ways[:-2]))(centre) for centre in centres[1:]]
        source = laws.pop()
        while laws:
            source = (
                f"mix({self.pick('1/2', '1/3', '1/4', '0.3', '0.4', '0.2', '2/3')}, {laws.pop()}, {source})"
            )
        return source, "1" if way == self.counts else self.pick("0.01", "0.1")

    def bell(self, centre):
        family = self.pick("normal(", "normal(", "laplace(", "logistic(", "gumbel(", "student(3, ", "cauchy(")
        return f"{family}{centre}, {self.pick('1/2', 1, 2, 3)})"

    def positive(self, centre):
        shape = self.pick(2, 3, 5, 10)
        laws = (
            f"gamma({shape}, {centre}/{shape})",
            f"weibull({shape}, {centre})",
            f"pareto({shape}, {centre})",
        )
        return self.pick(*laws, f"exponential({centre})")

    def plain(self, centre):
        return self.pick(self.bell(centre), self.bell(centre), self.positive(centre), self.flat(centre))

    def flat(self, centre):
        return f"uniform({centre - self.pick(1, 2, 4)}, {centre + self.pick(1, 3, 5)})"

    def shifted(self, centre):
        return f"{centre} + {self.positive(self.pick(2, 3, 6))}"

    def stretched(self, centre):
        return f"{2 * centre} * beta({self.pick('1/2', 2, 3, 5)}, {self.pick(2, 3, 8)})"

    def mirrored(self, centre):
        return self.pick(f"-{self.positive(centre)}", f"{centre} - {self.positive(self.pick(2, 3))}")

    def exponentiated(self, centre):
        family = self.pick("normal", "logistic", "laplace")
        return f"exp({family}({1 + centre // 15}, {self.pick('1/4', '1/3', 0.1)}))"

    def logarithm(self, centre):
        return f"log(gamma({self.pick('1/2', 2, 3)}, {centre}))"

    def power(self, centre):
        return self.pick(f"normal({centre // 10}, 1) ^ 3", f"gamma(3, {centre}) ^ (1/2)", "uniform(1, 5) ^ 2")

    def inverted(self, centre):
        return f"{centre} / {self.pick('gamma(3, 1/2)', 'gamma(8, 0.1)', 'weibull(3, 1)', 'uniform(1/2, 2)')}"

    def truncated(self, centre):
        return f"truncate({self.bell(centre)}, {centre - self.pick(0, 1)}, {centre + self.pick(2, 3, 10)})"

    def clipped(self, centre):
        return f"clip({self.bell(centre)}, {centre - self.pick(1, 2)}, {centre + self.pick(1, 2, 5)})"

    def rounded(self, centre):
        return f"round({self.pick(self.bell, self.positive)(centre)}, {self.pick('1/2', 1, 2)})"

    def largest(self, centre):
        return f"largest({self.pick(2, 3, 5, 10)}, {self.pick(self.bell(centre), f'exponential({centre})')})"

    def smallest(self, centre):
        return f"smallest({self.pick(2, 3, 5, 10)}, {self.bell(centre)})"

    def tilted(self, centre):
        weights = ", ".join(map(str, self.rng.sample([1, 1, 2, 3, 5], self.pick(2, 3, 4))))
        return f"tilt({self.pick(f'normal({centre}, 2)', self.flat(centre))}, {weights})"

    def atom(self, centre):
        return f"exactly({self.pick(0, centre, -999)})"

    def counts(self, centre):
        laws = f"poisson({centre})", f"binomial({2 * centre}, 1/3)", f"negbinomial({centre}, 1/2)"
        return self.pick(*laws, "geometric(1/4)", f"{centre} + zipf(2)", f"betabinomial({centre}, 2, 3)")
