"""Other tools that fit a law to a column. Each sees the training half, and is charged for the test half.

`measure` runs this file as a process of its own, because fitter's timed-out threads never stop, and
would slow all that follows them.
"""

import json
import math
import os
import subprocess
import sys
import sysconfig
import time
from importlib import import_module

import numpy as np
from scipy import optimize, special, stats

MOST_BITS = 30
"""What one row can cost a peer. Without a cap, a row outside its support would cost infinitely much."""

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

FAMILIES = (
    *("norm", "logistic", "laplace", "cauchy", "t", "skewnorm", "gumbel_r", "gumbel_l", "genextreme"),
    *("expon", "gamma", "lognorm", "weibull_min", "invgauss", "pareto", "genpareto", "beta", "uniform"),
)


def cells_of(cdf, width):
    """From a distribution function to the mass of the cell around each value."""
    return lambda values: cdf(values + width / 2) - cdf(values - width / 2)


def total_bits(masses, values, most=math.inf):
    distinct, counts = np.unique(values, return_counts=True)
    each = -np.log2(np.clip(np.nan_to_num(masses(distinct)), 0, 1))
    return float(counts @ np.minimum(each, most))


def least_bic(candidates, train):
    """Of triples (name, number of parameters, masses), the name and the masses with the least BIC."""
    name, _, masses = min(
        candidates, key=lambda fit: total_bits(fit[2], train) + fit[1] / 2 * math.log2(len(train))
    )
    return name, masses


def by_fitter(train, width, is_count):
    from fitter import Fitter

    fitter = Fitter(train, timeout=10)
    fitter.fit(n_jobs=1, max_workers=1)
    [(name, parameters)] = fitter.get_best().items()
    return name, cells_of(getattr(stats, name)(**parameters).cdf, width)


def by_distfit(train, width, is_count):
    from distfit import distfit

    best = distfit(verbose="error").fit_transform(train)["model"]
    return best["name"], cells_of(best["model"].cdf, width)


def by_phitter(train, width, is_count):
    from phitter import Phitter

    phitter = Phitter(train.astype(int), fit_type="discrete") if is_count else Phitter(train)
    phitter.fit()
    name = phitter.best_distribution["id"]
    law = (phitter.phitter_discrete if is_count else phitter.phitter_continuous).distribution_instances[name]

    def cdf(x):
        # Outside the support it gives NaN, which stands for 0 on the left and 1 on the right.
        below = np.array([law.cdf(math.floor(at) if is_count else at) for at in x], dtype=float)
        return np.where(np.isnan(below), x > np.median(train), np.clip(below, 0, 1))

    return name, cells_of(cdf, width)


def by_scipy(train, width, is_count):
    return least_bic(count_fits(train) if is_count else continuous_fits(train, width), train)


def continuous_fits(train, width):
    for name in FAMILIES:
        family = getattr(stats, name)
        try:
            parameters = family.fit(train)
        except (ValueError, RuntimeError):
            continue
        yield name, len(parameters), cells_of(family(*parameters).cdf, width)


def count_fits(train):
    """Each count law by maximum likelihood, alone and with an extra share of zeros."""
    mean, trials, chance = train.mean(), int(train.max()), special.expit
    odds = special.logit(mean / trials)
    # Each is a starting point, and the mass as a function of parameters that range over the whole line.
    families = {
        "poisson": ([math.log(mean)], lambda k, a: stats.poisson.pmf(k, np.exp(a))),
        "geom": ([-math.log(mean)], lambda k, a: stats.geom.pmf(k + 1, chance(a))),
        "nbinom": ([0, -math.log(mean)], lambda k, a, b: stats.nbinom.pmf(k, np.exp(a), chance(b))),
        "binom": ([odds], lambda k, a: stats.binom.pmf(k, trials, chance(a))),
        "betabinom": ([1 + odds, 1], lambda k, a, b: stats.betabinom.pmf(k, trials, np.exp(a), np.exp(b))),
    }
    for name, (start, pmf) in families.items():

        def inflated(k, zeros, *rest, pmf=pmf):
            return chance(zeros) * (k == 0) + chance(-zeros) * pmf(k, *rest)

        yield name, len(start), likeliest(pmf, start, train)
        yield f"zero-inflated {name}", len(start) + 1, likeliest(inflated, [-2, *start], train)


