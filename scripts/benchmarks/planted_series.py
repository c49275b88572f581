"""Programs for series and regressions, with data drawn from each."""

import numpy as np

import shortlaw

SERIES = {
    "ar3": ("normal(5 + 0.6 * past(1) - 0.3 * past(2) + 0.4 * past(3), 2)", 600, "0.01"),
    "walk": ("laplace(past(1) + 0.3, 1)", 500, "0.01"),
    "trend-season": ("normal(50 + t / 10 + 8 * sin(pi * t / 6 + 1), 2)", 240, "0.1"),
    "two-waves": ("normal(4 * sin(t / 3) + 2 * cos(0.9 * t), 1)", 1000, "0.01"),
    "growing-season": ("100 * exp(t / 100) * (1 + sin(pi * t / 6) / 5) * normal(1, 0.03)", 144, "1"),
    "seasonal-lag": ("normal(past(7) / 2 + past(1) / 3 + 4, 1)", 700, "0.1"),
    "weekend": ("poisson(if t % 7 < 2 then 30 else 12)", 200, "1"),
    "two-changes": ("normal(if t < 70 then 10 else if t < 180 then 14 else 9, 1.5)", 300, "0.1"),
    "rate-change": ("poisson(if t < 41 then 3 else 1)", 112, "1"),
    "spread-change": ("normal(0, if t < 400 then 1 else 3)", 800, "0.01"),
    "growing-counts": ("poisson(3 * exp(t / 12))", 60, "1"),
    "epidemic": ("poisson(400 / (1 + exp(6 - t / 8)))", 100, "1"),
    "count-feedback": ("poisson(2 + 0.7 * past(1))", 400, "1"),
    "arch": ("normal(0, sqrt(0.3 + 0.6 * past(1)^2))", 1000, "0.001"),
    "logistic-map": ("normal(if t < 2 then 0.3 else 3.8 * past(1) * (1 - past(1)), 0.002)", 300, "0.0001"),
    "kink": ("normal(20 + abs(t - 60) / 4, 1)", 150, "0.1"),
}
REGRESSIONS = {
    "saturation": ("normal(200 * x / (x + 2), 8)", 40, "1"),
    "allometry": ("exp(normal(2 + 0.75 * log(x), 0.3))", 100, "0.01"),
    "heavy-tails": ("student(2, 3 + 2 * x, 1)", 300, "0.01"),
    "fan": ("normal(5 + 2 * x, z / 2)", 400, "0.01"),
    "even-noise": ("x^2 + uniform(-2, 2)", 500, "0.01"),
    "log-linear-counts": ("poisson(exp(0.3 * x - 0.2 * z + 1))", 300, "1"),
    "spread-out-counts": ("negbinomial(2, 1 / (1 + x * z / 4))", 500, "1"),
    "dose-response": ("bernoulli(1 / (1 + exp(3 - 0.7 * x)))", 500, "1"),
    "waits": ("gamma(3, x^1.5 / z)", 300, "0.001"),
    "groups": ("normal(2 * x + (if group == 1 then 10 else 3), 1)", 150, "0.1"),
    "group-slopes": ("normal(x * (if group == 2 then 5 else 2) + z, 1)", 150, "0.1"),
    "rounded": ("round(normal(100 + 30 * x, 25), 10)", 200, "1"),
    "sentinel": ("mix(0.05, exactly(-999), normal(3 * x, 2))", 300, "0.1"),
    "no-noise": ("exactly(2.37 * x^2 / z + 5)", 100, "0.0001"),
}


def planted(name, seed):
    """The program, and data drawn from it."""
    text, rows, resolution = (SERIES | REGRESSIONS)[name]
    if name in SERIES:
        # The first draws come from `anything`, and can be wild, so the series starts from usual values.
        values = shortlaw.sample(
            text,
            rows,
            seed=seed,
            resolution=resolution,
            start=[1] * 7 * ("past" in text) * (name != "logistic-map"),
        )
        return text, shortlaw.observe(values, resolution=resolution, ordered=True)
    values, inputs = table(name, seed)
    return text, shortlaw.observe(values, resolution=resolution, given=inputs)


def table(name, seed):
    """A regression's values and inputs."""
    (text, rows, resolution), rng = REGRESSIONS[name], np.random.default_rng(seed)
    inputs = {"x": rng.uniform(0.2, 10, rows).round(2), "z": rng.uniform(1, 6, rows).round(2)}
    inputs |= {"group": rng.choice(["a", "b", "c"], rows)} if "group" in text else {}
    return shortlaw.sample(text, seed=seed, resolution=resolution, given=inputs), inputs
