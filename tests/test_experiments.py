"""The theorems' predictions hold on small seeded runs of the experiments in scripts/."""

import csv
import math
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import reproduce
from experiments import (
    coin_codes,
    densities,
    dovetailer,
    families,
    leaders,
    longer_laws,
    precision,
    prediction,
    redundancy,
    revelation,
    sources,
    structure,
    tutorial,
)
from matplotlib.figure import Figure

from shortlaw import Program
from shortlaw.experiments import column, means, where


def measured(experiment, **sizes):
    """Drawing is part of the test, though nothing is rendered."""
    rows = list(experiment.measure(**sizes))
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in experiment.draw(rows).axes)
    return rows


def test_the_true_law_is_found_from_much_data_and_not_from_little():
    rows = measured(revelation, laws=("bernoulli(1/e)", "exponential(3)"), powers=(1, 7), runs=1)
    assert column(rows, "exact").tolist() == [0, 1, 0, 1]


def test_the_true_law_takes_over_and_then_costs_only_its_length():
    first, *_, last = measured(leaders, points=3, runs=1)
    assert (first["leader"] != leaders.LAW, last["leader"], last["proved"]) == (True, leaders.LAW, 1)
    assert 19 <= last["redundancy"] < 20


@pytest.mark.parametrize("heads", [300, 3187, 9700])
def test_the_coin_codes_follow_chapter_two(heads):
    n, theta = 10_000, heads / 10_000
    floor = -heads * math.log2(theta) - (n - heads) * math.log2(1 - theta)
    regrets = {code: bits - floor for code, bits in coin_codes.lengths(heads, n).items()}
    local = math.log2(n / (2 * math.pi * theta * (1 - theta))) / 2
    assert -0.2 < regrets["uniform mixture"] - local < 1.01
    assert 0 <= regrets["counting"] - regrets["uniform mixture"] <= 1
    assert 0 <= regrets["Beta(1/2, 1/2) mixture"] - math.log2(n * math.pi / 2) / 2 < 1.01
    assert 0 <= regrets["dyadic fraction"] - coin_codes.log_star((n / theta / (1 - theta)) ** 0.5) < 5
    assert 0 <= regrets["Beta quantile"] - coin_codes.log_star(n**0.5) < math.pi**2 * math.log2(math.e)


def test_redundancy_is_bounded_for_a_simple_coin_and_grows_for_a_random_one():
    rows = measured(redundancy, powers=(5, 10), runs=2, parameters=(0, 1))
    assert all(14 <= row["redundancy"] < 15 for row in where(rows, k=0))
    assert redundancy.slope(where(rows, code="mixture")) == pytest.approx(0.5, abs=0.15)
    # Theorem 4.4: from the mixture's data bits up to 2 log log n + c more. Naming `bernoulli` takes 4 bits.
    for found, mixture in zip(where(rows, code="search", k=1), where(rows, code="mixture"), strict=True):
        beyond = found["redundancy"] - mixture["redundancy"] + Program.of("kt(0)").bits
        assert 0 < beyond <= 2 * math.log2(math.log2(found["n"])) + 4 + 1


def test_theorem_4_4_is_drawn_with_one_log_log_term_for_any_k():
    rows = [{"code": "search", "k": k, "n": n, "redundancy": 9.0} for k in range(4) for n in (2**4, 2**16)]
    dashed = [line for line in redundancy.draw(rows).axes[0].lines if line.get_linestyle() == "--"]
    # From 2^4 to 2^16, (1/2) log n grows by 6 and 2 log log n by 4.
    assert [np.ptp(line.get_ydata()) for line in dashed[:4]] == pytest.approx([0, 10, 16, 22])


def test_an_experiment_replaces_only_its_own_files(tmp_path, monkeypatch):
    def reproduced(*options, n):
        monkeypatch.setattr("experiments.coin_codes.measure", lambda **_: [{"n": n}])
        reproduce.main(["coin_codes", "--out", str(tmp_path), *options])
        return table.read_text().split()[1:]

    monkeypatch.setattr("experiments.coin_codes.draw", lambda rows: Figure(figsize=(1, 1)))
    table = tmp_path / "coin_codes.csv"
    assert [reproduced(n=1), reproduced("--redraw", n=0), reproduced(n=2)] == [["1"], ["1"], ["2"]]
    table.write_text('"n"\n7\n')
    reproduced("--redraw", n=0)
    with pytest.raises(SystemExit):
        reproduced(n=3)
    assert (table.read_text(), reproduced("--force", n=3)) == ('"n"\n7\n', ["3"])


def test_no_code_beats_the_truth_too_often(tmp_path, monkeypatch):
    monkeypatch.setattr("experiments.luck.QUICK", {"n": 14, "batches": 2})
    reproduce.main(["luck", "--quick", "--workers", "1", "--out", str(tmp_path)])
    with (tmp_path / "luck.csv").open() as file:
        rows = list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))
    assert all(row["chance"] <= 2 ** -row["c"] for row in rows)
    # `exactly(0)` and `exactly(1)` win on the two constant sequences, and nothing else by as much.
    assert where(rows, code="the shortest program found, and the data", c=5)[0]["chance"] == pytest.approx(
        2**-13
    )
    assert (tmp_path / "luck.png").read_bytes().startswith(b"\x89PNG")