def likeliest(pmf, start, train):
    def masses(parameters):
        return lambda values: pmf(values, *parameters)

    return masses(optimize.minimize(lambda p: total_bits(masses(p), train), start, method="Nelder-Mead").x)


def normals(weights, means, deviations, width):
    return cells_of(
        lambda x: np.array([special.ndtr((at - means) / deviations) @ weights for at in x]), width
    )


def by_normals(train, width, is_count):
    from sklearn.mixture import GaussianMixture

    rows = train[:, None]
    # The floor on a variance is that of a cell. Without it, components collapse on tied values.
    fits = [GaussianMixture(k, reg_covar=width**2 / 12, n_init=3, random_state=0) for k in range(1, 9)]
    best = min((fit.fit(rows) for fit in fits), key=lambda fit: fit.bic(rows))
    masses = normals(best.weights_, best.means_.ravel(), np.sqrt(best.covariances_.ravel()), width)
    return f"{best.n_components} components", masses


def by_kernel(train, width, is_count):
    kernel = stats.gaussian_kde(train, "scott")
    bandwidth = math.sqrt(kernel.covariance.item())
    return f"bandwidth {bandwidth:.3g}", normals(kernel.weights, train, bandwidth, width)


def by_khisto(train, width, is_count):
    from khisto import histogram

    counts, edges = histogram(train, density=False)
    below = np.cumsum([0, *counts]) / len(train)
    return f"{len(counts)} bins", cells_of(lambda x: np.interp(x, edges, below), width)


PEERS = {
    "fitter": (by_fitter, "fitter"),
    "distfit": (by_distfit, "distfit"),
    "phitter": (by_phitter, "phitter"),
    "scipy": (by_scipy, "scipy"),
    "normals": (by_normals, "sklearn.mixture"),
    "kernel": (by_kernel, "scipy"),
    "khisto": (by_khisto, "khisto"),
}
"""Each peer's fit, and the module to load before its clock starts."""


def measure(peer, column, limit):
    """The peer's held-out `bits` a row, its `law` and its `seconds`; or no bits, and the `failure`."""
    train, test = column.halves()
    task = [peer, train.tolist(), test.tolist(), float(column.resolution), column.is_count]
    # khisto looks for its program on the PATH, which lacks it unless the environment was activated.
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ.get("PATH", os.defpath)
    try:
        done = subprocess.run(
            [sys.executable, __file__],
            input=json.dumps(task),
            env=os.environ | ONE_THREAD | {"PATH": path, "MPLBACKEND": "Agg"},
            capture_output=True,
            text=True,
            timeout=limit,
        )
    except subprocess.TimeoutExpired:
        return {"bits": None, "seconds": limit, "failure": f"no answer in {limit:g} s"}
    if done.returncode:
        last_words = done.stderr.strip().splitlines() or [f"exit code {done.returncode}"]
        return {"bits": None, "seconds": None, "failure": last_words[-1]}
    return json.loads(done.stdout.splitlines()[-1])


def answer(peer, train, test, width, is_count):
    fit, module = PEERS[peer]
    import_module(module)
    started = time.perf_counter()
    law, masses = fit(np.array(train), width, is_count)
    seconds = time.perf_counter() - started
    return {"bits": total_bits(masses, test, MOST_BITS) / len(test), "seconds": seconds, "law": law}


if __name__ == "__main__":
    print("\n" + json.dumps(answer(*json.load(sys.stdin))), flush=True)
    os._exit(0)  # Does not wait for fitter's threads.
