import math
from itertools import combinations, product

import numpy as np
import pytest
from scipy import optimize, stats

from shortlaw import InputError, information
from shortlaw.information.hierarchies import generators

PAIRS = [(0, 1), (0, 2), (1, 2)]


def design(shape, model):
    cells = np.array(list(product(*map(range, shape))))
    margins = [cells[:, term] for term in model]
    return np.array([(part == value).all(1) for part in margins for value in np.unique(part, axis=0)], float)


def random_model(rng, variables):
    terms = [term for size in (1, 2, 3) for term in combinations(range(variables), size) if size < variables]
    return generators(terms[place] for place in rng.integers(len(terms), size=rng.integers(2, 9)))


def test_independence_agrees_with_scipy():
    counts = [[12, 5, 0], [3, 9, 7]]
    fit, known = information.fit_loglinear(counts, [0, 1]), stats.chi2_contingency(counts, lambda_=0)
    assert (fit.g2, fit.df, fit.p_value) == pytest.approx((known.statistic, known.dof, known.pvalue))
    assert fit.expected == pytest.approx(known.expected_freq)


def test_an_empty_row_takes_its_degrees_of_freedom_away():
    fit = information.fit_loglinear([[12, 5, 1], [0, 0, 0], [3, 9, 7]], [0, 1])
    assert fit.df == 2 and not fit.expected[1].any()
    assert fit.g2 == pytest.approx(stats.chi2_contingency([[12, 5, 1], [3, 9, 7]], lambda_=0).statistic)


def test_two_empty_corners_force_zeros_that_no_margin_shows():
    counts = np.array([0, 3, 5, 2, 7, 1, 4, 0]).reshape(2, 2, 2)
    fit = information.fit_loglinear(counts, PAIRS)
    assert (fit.df, fit.g2, fit.p_value, fit.converged) == (0, 0, 1, True)
    assert fit.expected == pytest.approx(counts) and fit.expected[0, 0, 0] == fit.expected[1, 1, 1] == 0


def test_sparse_tables_against_a_linear_program_for_each_cell():
    rng, hidden = np.random.default_rng(1), 0
    for trial in range(40):
        shape = (2, 3, 2, 2) if trial % 2 else (2, 2, 3)
        model = random_model(rng, len(shape)) if trial % 2 else PAIRS
        counts = rng.poisson(0.9, shape)
        matrix, fit = design(shape, model), information.fit_loglinear(counts, model)
        margins = matrix @ counts.ravel()
        support = counts.ravel() > 0
        unforced = ~matrix[margins == 0].any(0)
        for cell in np.flatnonzero(unforced & ~support):
            support[cell] = (
                optimize.linprog(-np.eye(counts.size)[cell], A_eq=matrix, b_eq=margins).fun < -1e-7
            )
        hidden += (unforced != support).any()
        assert fit.converged and (fit.expected.ravel() > 0).tolist() == support.tolist()
        assert fit.df == support.sum() - np.linalg.matrix_rank(matrix[:, support])
        # The right margins and a log in the span of the model single out the maximum (Theorem 3.2).
        logs, columns = np.log(fit.expected.ravel()[support]), matrix[:, support].T
        assert matrix @ fit.expected.ravel() == pytest.approx(margins, abs=1e-7)
        assert columns @ np.linalg.lstsq(columns, logs)[0] == pytest.approx(logs, abs=1e-7)
    assert hidden >= 3


def test_the_parts_of_a_divergence_add_up():
    counts = np.random.default_rng(2).poisson(20, (2, 3, 4))
    parts = information.split_divergence(counts, [[0, 1, 2], [(0, 1), 2], PAIRS])
    assert [part.df for part in parts] == [2, 9, 6]
    assert parts[0].statistic == pytest.approx(stats.chi2_contingency(counts.sum(2), lambda_=0).statistic)
    assert sum(part.statistic for part in parts) == pytest.approx(
        information.fit_loglinear(counts, [0, 1, 2]).g2
    )
    with pytest.raises(InputError, match="contain"):
        information.split_divergence(counts, [[(0, 1)], [(0, 2)]])


def test_a_planted_cell_is_the_one_outlier():
    counts = np.random.default_rng(3).poisson(100, (12, 12))
    assert not information.outlying_cells(counts, information.fit_loglinear(counts, [0, 1]).expected)
    counts[4, 7] += 80
    (outlier,) = information.outlying_cells(counts, information.fit_loglinear(counts, [0, 1]).expected)
    seen, due, n = outlier.observed, outlier.expected, counts.sum()
    assert outlier.cell == (4, 7)
    assert outlier.statistic == pytest.approx(
        stats.power_divergence([seen, n - seen], [due, n - due], lambda_=0)[0]
    )


def test_the_independences_of_a_cycle_and_a_lone_variable():
    found = information.independences([(0, 1), (1, 2), (2, 3), (0, 3)], 5)
    assert found == [(((4,), (0, 1, 2, 3)), ()), (((1,), (3,)), (0, 2)), (((0,), (2,)), (1, 3))]


def test_stated_independences_hold_and_part_every_pair_that_shares_no_term():
    rng = np.random.default_rng(4)
    for _ in range(30):
        model = random_model(rng, 6)
        factors = (rng.uniform(0.1, 1, [2 if axis in term else 1 for axis in range(6)]) for term in model)
        p, parted = math.prod(factors) * np.ones((2,) * 6), set()

        def entropy(axes, p=p):
            return stats.entropy(p.sum(tuple(set(range(6)) - set(axes))).ravel())

        for groups, given in information.independences(model, 6):
            apart = sum(entropy(group + given) - entropy(given) for group in groups)
            assert entropy(sum(groups, given)) - entropy(given) == pytest.approx(apart)
            parted |= {
                frozenset(pair) for one, other in combinations(groups, 2) for pair in product(one, other)
            }
        joined = {frozenset(pair) for term in model for pair in combinations(term, 2)}
        assert len(parted | joined) == 15 and not parted & joined
