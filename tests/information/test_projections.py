import math

import numpy as np
import pytest
from scipy import stats

from shortlaw import information
from shortlaw.information import InfeasibleError, divergence

METHODS = [information.i_projection, information.generalised_iterative_scaling]


def rises(history):
    return len(history) > 2 and (np.diff(history) >= -1e-12).all()


@pytest.mark.parametrize("project", METHODS)
def test_the_pythagorean_identity_and_a_rising_history(project):
    rng = np.random.default_rng(1)
    for _ in range(12):
        (p, q), features = rng.dirichlet(np.ones(7), 2), rng.normal(size=(2, 7))
        run = project(q, features, features @ p)
        assert run.converged and rises(run.history) and not run.on_boundary
        assert features @ run.solution == pytest.approx(features @ p, abs=1e-8)
        assert divergence(p, q) == pytest.approx(divergence(p, run.solution) + divergence(run.solution, q))
        assert run.bits == pytest.approx(divergence(run.solution, q), abs=1e-8)
        tilted = q * np.exp(run.parameters @ features)
        assert run.solution == pytest.approx(tilted / tilted.sum())


def test_jayness_die():
    run = information.maximum_entropy(range(1, 7), 4.5)
    assert run.solution == pytest.approx([0.05435, 0.07877, 0.11416, 0.16545, 0.23977, 0.34749], abs=1e-5)


@pytest.mark.parametrize("project", METHODS)
def test_a_family_on_the_boundary_has_exact_zeros(project):
    values = np.arange(4.0)
    # A mean of 3/2 with a variance of 1/4 leaves only the two middle values. The third row repeats the first.
    run = project([1, 2, 3, 4], [values, values**2, 1e9 * values], [1.5, 2.5, 1.5e9])
    assert run.converged and run.on_boundary
    assert run.solution == pytest.approx([0, 0.5, 0.5, 0]) and not run.solution[[0, 3]].any()


@pytest.mark.parametrize("project", METHODS)
def test_infeasible_constraints_are_an_error(project):
    for q, features, means in [
        ([1, 1, 1], [0, 1, 2], 2.000001),
        ([1, 1, 0], [0, 1, 2], 1.5),
        ([1, 1, 1], [[0, 1, 2], [0, 1, 4]], [1, 0.9]),
    ]:
        with pytest.raises(InfeasibleError):
            project(q, features, means)


@pytest.mark.parametrize("mean", [1e-9, 0.5, 150, 199.999])
def test_a_binomial_projects_to_a_binomial_however_far(mean):
    counts = np.arange(201)
    run = information.i_projection(stats.binom.pmf(counts, 200, 0.1), counts, mean)
    assert run.converged
    assert run.solution == pytest.approx(stats.binom.pmf(counts, 200, mean / 200), abs=1e-9)


def test_maximum_likelihood_in_the_binomial_family():
    run = information.maximum_likelihood([10, 5, 25], [0, 1, 2], q=[1, 2, 1])
    assert run.solution == pytest.approx(stats.binom.pmf([0, 1, 2], 2, 55 / 80))
    assert run.parameters == pytest.approx([math.log(55 / 25)])
    edge = information.maximum_likelihood([9, 0, 0], [0, 1, 2])
    assert edge.on_boundary and edge.solution.tolist() == [1, 0, 0]


def test_iterative_scaling_is_the_projection():
    rng = np.random.default_rng(2)
    for _ in range(10):
        p, q = rng.dirichlet(np.ones(24), 2).reshape(2, 2, 3, 4)
        run = information.iterative_scaling(q, {(0, 1): p.sum(2), (2, 1): p.sum(0).T, (0, 2): p.sum(1)})
        assert run.converged and rises(run.history)
        assert run.solution.sum(0) == pytest.approx(p.sum(0))
        assert divergence(p, q) == pytest.approx(divergence(p, run.solution) + run.bits)
        assert run.bits == pytest.approx(divergence(run.solution, q))


def test_iterative_scaling_on_the_boundary_and_beyond():
    corner = [[1, 1], [1, 0]]
    run = information.iterative_scaling(corner, {0: [1, 1], 1: [1, 1]}, max_steps=20)
    assert run.converged and run.solution.tolist() == [[0, 0.5], [0.5, 0]]
    with pytest.raises(InfeasibleError):
        information.iterative_scaling(corner, {0: [4, 6], 1: [5, 5]}, max_steps=20)
    # Three bits cannot each differ from both others, though any two of these margins agree.
    with pytest.raises(InfeasibleError):
        unlike = dict.fromkeys([(0, 1), (1, 2), (0, 2)], ((0.01, 0.49), (0.49, 0.01)))
        information.iterative_scaling(np.ones((2, 2, 2)), unlike, max_steps=20)


def test_an_iteration_that_is_cut_short_says_so():
    runs = [
        *(project([1, 2, 3], [0, 1, 2], 0.1, max_steps=1) for project in METHODS),
        information.iterative_scaling([[9, 1], [1, 9]], {0: [1, 3], 1: [3, 1]}, max_steps=1),
        information.mixture_weights([1, 2], [[0.5, 0.5], [0.1, 0.9]], max_steps=1),
        information.channel_capacity([[1, 0], [0.5, 0.5]], max_steps=1),
    ]
    assert [(run.converged, run.steps) for run in runs] == [(False, 1)] * 5


def test_mixture_weights_recover_a_mixture():
    rng = np.random.default_rng(3)
    for _ in range(5):
        components, weights = rng.dirichlet(np.full(12, 0.3), 3), rng.dirichlet(np.full(3, 4))
        run = information.mixture_weights(weights @ components, components)
        assert run.converged and rises(-run.history)
        assert run.solution == pytest.approx(weights, abs=1e-6)
    with pytest.raises(InfeasibleError):
        information.mixture_weights([1, 1], [[1, 0]])


def test_the_log_optimal_portfolio():
    race = information.log_optimal_portfolio(np.diag([2, 4, 8]), [0.6, 0.4, 0])
    assert race.solution == pytest.approx([0.6, 0.4, 0])
    # Kelly's bet at even odds, against cash.
    run = information.log_optimal_portfolio([[1, 2], [1, 0]], [0.6, 0.4])
    assert run.converged and rises(run.history)
    assert run.solution == pytest.approx([0.8, 0.2], abs=1e-6)
    assert run.bits == pytest.approx(1 - stats.entropy([0.6, 0.4], base=2))


def test_em_on_the_linkage_counts_of_dempster_laird_and_rubin():
    def law(theta):
        return np.array([2, theta, 1 - theta, 1 - theta, theta]) / 4

    run = information.em(
        [125, 18, 20, 34], [0, 0, 1, 2, 3], lambda p: law((p[1] + p[4]) / p[1:].sum()), law(0.5)
    )
    assert run.converged and rises(-run.history)
    # The root of the likelihood equation, 197 t^2 - 15 t - 68.
    assert 4 * run.solution[4] == pytest.approx((15 + math.sqrt(53809)) / 394)


def test_alternating_minimisation_finds_the_gap_between_two_convex_sets():
    ends = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3]])

    def nearest_p(q):
        return np.r_[0.4 * q[:2] / q[:2].sum(), 0.6]

    def nearest_q(p):
        return information.mixture_weights(p, ends[::-1]).solution @ ends[::-1]

    run = information.alternating_minimisation(nearest_p, nearest_q, ends.mean(0), tolerance=1e-7)
    assert run.converged and rises(-run.history[:3])
    assert run.bits == pytest.approx(stats.entropy([0.4, 0.6], [0.7, 0.3], base=2))
