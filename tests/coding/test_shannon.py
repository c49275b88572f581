"""The Shannon code, and Barron's two-stage description."""

from itertools import pairwise, permutations, product

import pytest

import shortlaw
from shortlaw.coding.bits import CodeError
from shortlaw.coding.shannon import ShannonCode, rank_in_type, sequence_in_type


def test_codewords_are_the_running_sums_of_two_to_the_minus_length():
    code = ShannonCode([("c", 3, 2), ("a", 1, 1), ("d", 5, 1), ("b", 3, 1)])
    assert [code.write(*one) for one in ("a", ("c", 0), ("c", 1), "b", "d")] == [
        "0",
        "100",
        "101",
        "110",
        "11100",
    ]
    with pytest.raises(CodeError):
        ShannonCode([("a", 1, 2), ("b", 9, 1)])


def test_a_type_is_ranked_in_dictionary_order():
    listed = sorted(set(permutations([0, 0, 2, 2, 2, 3])))
    assert len(listed) == 60
    for rank, sequence in enumerate(listed):
        assert rank_in_type(sequence, [2, 0, 3, 1]) == rank
        assert sequence_in_type(rank, [2, 0, 3, 1]) == list(sequence)


@pytest.mark.parametrize(
    "program", ["bernoulli(1/e)", "poisson(1/2)", "kt(1)", "if t < 3 then exactly(1) else bernoulli(0.1)"]
)
def test_descriptions_are_prefix_free_and_exactly_as_long_as_claimed(program):
    code, descriptions = shortlaw.TwoStageCode(5, [1, 0]), []
    for values in map(list, product([0, 1], repeat=5)):
        if (bits := shortlaw.score(program, values, ordered=True).total_bits) is None:
            with pytest.raises(shortlaw.ProgramError, match="no mass"):
                code.encode(program, values)
            continue
        descriptions.append(code.encode(program, values))
        assert len(descriptions[-1]) == bits
        assert code.decode(descriptions[-1]) == (shortlaw.Program.of(program), values)
    assert len(descriptions) >= 8
    assert not any(second.startswith(first) for first, second in pairwise(sorted(descriptions)))


def test_a_hundred_fair_flips_take_a_hundred_bits():
    flips, code = list("HTTH" * 25), shortlaw.TwoStageCode(100, "HT")
    description = code.encode("bernoulli(1/2)", flips)
    assert len(description) == shortlaw.Program.of("bernoulli(1/2)").bits + 100
    assert code.decode(description)[1] == flips
    for damaged in (description[:-1], description + "0", "2"):
        with pytest.raises(shortlaw.InputError, match="no description"):
            code.decode(damaged)
    with pytest.raises(shortlaw.InputError, match="would have to score"):
        code.encode("kt(1)", flips)
