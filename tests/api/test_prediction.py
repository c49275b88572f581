"""Values that are given for a prediction count as they would in the data."""

import numpy as np
import pytest

import shortlaw


@pytest.mark.parametrize("dose", [0.3, 0.1 + 0.2, np.float32(0.3), "3/10", " 3e-1"])
def test_an_input_has_the_value_that_was_meant(dose):
    scored = shortlaw.score("if x == 0.3 then exactly(1) else exactly(2)", [1, 2], given=[0.3, 0.5])
    assert scored.predict(dose).mean() == scored.predict({"x": np.array([dose])})[0].mean() == 1


def test_a_boolean_stands_for_its_label():
    data = shortlaw.read(b"wet\nTrue\nFalse\nTrue\n", ordered=True)
    scored = shortlaw.score("if past(1) == 1 then bernoulli(0.9) else bernoulli(0.2)", data)
    assert scored.predict(after=[False]).pmf("true") == pytest.approx(0.2)


@pytest.mark.parametrize(("start", "cause"), [("1e999999999", "out of range"), ("1/0", "finite number")])
def test_a_start_that_is_no_usable_number(start, cause):
    with pytest.raises(shortlaw.InputError, match=cause):
        shortlaw.sample("normal(past(1), 1)", 2, start=[start])
