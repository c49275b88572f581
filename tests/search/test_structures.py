import pytest

from shortlaw.language.parser import parse
from shortlaw.language.printer import source
from shortlaw.search.structures import reductions, structure


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("normal(0, 1)", "3 + 2 * normal(pi, 4)"),
        ("gamma(2, 3)", "gamma(1, 1) / 7"),
        (
            "mix(1/2, poisson(1), mix(1/3, exactly(0), zipf(2)))",
            "mix(0.1, mix(0.2, zipf(3), poisson(2)), exactly(5))",
        ),
        (
            "let A = cauchy(0, 1) in mix(1/2, A, round(A, 1))",
            "mix(1/2, round(cauchy(1, 1), 5), cauchy(0, 2))",
        ),
    ],
)
def test_spellings_of_one_family_share_a_structure(one, other):
    assert structure(parse(one)) == structure(parse(other))


def test_different_families_do_not():
    texts = [
        "gamma(2, 3)",
        "1 + gamma(2, 3)",
        "-gamma(2, 3)",
        "exp(gamma(2, 3))",
        "mix(1/2, gamma(2, 3), gamma(1, 1))",
    ]
    assert len({structure(parse(text)) for text in texts}) == len(texts)


def test_reductions_take_off_one_part_at_a_time():
    found = {source(term) for term in reductions(parse("mix(1/2, 1 + zipf(2), poisson(3))"))}
    assert found == {"1 + zipf(2)", "poisson(3)", "mix(1/2, zipf(2), poisson(3))"}
