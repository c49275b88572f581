import math
from itertools import combinations, product

import numpy as np
import pytest

from shortlaw.coding.bits import BitReader
from shortlaw.information.hierarchies import all_terms, generators
from shortlaw.search.contingency.code import Describer, TableCode
from shortlaw.search.contingency.search import shortest


def all_models(variables, least=2):
    terms = [term for size in range(least, variables + 1) for term in combinations(range(variables), size)]
    singles = list(combinations(range(variables), 1)) if least == 2 else []
    choices = product([False, True], repeat=len(terms))
    return {generators([*singles, *(t for t, on in zip(terms, ons, strict=True) if on)]) for ons in choices}


def planted(seed, shape, model, n):
    rng = np.random.default_rng(seed)
    logs = sum(
        rng.normal(0, 0.7, [size if a in term else 1 for a, size in enumerate(shape)]) for term in model
    )
    return rng.multinomial(n, np.exp(logs).ravel() / np.exp(logs).sum()).reshape(shape).astype(float)


def test_the_models_of_four_variables_fill_a_prefix_code():
    words = sorted(map(TableCode((2, 3, 2, 2), 100).model_codeword, all_models(4)))
    assert len(words) == 114
    assert sum(2.0 ** -len(word) for word in words) == 1
    assert not any(longer.startswith(word) for word, longer in combinations(words, 2))


@pytest.mark.parametrize("n", [1, 40, 10**5, 10**12])
def test_the_length_is_that_of_a_codeword_that_decodes(n):
    counts = planted(n, (3, 1, 4, 2), [(0, 2), (2, 3)], n)
    describer = Describer(counts)
    for model in sorted(all_models(4))[::9]:
        description = describer.describe(model)
        word = describer.code.encode(description)
        reader = BitReader(word + "0110")
        decoded, law = TableCode(counts.shape, n).decode(reader)
        assert (decoded, reader.position) == (model, len(word))
        assert law.sum() == pytest.approx(1)
        rows = -np.sum(counts * np.log2(law))
        assert -0.01 <= description.total_bits - len(word) - rows < 1.01


def test_a_parameter_costs_half_a_bit_for_each_doubling_of_the_rows():
    counts = planted(1, (4, 5), [(0, 1)], 10**4)

    def overhead(table):
        return Describer(table).describe(((0, 1),)).bits + np.sum(table * np.log2(table / table.sum()))

    assert overhead(counts * 2**20) - overhead(counts) == pytest.approx(19 / 2 * 20, abs=12)


@pytest.mark.parametrize("seed", range(4))
def test_no_model_of_three_variables_is_shorter_than_the_one_found(seed):
    describer = Describer(planted(seed, (2, 3, 3), [(0, 1), (2,)], 30 * 4**seed))
    found = shortest(describer)
    assert found.stopped == "exhausted"
    assert found.best.total_bits == min(describer.describe(model).total_bits for model in all_models(3, 1))


def test_a_planted_model_with_a_cycle_is_recovered():
    model = generators([(0, 1, 2), (2, 3), (3, 4), (0, 4)])
    found = shortest(Describer(planted(2, (3, 3, 2, 3, 4), model, 200_000)))
    assert (found.best.model, found.stopped) == (model, "settled")


def test_a_parity_is_found_though_none_of_its_parts_shows():
    counts = np.where(np.indices((2,) * 5)[:4].sum(axis=0) % 2, 60.0, 10.0)
    assert shortest(Describer(counts)).best.model == ((0, 1, 2, 3), (4,))


def test_copies_of_one_variable_cost_little_more_than_it():
    counts = np.zeros((3, 3, 3))
    counts[[0, 1, 2], [0, 1, 2], [0, 1, 2]] = 1000
    best = shortest(Describer(counts)).best
    assert sum(len(term) == 2 for term in all_terms(best.model)) == 2
    assert 0 < best.total_bits - 3000 * math.log2(3) < 150


def test_a_search_that_runs_out_of_work_says_so():
    assert shortest(Describer(planted(0, (3, 3, 3), [(0, 1, 2)], 1000)), most_work=1).stopped == "effort"
