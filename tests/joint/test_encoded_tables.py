"""Whole tables as encoded files."""

import zlib
from pathlib import Path

import numpy as np
import pytest

import shortlaw

FIXTURES = Path(__file__).parents[1] / "store" / "fixtures" / "tables"
TYPED = """,when,price,zip,ok,dose,note,case,void
1,03/01/2021,$1.50,02134,TRUE,18,"a, b",P09,
2,17/02/2021,$12.00,10001,FALSE,18.7,NA,P10,
3,,$3.25,02134,TRUE,0.30000000000000004,=1+1,P11,
4,28/02/2021,,94105,,NA,"a, b",Q7,
5,01/03/2021,"$1,200.00",10001,true,1e1,=1+1,P13,
6,02/03/2021,$0.75,94105,FALSE,-2.5,+,P14,
"""
LAW = """missing(when) ~ bernoulli(1/6); when ~ normal(18670, 20)
missing(price) ~ bernoulli(1/6); price ~ exp(normal(2, 3))
zip ~ anything
missing(ok) ~ exactly(missing(price)); ok ~ bernoulli(sigmoid(price / 9))
missing(dose) ~ bernoulli(1/6); dose ~ normal(9, 9)
missing(note) ~ bernoulli(1/6); note ~ anything"""
BLEND = """hidden class ~ categorical(1, 2, 1)
x ~ normal(by(class, 0, 2, 9), 1)
missing(y) ~ bernoulli(1/9)
y ~ normal(by(class, 1, -1, 0) * x, 1/2)
z ~ by(class, poisson(1), poisson(4), exactly(0))"""


def blended(size):
    rng = np.random.default_rng(0)
    classes = rng.choice([0, 1, 1, 2], size)
    x = (np.array([0, 2, 9])[classes] + rng.normal(size=size)).round(1)
    y = (np.array([1, -1, 0])[classes] * x + rng.normal(size=size) / 2).round(2)
    y = [None if draw < 1 / 9 else float(own) for own, draw in zip(y, rng.random(size), strict=True)]
    return {"x": x.tolist(), "y": y, "z": rng.poisson(np.array([1, 4, 0])[classes]).tolist()}


def test_every_cell_comes_back_as_it_was_typed(run, tmp_path):
    path = str(tmp_path / "table.slaw")
    run("encode", "-", "--all", "--program", LAW, "-o", path, given=TYPED)
    assert run("decode", path, "--verbatim") == TYPED
    # A spreadsheet runs none of the usual output, and shortlaw reads it back equal.
    escaped = run("decode", path)
    assert escaped == TYPED.replace("=1+1", "'=1+1").replace("note", "note [escaped]")
    assert shortlaw.encode(escaped.encode(), LAW, all_columns=True) == Path(path).read_bytes()


def test_a_file_with_hidden_classes_is_as_long_as_its_score():
    table = blended(200)
    content, score = (
        shortlaw.encode(table, BLEND, all_columns=True),
        shortlaw.score(BLEND, table, all_columns=True),
    )
    assert shortlaw.decode(content).values == table
    assert 0 < len(content) - score.total_bits / 8 < 64


def test_stored_tables_still_decode():
    assert shortlaw.decode((FIXTURES / "v4-blended.slaw").read_bytes()).values == blended(60)
    texts = shortlaw.decode((FIXTURES / "v4-typed.slaw").read_bytes()).texts
    assert texts["price"] == ["$1.50", "$12.00", "$3.25", "", "$1,200.00", "$0.75"]
    assert texts["when"][:3] + texts["case"][2:5] == ["03/01/2021", "17/02/2021", "", "P11", "Q7", "P13"]


def test_raw_floats_lose_no_digit_unless_a_resolution_is_given():
    table = dict(zip("xy", np.random.default_rng(0).normal(size=(2, 30)).tolist(), strict=True))
    law = "x ~ normal(0, 1); y ~ normal(0, 1)"
    assert shortlaw.decode(shortlaw.encode(table, law, all_columns=True)).values == table
    rounded = shortlaw.decode(shortlaw.encode(table, law, all_columns=True, resolution=0.1)).values
    assert rounded["x"] == [round(x, 1) for x in table["x"]]


def test_a_search_encodes_and_row_numbers_cost_next_to_nothing():
    coins = np.random.default_rng(0).integers(0, 2, 800).tolist()
    table = {"no": list(range(1, 801)), "coin": coins, "copy": coins}
    content = shortlaw.encode(table, all_columns=True, workers=1, effort=0.05)
    assert shortlaw.decode(content).values == table
    assert len(content) < 800 / 8 + 80  # A bit a coin, and the names, the law and the checksums.


def test_free_text_is_refused():
    table = {"n": [1, 2, 3, 4], "note": [f"one of {k} long remarks" for k in range(4)]}
    with pytest.raises(shortlaw.DataError, match="'note' holds free text"):
        shortlaw.encode(table, all_columns=True)


def test_an_altered_file_is_refused_even_if_its_checksum_is_mended():
    content = shortlaw.encode(blended(8), BLEND, all_columns=True)
    wanted = shortlaw.decode(content)
    for place in range(4, len(content) - 4):
        altered = content[:place] + bytes([content[place] ^ 16]) + content[place + 1 : -4]
        try:
            found = shortlaw.decode(altered + zlib.crc32(altered).to_bytes(4))
        except shortlaw.StoreError:
            continue
        assert [one.cells for one in found.data.columns] == [one.cells for one in wanted.data.columns]
