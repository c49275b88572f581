"""What is drawn is read back from the figure, and compared with SciPy or with a count by hand."""

import numpy as np
import pytest
from scipy import stats

import shortlaw
from shortlaw.inference.evidence import evidence
from shortlaw.machine.by_row import RowLaws


def line(axes, name):
    return next(one for one in axes.lines if one.get_label() == name).get_xydata().T


def heights(axes):
    return [bar.get_height() for bar in axes.containers[0]]


def test_counts_get_a_bar_each():
    counts = [109, 65, 22, 3, 1]
    top, bottom = shortlaw.score("poisson(0.6)", range(5), counts=counts).plot().axes
    x, expected = line(top, "law")
    assert heights(top)[:5] == counts
    assert expected == pytest.approx(200 * stats.poisson.pmf(x, 0.6))
    assert bottom.lines[0].get_ydata()[:2] == pytest.approx(
        (counts - expected[:5])[:2] / expected[:2] ** 0.5, 0.02
    )
    assert all([top.get_ylabel(), bottom.get_ylabel(), bottom.get_xlabel()])


def test_a_sentinel_stands_apart_and_a_heavy_tail_gets_log_axes():
    values = np.r_[stats.pareto(0.75).rvs(970, random_state=1).round(2), [-999] * 30]
    top, spikes, _, below = shortlaw.score("mix(0.04, exactly(-999), pareto(3/4, 1))", values).plot().axes
    assert (top.get_xscale(), top.get_yscale()) == ("log", "log")
    assert (heights(spikes), below.get_xticklabels()[0].get_text()) == ([30], "-999")
    assert line(spikes, "law")[1] == pytest.approx([40])
    densities, edges, _ = top.patches[0].get_data()
    assert line(top, "law")[1] == pytest.approx(
        960 * np.diff(stats.pareto(0.75).cdf(edges)) / np.diff(edges), 1e-4
    )
    assert densities[0] * (edges[1] - edges[0]) == pytest.approx(np.sum((values > 0) & (values < edges[1])))


def test_integers_beyond_floats_stay_apart():
    top, bottom = shortlaw.score(f"normal({2**60}, 1)", [2**60 - 1, 2**60, 2**60, 2**60 + 1]).plot().axes
    assert ([one for one in heights(top) if one], bottom.get_xlabel()) == ([1, 2, 1], f"value - {2**60}")
    assert line(top, "law")[1].max() == pytest.approx(4 * (2 * stats.norm.cdf(0.5) - 1), 1e-5)


def test_censored_data_is_drawn_as_scipy_estimates_it():
    days, alive = np.array([2, 3, 5, 7, 8, 11]), np.array([0, 1, 0, 0, 1, 0], bool)
    top, _ = shortlaw.score("exponential(8)", days, censored=alive).plot().axes
    x, share = line(top, "data (Kaplan-Meier)")
    assert share == pytest.approx(stats.ecdf(stats.CensoredData.right_censored(days, alive)).sf.evaluate(x))
    x, share = line(top, "law")
    assert share == pytest.approx(np.exp(-x / 8), 1e-5)


def test_a_formula_is_drawn_between_the_inputs_too():
    table = {"x": [0.5, 1.0, 3.0, 4.5], "y": [0.31, 1.22, 8.43, 20.04]}
    top, bottom = shortlaw.score("normal(x ^ 2, 1/2)", table, column="y", given="x").plot().axes
    x, median = line(top, "law: median")
    assert len(x) > 100
    assert median == pytest.approx(x**2, abs=0.0051)
    assert bottom.lines[0].get_ydata() == pytest.approx((table["y"] - np.square(table["x"])) * 2, abs=0.011)


def test_a_law_that_reads_an_earlier_observation_is_not_drawn_from_its_input_alone():
    given, values = np.arange(1, 6), [50, 52, 53, 54, 20]
    top, _ = shortlaw.score("normal(x + at(1), 2)", values, given=given, ordered=True).plot().axes
    assert line(top, "law: median")[1][-4:] == pytest.approx(50 + given[1:], abs=0.5)


def test_rows_after_one_with_no_mass_below_it_keep_their_laws():
    counts = np.array([3, 0, 2, 0, 7, 1])
    data = shortlaw.observe(counts, ordered=True)
    laws, rows = RowLaws(shortlaw.Program.of("poisson(1 + past(1))").term, data), np.arange(1, 6)
    true = stats.poisson(1 + counts[:-1])
    assert laws.between(rows, -np.inf, counts[1:] - 0.5) == pytest.approx(true.cdf(counts[1:] - 1))
    assert laws.quantile(rows, 0.95) == pytest.approx(true.ppf(0.95))


def test_a_learned_family_is_followed_row_by_row():
    laws = RowLaws(shortlaw.Program.of("kt(0)").term, shortlaw.observe("aaba", symbols=True))
    assert 2 ** -laws.bits() == pytest.approx([1 / 2, 3 / 4, 1 / 6, 5 / 8])


@pytest.mark.parametrize("program", ["ctw(3)", "if past(1) == 1 then kt(0) else kt(2)"])
def test_a_context_tree_shows_what_follows_each_context(program):
    figure = shortlaw.score(program, "aab" * 40, symbols=True).plot()
    bars = figure.axes[1]
    names = [text.get_text().split("  ")[0] for text in bars.get_yticklabels()]
    assert dict(zip(names, (bar.get_width() for bar in bars.containers[0]), strict=True)) == {
        "after aa": 0,
        "after ba": 1,
        "after b": 1,
    }


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_labels_are_not_read_as_mathematics(tmp_path, ending, start):
    path = tmp_path / f"labels.{ending}"
    shortlaw.score("anything", [r"$\nonsense{$", "_b", "_b"]).plot(path)
    assert path.read_bytes().startswith(start)


def test_the_evidence_sets_an_outlier_apart():
    values = np.r_[stats.norm.ppf(np.linspace(0.02, 0.98, 49)).round(1), 9.0]
    laws = stats.laplace(), stats.norm()
    bits = [-np.log2(law.sf(values - 0.05) - law.sf(values + 0.05)) for law in laws]
    terms = [shortlaw.Program.of(text).term for text in ("laplace(0, 1)", "normal(0, 1)")]
    parts = evidence(*terms, shortlaw.observe(values), sum(bits[1] - bits[0]))
    assert parts[-1] == ("the value 9", 1, pytest.approx(bits[1][-1] - bits[0][-1], abs=1e-3))
    assert sum(part.observations for part in parts) == 50


def test_the_evidence_finds_the_rows_after_a_change():
    data = shortlaw.observe([0] * 30 + [1] * 10, ordered=True)
    texts = "if t < 31 then bernoulli(1/2) else exactly(1)", "bernoulli(1/2)"
    parts = evidence(*(shortlaw.Program.of(text).term for text in texts), data, 10)
    assert parts == (("rows 1 to 30", 30, 0), ("rows 31 to 40", 10, 10))
