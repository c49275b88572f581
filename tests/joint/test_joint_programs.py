"""Joint laws as text, as bits and as scores."""

import itertools
import math

import numpy as np
import pytest
from scipy import special, stats

import shortlaw
from shortlaw import JointProgram, ProgramError
from shortlaw.coding.bits import BitReader
from shortlaw.language import joint
from shortlaw.language.joint import Layout

PETS = """kind ~ categorical("cat": 2, "dog": 1, "fish": 1)
missing(legs) ~ bernoulli(1/4)
legs ~ by(kind, "cat": exactly(4), "dog": binomial(4, 0.9), "fish": exactly(0))
calm in {"no", "yes"} ~ if missing(legs) == 1 then anything else bernoulli((1 + legs) / 6)"""
BLEND = "mix(1/3, {x ~ normal(0, 1); y ~ normal(x, 1/2)}, {x ~ normal(3, 1); y ~ normal(-x, 2)})"


def scored(program, table):
    return shortlaw.score(program, table, columns=list(table))


@pytest.mark.parametrize(
    "text",
    [
        PETS,
        'code in {"a", "b"} ~ bernoulli(1/3)\n`full name` ~ exactly(by(code, "a": "Bern", "b": "Arles"))',
        "hidden class ~ categorical(1, 2)\nx ~ normal(by(class, 0, 3), 1)\nt ~ poisson(abs(x))",
        'g in {"a", "b", "c"} ~ anything\nx ~ if g in {"a", "b"} then poisson(1) else poisson(7)',
    ],
)
def test_text_and_codeword_both_come_back(text):
    program = JointProgram.of(text)
    assert str(program) == text
    assert joint.decode(program.codeword) == program.joint


def test_the_codeword_is_as_the_manual_lays_it_out():
    coin, copy = (shortlaw.Program.of(text, ["x"]).codeword for text in ("bernoulli(1/2)", "exactly(x)"))
    frame = "1111001" + "100" + "100" + "0" + "0"  # Two columns, no gaps, no classes.
    assert JointProgram.of("x ~ bernoulli(1/2); y ~ exactly(x)").codeword == frame + "0" + coin + "100" + copy


def test_each_set_of_parents_has_its_own_prefix_free_code():
    layout = Layout(4, (1, 3))
    others = [one for one in layout.variables if one != 2]
    sets = [own for size in range(6) for own in itertools.combinations(others, size)]
    words = [layout.parent_bits(2, own) for own in sets]
    assert [layout.read_parents(2, BitReader(word + "0110")) for word in words] == sets
    assert not any(b.startswith(a) for a, b in itertools.permutations(words, 2))


def test_the_mass_of_all_rows_is_one():
    rows = itertools.product(["cat", "dog", "fish"], [None, 0, 1, 2, 3, 4], ["no", "yes"])
    usual, masses = ["dog", 4, "yes"], []
    for row in rows:
        table = dict(zip(["kind", "legs", "calm"], zip(usual, row, strict=True), strict=True))
        bits = scored(PETS, {name: list(own) for name, own in table.items()}).data_bits
        masses.append(0.0 if bits is None else 2**-bits)
    assert sum(masses) == pytest.approx(1 / 4 * 3 / 4 * 0.9**4 * 5 / 6, rel=1e-5)


def test_a_blend_is_scored_as_the_sum_over_its_classes():
    x, y = np.random.default_rng(0).normal(1, 2, (2, 40)).round(1)

    def mass(values, mean, sd):
        distances = np.abs(values - mean)
        return stats.norm.sf(distances - 0.05, 0, sd) - stats.norm.sf(distances + 0.05, 0, sd)

    parts = mass(x, 0, 1) * mass(y, x, 0.5) / 3, 2 * mass(x, 3, 1) * mass(y, -x, 2) / 3
    found = scored(BLEND, {"x": x, "y": y})
    assert found.data_bits == pytest.approx(
        -special.logsumexp(np.log(parts), axis=0).sum() / math.log(2), abs=1e-4
    )
    assert str(found.program).startswith("hidden class ~ categorical(1, 2)\nx ~ by(class, normal(0, 1),")


def test_by_chooses_among_laws_for_one_column_too():
    table = {"y": [0, 3, 1, 9], "g": ["a", "b", "a", "b"]}
    found = shortlaw.score('by(g, "a": poisson(1), "b": poisson(5))', table, column="y", given="g")
    assert found.data_bits == pytest.approx(
        -stats.poisson.logpmf(table["y"], [1, 5, 1, 5]).sum() / math.log(2)
    )
    assert found.predict({"g": "b"}).mean() == pytest.approx(5)


def test_any_set_of_labels_may_be_tested():
    table = {"y": [1, 2, 1], "g": ["a", "b", "c"]}
    text = 'if g in {"c", "a"} then exactly(1) else exactly(2)'
    assert shortlaw.score(text, table, column="y", given="g").data_bits == 0


def test_a_table_may_lack_labels_but_not_bring_new_ones():
    table = {"kind": ["dog", "dog"], "legs": [4, 4], "calm": ["yes", "yes"]}
    assert scored(PETS, table).data_bits == pytest.approx(-2 * math.log2(3 / 16 * 0.9**4 * 5 / 6))
    with pytest.raises(shortlaw.DataError, match="holds 'maybe', but the program knows only"):
        scored(PETS, table | {"calm": ["yes", "maybe"]})


def test_gaps_need_a_line():
    found = scored("x ~ poisson(1); y ~ poisson(1)", {"x": [1, 2], "y": [1, None]})
    assert (found.status, found.reason) == ("impossible", "'y' has gaps, and the law has no line for those")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x ~ normal(y, 1); y ~ normal(x, 1)", "'[xy]' and '[xy]' depend on each other"),
        ("missing(x) ~ bernoulli(sigmoid(x)); x ~ anything; y ~ anything", "'x' depends on itself"),
        ("x ~ anything", "no line for 'y'"),
        ("x ~ anything; x ~ anything; y ~ anything", "has had a line already"),
        ("x ~ anything; z ~ anything", "no column 'z'"),
        ("x ~ poisson(t); y ~ anything", "the rows are independent"),
        ("hidden c ~ poisson(2); x ~ anything; y ~ anything", "is `categorical`"),
        ("mix(2, {x ~ anything}, {y ~ anything})", "a number p in"),
        ("mix(1/2, {x ~ anything}, {y ~ anything})", "the same columns"),
        ("x ~ 3; y ~ anything", "must be a Law"),
    ],
)
def test_a_text_that_is_no_joint_law_is_refused(text, message):
    with pytest.raises(ProgramError, match=message):
        scored(text, {"x": [1, 2], "y": [1, 3]})


def test_a_joint_law_is_no_law_of_one_column():
    with pytest.raises(ProgramError, match="--all or --columns"):
        shortlaw.score("x ~ poisson(1)", [1, 2])


def test_draws_from_source_text_follow_the_chain():
    header, *rows = (line.split(",") for line in shortlaw.sample(PETS, 600, seed=0))
    assert header == ["kind", "legs", "calm"]
    assert {legs for kind, legs, _ in rows if kind == "fish"} == {"0", ""}
    assert stats.binomtest(sum(legs == "" for _, legs, _ in rows), 600, 1 / 4).pvalue > 0.01
    calm = [calm == "yes" for _, legs, calm in rows if legs == "4"]
    assert stats.binomtest(sum(calm), len(calm), 5 / 6).pvalue > 0.01