def test_what_the_dovetailer_knows_only_improves():
    rows = measured(dovetailer, runs=1, max_bits=16, listed_bits=10)
    low, high = (column(where(rows, panel="mass"), name) for name in ("low", "high"))
    assert (np.diff(low) >= 0).all() and (low[:-1] < 0.6).all() and (high[:-1] > 0.6).all()
    assert low[-1] == pytest.approx(0.6, abs=1e-6)
    assert {round(1 / 3, 4), round(13 / 27, 4)} <= set(low.round(4))
    assert (np.diff(column(where(rows, panel="race"), "excess")) <= 0).all()
    settled, running = (column(where(rows, panel="kraft"), name) for name in ("settled", "running"))
    assert (np.diff(settled) >= 0).all() and running.max() > 0 == running[-1] < settled[-1] < 1


def test_a_family_beats_a_random_die_and_loses_to_a_simple_one():
    rows = measured(families, powers=(8,), runs=1, prior_bits=15)
    assert where(rows, panel="contest", kind="random", source="die")[0]["lead"] > 0
    assert all(row["lead"] < 0 for row in where(rows, panel="contest", kind="simple"))
    for row in where(rows, panel="bayes", n=10**5):
        assert row["posterior"] > 0.99 and row["laplace_error"] < 1e-4


def test_the_estimators_improve_and_histograms_narrow():
    rng = np.random.default_rng(0)
    few, many = (column(list(densities.estimates(rng, n, 0.01)), "error") for n in (30, 10**6))
    assert (many < few / 10).all()
    (short, best), (shorter, _) = (column(list(densities.widths(rng, n)), "bins") for n in (3000, 100))
    assert shorter < short <= best


def test_the_elbow_is_at_the_true_law():
    rows = measured(structure, runs=1, effort=0.1)
    (winner,) = where(rows, wins=1)
    assert (winner["program_bits"], winner["excess"]) == (
        Program.of(structure.LAW).bits,
        pytest.approx(0, abs=0.01),
    )
    assert all(row["excess"] + row["program_bits"] > winner["program_bits"] for row in where(rows, wins=0))


def test_the_limits_of_the_tutorial():
    rows = measured(tutorial, runs=2, longest=2048)
    # The tilted law with mean 1.2 is in proportion to (0.5, 0.3 r, 0.2 r^2), where 0.16 r^2 = 0.06 r + 0.6.
    r = (0.06 + math.sqrt(0.06**2 + 4 * 0.16 * 0.6)) / 0.32
    sanov = 1.2 * math.log2(r) - math.log2(0.5 + 0.3 * r + 0.2 * r * r)
    assert sanov < where(rows, panel="sanov")[-1]["rate"] < sanov + 0.02
    assert where(rows, panel="stein")[-1]["rate"] == pytest.approx(-math.log2(4 * 0.21) / 2, rel=0.06)
    for code, extra in (("KT", 1), ("NML", 1), ("CTW of depth 3", 2)):
        sizes, bits = means(where(rows, code=code), "n", "redundancy")
        assert np.log2(sizes[-1]) / 2 - 2 < bits[-1] <= np.log2(sizes[-1]) / 2 + extra
    assert all(row["right"] for row in where(rows, panel="order", n=2048))


def test_a_longer_law_is_found_from_much_data():
    rows = measured(longer_laws, laws=["gamma(sqrt(7), log(10))"], powers=(7,), runs=1, effort=0.03)
    assert column(rows, "exact").tolist() == [1, 1]


def test_a_family_beats_a_markov_source_at_first_and_then_loses():
    source = next(iter(sources.CHAINS))
    few, many = (sources.contest(np.random.default_rng(0), source, n)["lead"] for n in (100, 300_000))
    assert many < few and few > 0
    assert [few, many] == pytest.approx(sources.expected_lead(source, np.array([100, 300_000])), abs=4)


def test_the_errors_of_the_sum_stay_within_their_bound():
    *_, last = measured(prediction, sources=["bernoulli(1/2)"], n=16, runs=1, max_bits=13)
    assert 0 < 2 * last["squares"] <= last["divergence"] < 8 * math.log(2)


def test_a_shared_precision_grows_more_slowly_than_literals():
    rows = measured(precision, powers=(4, 16), runs=6, parameters=(8,))
    shared, own = (np.ptp(means(where(rows, code=code), "n", "beyond")[1]) for code in ("shared", "own"))
    assert shared < own - 8


def test_the_manuals_example_is_one_file_whose_rows_depend_only_on_their_seeds(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "experiments.md").read_text("utf-8")
    (tmp_path / "mine.py").write_text(re.search(r"```py\n(.*?)```", page, re.S)[1])
    monkeypatch.chdir(tmp_path)

    def excess(*options):
        monkeypatch.setattr(sys, "argv", ["mine.py", "--workers", "1", *options])
        runpy.run_path("mine.py", run_name="__main__")
        with open("mine.csv") as file:
            rows = list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))
        return [row["excess"] for row in rows if row["run"] < 3]

    assert excess() == excess("--quick") != excess("--quick", "--seed", "1")
    assert (tmp_path / "mine.png").read_bytes().startswith(b"\x89PNG")
