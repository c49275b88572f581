"""Linear sums, and labels that are written by name."""

import pytest

import shortlaw
from shortlaw import Program, ProgramError
from shortlaw.language.codec import encode
from shortlaw.language.parser import parse
from shortlaw.search.enumeration import grammar
from shortlaw.search.problem import Vocabulary

TABLE = {"y": [1, 2, 3, 4], "g": ["a", "b", 'c"d', "b"], "sex": ["f", "m", "m", "f"], "x": [1, 2, 3, 4]}


def scored(text, table=TABLE):
    return shortlaw.score(text, table, column="y", given="g,sex,x")


def test_a_term_of_a_linear_sum_costs_about_ten_bits():
    names = list("abcdfghij")
    terms = [
        f"{factor} * {name}"
        for factor, name in zip([0.3, 2, 0.05, 0.1, 4, 0.7, 0.2, 1, 0.08], names, strict=True)
    ]
    few, many = (Program.of(f"normal(linear({' - '.join(terms[:k])}), 1)", names).bits for k in (2, 9))
    assert 7 < (many - few) / 7 < 11


def test_the_factors_pay_once_for_the_number_of_their_digits():
    def bits(digits, count):
        terms = " + ".join(f"1.{'3' * digits} * x{k}" for k in range(count))
        return Program.with_any_inputs(f"normal(linear({terms}), 1)").bits

    # A further factor with 900 more digits costs their 900 log 10 bits, and nothing for saying how many.
    extra = (bits(1000, 3) - bits(1000, 2)) - (bits(100, 3) - bits(100, 2))
    assert extra == pytest.approx(900 * 3.321928, abs=1.5)


def test_the_walk_has_every_linear_sum_of_its_length():
    text = "poisson(linear(? + 0.1 * a - 0.1 * b))"
    shortest = parse(text.replace("?", "0"), inputs="ab")
    length = len(encode(shortest.args[0], shortest.primitive.arguments[0].slot)) - 2
    words = Vocabulary(inputs=2)
    ways = grammar._linear_sums((), length, words)
    found = {make(args) for make, places, left in ways for args in grammar._arguments(places, left, words)}
    assert len(found) == 4 and {abs(factor) for term in found for factor in term.value} == {
        shortest.args[0].value[0]
    }


@pytest.mark.parametrize(
    "text",
    [
        'normal(by(g, "a": 1, "b": 2, "c\\"d": 3), 1)',
        'normal(linear(1 + 2 * (g == "b") - 0.5 * (sex == "m")), 1)',
        'if sex == "f" then poisson(2) else poisson(3 + (g != "a") + (sex == "f"))',
        'poisson(by(otherwise(g, "b"), "a": 1, "b": 2, "c\\"d": 3) + missing(sex))',
    ],
)
def test_labels_are_printed_as_they_are_typed(text):
    assert str(scored(text).program) == text


def test_a_name_costs_no_bits():
    assert (
        scored('poisson(by(g, "b": 2, "a": 1, "c\\"d": 3))').program
        == scored("poisson(by(g, 1, 2, 3))").program
    )


def test_names_find_their_labels_in_a_table_that_lacks_some():
    text, rows = 'exactly(by(g, "a": 1, "b": 2, "c\\"d": 3) + 2 * (sex == "f"))', (1, 3)
    part = {name: [column[row] for row in rows] for name, column in TABLE.items()}
    assert scored(text, part).data_bits == scored(Program.of(text, ["g", "sex", "x"]), part).data_bits == 0


def test_a_list_of_all_labels_can_be_sampled_without_data():
    text = str(shortlaw.score("mix(1/2, exactly(1), categorical(0, 1))", ["no", "yes"]).program)
    assert text == 'mix(1/2, exactly("yes"), categorical("no": 0, "yes": 1))'
    assert set(shortlaw.sample(text, 20, seed=0)) == {"yes"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('poisson(1 + (g == "B"))', "there is no label 'B'"),
        ('poisson(1 + (x == "b"))', "this input holds numbers"),
        ('poisson(by(g, "a": 1, "b": 2))', "each label needs one entry"),
        ('poisson(by(g, "a": 1, 2, 3))', "name all the entries or none"),
        ('poisson("a")', "a label may be compared with a column"),
        ("poisson(linear(1 + 2 * x))", "2 to 150 terms"),
        ("poisson(linear(1/3 * x + 2 * sex))", "decimal factor"),
        ("poisson(sum(k, 3, k))", r"is written sum\(k <= n, x\)"),
    ],
)
def test_a_slip_is_named(text, cause):
    with pytest.raises(ProgramError, match=cause):
        scored(text)
