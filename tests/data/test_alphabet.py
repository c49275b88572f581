"""An alphabet that is given holds symbols that need not occur."""

import math

import pytest

import shortlaw


def test_symbols_that_do_not_occur_count():
    assert shortlaw.score("anything", "0000", symbols=True).data_bits == 0
    assert shortlaw.score("anything", "0000", symbols=True, alphabet="01").data_bits == 4
    # KT over three symbols gives the first 1/3, and a repeat 3/5.
    scored = shortlaw.score("kt(0)", ["sun", "sun"], alphabet=["rain", "snow", "sun"])
    assert scored.data_bits == pytest.approx(math.log2(5))


def test_the_alphabet_numbers_the_symbols(run):
    scored = run("score", "digit(t)", "-", "--symbols", "--alphabet", "cabd", "--json", given="abdc")
    assert scored["data_bits"] == 0


def test_a_search_and_an_encoded_file_keep_the_alphabet():
    data = shortlaw.observe("2468" * 10, symbols=True, alphabet="0123456789")
    result = shortlaw.discover(data, effort=0.05, workers=1)
    assert result.simulate(4) == list("2468") and result.to_json()["labels"] == list("0123456789")
    assert shortlaw.decode(shortlaw.encode(data, program="anything")).data == data


@pytest.mark.parametrize(
    ("values", "alphabet", "cause"),
    [(list("abc"), "ab", "'c', which is not in"), ([1, 2], "12", "numbers"), (list("ab"), "aba", "twice")],
)
def test_a_wrong_alphabet_is_refused(values, alphabet, cause):
    with pytest.raises(shortlaw.DataError, match=cause):
        shortlaw.observe(values, alphabet=alphabet)
