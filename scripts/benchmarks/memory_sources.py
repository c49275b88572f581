"""Searches draws from sources with memory, and compares the winner with the source and with other libraries.

python scripts/benchmarks/memory_sources.py [--seed S] [--peers | --scaling] [NAME ...]
"""

import argparse
import math
import time

import numpy as np

import shortlaw

WIDTH = 0.001


def arma(rng, n, r, q, spread):
    errors, values = rng.normal(0, spread, n + 500), np.zeros(n + 500)
    for t in range(1, n + 500):
        values[t] = r * values[t - 1] + q * errors[t - 1] + errors[t]
    return values[500:]


def smoothing(rng, n, share, spread):
    errors = rng.normal(0, spread, n)
    return 100 + share * (np.cumsum(errors) - errors) + errors


def garch(rng, n, w, a, b):
    variance, values = w / (1 - a - b), []
    for draw in rng.normal(size=n):
        values.append(math.sqrt(variance) * draw)
        variance = w + a * values[-1] ** 2 + b * variance
    return np.array(values)


def states(rng, n, moves):
    path = [0]
    for _ in range(n - 1):
        path.append(rng.choice(len(moves), p=moves[path[-1]]))
    return np.array(path)


def symbols(rng, path, tables):
    return ["abc"[rng.choice(len(tables[state]), p=tables[state])] for state in path]


def seasons(rng, n, period, size):
    return np.resize(rng.normal(0, size, period), n)


TWO = [[0.95, 0.05], [0.1, 0.9]]
THREE = [[0.92, 0.05, 0.03], [0.04, 0.9, 0.06], [0.08, 0.02, 0.9]]
LETTERS = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]


def three(*laws):
    return "hidden({}, 0.05, 0.03, {}, 0.04, 0.06, {}, 0.08, 0.02)".format(*laws)


# By name: the true program, and draws that NumPy makes from the same source.
SOURCES = {
    "smoothing": ("smooth(0.3, normal(0, 2))", lambda rng: smoothing(rng, 3000, 0.3, 2)),
    "ma": ("10 + ma(0.7, normal(0, 1))", lambda rng: 10 + arma(rng, 4000, 0, 0.7, 1)),
    "arma": ("arma(0.8, 0.5, normal(0, 1.5))", lambda rng: arma(rng, 5000, 0.8, 0.5, 1.5)),
    "garch": ("garch(0.05, 0.1, 0.85, normal(0, 1))", lambda rng: garch(rng, 6000, 0.05, 0.1, 0.85)),
    "two states": (
        "hidden(normal(0, 1), 0.05, normal(2, 1), 0.1)",
        lambda rng: rng.normal(2 * states(rng, 3000, TWO), 1),
    ),
    "three states": (
        three("normal(0, 1)", "normal(3, 0.7)", "normal(5, 2)"),
        lambda rng: rng.normal(*np.array([[0, 1], [3, 0.7], [5, 2]])[states(rng, 5000, THREE)].T),
    ),
    "two coins": (
        "hidden(bernoulli(0.1), 0.05, bernoulli(0.8), 0.1)",
        lambda rng: symbols(rng, states(rng, 6000, TWO), [[0.9, 0.1], [0.2, 0.8]]),
    ),
    "three dice": (
        three("categorical(8, 1, 1)", "categorical(1, 8, 1)", "categorical(1, 1, 8)"),
        lambda rng: symbols(rng, states(rng, 6000, THREE), LETTERS),
    ),
    "two rates": (
        "hidden(poisson(2), 0.05, poisson(7), 0.1)",
        lambda rng: rng.poisson(2 + 5 * states(rng, 3000, TWO)),
    ),
    "season of 168": (
        "20 + season(168, 0, 2, ar(0.6, normal(0, 1)))",
        lambda rng: 20 + seasons(rng, 3000, 168, 2) + arma(rng, 3000, 0.6, 0, 1),
    ),
    "season of 365": (
        "smooth(0.3, season(365, 0, 3, normal(0, 1)))",
        lambda rng: smoothing(rng, 3000, 0.3, 1) + seasons(rng, 3000, 365, 3),
    ),
}


def peer_bits(name, values):
    """What another library says that the true source spends, or None."""
    from arch import arch_model
    from hmmlearn import hmm
    from statsmodels.tsa.arima.model import ARIMA

    cells = len(values) * math.log(WIDTH)
    if name in ("ma", "arma"):
        order, constants = ((0, 0, 1), [10, 0.7, 1]) if name == "ma" else ((1, 0, 1), [0, 0.8, 0.5, 2.25])
        nats = -ARIMA(values, order=order).loglike(constants) - cells
    elif name == "smoothing":
        nats = (
            -ARIMA(np.diff(values), order=(0, 0, 1), trend="n").loglike([-0.7, 4]) - cells + math.log(WIDTH)
        )
        nats += shortlaw.score("anything", values[:1], resolution=WIDTH).data_bits * math.log(2)
    elif name == "garch":
        model = arch_model(values, mean="Zero", rescale=False)
        model.volatility.backcast = lambda _: 1.0  # The long-run variance, from which ours starts.
        nats = -model.fix([0.05, 0.1, 0.85]).loglikelihood - cells
    elif name in ("three states", "three dice"):
        model = hmm.GaussianHMM(3) if name == "three states" else hmm.CategoricalHMM(3)
        model.startprob_, model.transmat_, model.emissionprob_ = (
            np.full(3, 1 / 3),
            np.array(THREE),
            np.array(LETTERS),
        )
        if name == "three dice":
            return -model.score([["abc".index(letter)] for letter in values]) / math.log(2)
        model.means_, model.covars_ = np.array([[0.0], [3], [5]]), np.array([[1], [0.49], [4]])
        nats = -model.score(values[:, None]) - cells
    else:
        return None
    return nats / math.log(2)


def seconds(program, size):
    """To sample, to score and to encode."""
    times = [time.process_time()]
    values = shortlaw.sample(program, size, seed=0, resolution=WIDTH)
    times.append(time.process_time())
    assert math.isfinite(shortlaw.score(program, values, ordered=True).data_bits)
    times.append(time.process_time())
    shortlaw.encode(values, program, ordered=True)
    return np.diff([*times, time.process_time()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SOURCES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers", action="store_true", help="Compare the likelihoods, and do not search.")
    parser.add_argument("--scaling", action="store_true", help="Time 300 and 3,000 rows, and do not search.")
    options = parser.parse_args()
    for name in options.names:
        program, draw = SOURCES[name]
        if options.scaling:
            _, few, many = (seconds(program, size) for size in (30, 300, 3000))  # The first loads the code.
            print(
                f"{name}: {many.round(2)} s to sample, score, encode; {(many / few).round(1)} times as long"
            )
            continue
        values = draw(np.random.default_rng(options.seed))
        values = values.round(3) if isinstance(values, np.ndarray) else values
        truth = shortlaw.score(program, values, ordered=True)
        if options.peers:
            if (bits := peer_bits(name, values)) is not None:
                print(f"{name}: {truth.data_bits:.3f} bits, and {bits:.3f} by the peer")
            continue
        start = time.process_time()
        result = shortlaw.discover(values, ordered=True, workers=1)
        print(
            f"{name}: {result.data_bits - truth.data_bits:+.1f} data bits, "
            f"{result.total_bits - truth.total_bits:+d} in all, {time.process_time() - start:.1f} s, "
            f"effort {result.searched.effort}: {result.program}",
            flush=True,
        )


if __name__ == "__main__":
    main()
