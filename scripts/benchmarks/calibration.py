"""With the true structure: how often 95% intervals cover, and how often the fit check rejects at 5%.

python scripts/benchmarks/calibration.py --runs 200
"""

import argparse

import numpy as np

import shortlaw

# A pattern, the true values for its holes, the resolution and the rows.
CASES = [
    ("normal(?, ?)", [50, 3], "1", 200),
    ("gamma(?, ?)", [2.5, 1.7], "0.001", 1000),
    ("exp(normal(?, ?))", [1, 0.6], "0.01", 100),
    ("student(?, ?, ?)", [4, 10, 2], "0.01", 2000),
    ("laplace(?, ?)", [1, 2], "0.01", 500),
    ("poisson(?)", [3.3], "1", 300),
    ("mix(?, exactly(0), negbinomial(?, ?))", [0.3, 5, 0.4], "1", 1000),
    ("mix(?, normal(?, ?), exponential(?))", [0.4, 20, 2, 4], "0.1", 1000),
    ("clip(normal(?, ?), 0, 10)", [6, 3], "0.1", 500),
    ("weibull(?, ?)", [1.4, 400], "1", 300),
    ("normal(? + ? * age + ? * year, ?)", [-570, 0.2, 0.3, 4], "0.1", 200),
    ("poisson(exp(? + ? * age))", [1, 0.02], "1", 40),
    ("bernoulli(1 / (1 + exp(? + ? * age + ? * year)))", [-98, -0.05, 0.05], "1", 400),
    ("negbinomial(exp(? + ? * age), ?)", [0.5, 0.02, 0.3], "1", 300),
    ("gamma(?, exp(? + ? * age + ? * year))", [3, 61, 0.02, -0.03], "0.01", 300),
    ("weibull(?, exp(? + ? * age + ? * year))", [1.4, -33, -0.02, 0.02], "1", 300),
]
CENSORED = {"weibull(?, ?)": (50, 900), "weibull(?, exp(? + ? * age + ? * year))": (50, 900)}


def run(pattern, truth, resolution, rows, rng):
    # The inputs lie far from 0, which makes their factors all but collinear with the constant.
    inputs = {"age": rng.integers(20, 80, rows), "year": rng.integers(1990, 2021, rows)}
    given = {name: column for name, column in inputs.items() if name in pattern} or None
    source = pattern.replace("?", "({})").format(*truth)
    values = np.array(shortlaw.sample(source, rows, seed=int(rng.integers(1 << 30)), given=given), float)
    ends = rng.uniform(*CENSORED[pattern], rows) if pattern in CENSORED else np.full(rows, np.inf)
    data = shortlaw.observe(
        np.minimum(values, ends), censored=ends < values, resolution=resolution, given=given
    )
    tried = shortlaw.discover(data, tries=pattern, effort=1e-6, workers=1).tried[0]
    pairs = zip(tried.parameters, truth, strict=True)
    covered = [abs(value - true) < 1.96 * (error or 0) for (_, value, error), true in pairs]
    return np.mean(covered), tried.fit.p_value < 0.05


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=200)
    runs, rng, rates = parser.parse_args().runs, np.random.default_rng(0), []
    print(f"{'structure':52} {'rows':>5} {'covered':>8} {'rejected':>9}")
    for case in CASES:
        rates.append(np.mean([run(*case, rng) for _ in range(runs)], axis=0))
        name = case[0] + ", censored" * (case[0] in CENSORED)
        print(f"{name:52} {case[3]:5} {rates[-1][0]:8.1%} {rates[-1][1]:9.1%}", flush=True)
    covered, rejected = np.mean(rates, axis=0)
    print(f"{'all':52} {'':5} {covered:8.1%} {rejected:9.1%}")
