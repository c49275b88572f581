"""Encoded files hold their data, at the length that was claimed."""

import math
import zlib
from dataclasses import replace
from fractions import Fraction
from hashlib import sha256
from itertools import count
from random import Random
from types import SimpleNamespace

import mpmath
import numpy as np
import pandas as pd
import pytest

import shortlaw
from shortlaw.report import progress
from shortlaw.store import chances, messages
from shortlaw.store.header import packed, unpacked

RNG = np.random.default_rng(5)
LAZY = "let f(k) = mix(1/3, exactly(k), f(k + 1)) in f(0)"
WALK = np.cumsum(RNG.normal(0, 2, 60)).round(1).tolist()
GENES = "".join(RNG.choice(list("ACGT"), 150, p=[0.4, 0.1, 0.2, 0.3]))
ROOT_TWO = [int(bit) for bit in f"{math.isqrt(2 << 600):b}"[1:]]


def drawn(program, size, places=0):
    values = shortlaw.Program.of(program).sample(size, seed=1).round(places)
    return (values if places else values.astype(int)).tolist()


def round_trip(values, program, **options):
    """Returns by how many bits the message is longer than the data bits."""
    content = shortlaw.encode(values, program, **options)
    decoded, scored = (
        shortlaw.decode(content, options.get("given")),
        shortlaw.score(program, values, **options),
    )
    assert (decoded.values, decoded.program) == (list(values), scored.program)
    assert decoded.data == scored.data
    names = [*(scored.data.labels or ()), *(column.name for column in scored.data.inputs)]
    assert len(content) <= scored.total_bits / 8 + 32 + len("".join(names))
    return 8 * len(unpacked(content)[1]) - scored.data_bits


@pytest.mark.parametrize(
    ("program", "places"),
    [
        ("bernoulli(1/2)", 0),
        ("exactly(-7)", 0),
        ("poisson(1000)", 0),
        ("betabinomial(12, 2, 3)", 0),
        ("zipf(2)", 0),
        ("categorical(1, 0, 5, pi)", 0),
        ("normal(1e6, 3)", 2),
        ("uniform(0, 1)", 3),
        ("student(3, 0, 1)", 2),
        ("mix(1/4, exactly(0), exp(normal(1, 1)))", 1),
        ("clip(round(normal(0, 2), 1/2), -1, 3)", 1),
        ("tilt(truncate(gamma(2, 1), 1, 5), 1, 0, 3)", 2),
        ("-largest(3, 1 / beta(2, 3))", 1),
        (LAZY, 0),
    ],
)
def test_the_message_is_the_data_bits_to_the_byte(program, places):
    assert -2 < round_trip(drawn(program, 150, places), program) < 8.2


@pytest.mark.parametrize(
    ("values", "program", "options"),
    [
        (["no", "yes", "no", "maybe"] * 9, "anything", {}),
        (WALK, "normal(past(1), 2)", {"ordered": True}),
        (WALK, "if t < 20 then some(normal) else normal(past(1 + t % 2), 3)", {"ordered": True}),
        (drawn("poisson(4)", 60), "some(poisson)", {}),
        (GENES, "kt(2)", {"symbols": True}),
        (GENES, "mix(1/2, ctw(3), dirichlet(2, 1))", {"symbols": True}),
        (GENES, "if past(2) == 0 then categorical(4, 1, 2, 3) else anything", {"symbols": True}),
        (ROOT_TWO, "digit(sqrt(2) * 2^t)", {"ordered": True}),
        (ROOT_TWO, "mix(1/2, kt(1), digit(sqrt(2) * 2^t))", {"ordered": True}),
        (WALK, "normal(a - b, 9)", {"given": {"a": WALK[::-1], "b": ["u", "v", "w"] * 20}}),
    ],
)
def test_so_it_is_where_each_row_has_its_own_law(values, program, options):
    assert -2 < round_trip(values, program, **options) < 8.2


@pytest.mark.parametrize(
    ("values", "program"),
    [
        ([0, 1, 10**6, -2], "normal(0, 1)"),
        ([10**70 + 1, 0, -(10**40)], "anything"),
        ([5], "cauchy(0, 1e-30)"),
    ],
)
def test_far_outliers_and_vast_numbers_cost_no_more_than_claimed(values, program):
    assert round_trip(values, program) < 8.2


@pytest.mark.parametrize("program", ["normal(0, 1)", "mix(1/200, normal(0.3, 1e-6), uniform(0, 1))"])
def test_flat_ranges_cost_at_most_two_bytes(program):
    values = drawn(program, 2500, 8)
    assert unpacked(shortlaw.encode(values, program))[0].flatness > 0
    assert round_trip(values, program) <= 24


def test_the_bytes_are_those_that_the_manual_defines():
    """An encoder from docs/encoding.md alone, on mpmath's normal law."""
    cells, bits = [3, -40, 17, 3, 1000, -5] * 5, (30 * 12).bit_length() + 4
    low, width, places = 0, 2**256, 256
    with mpmath.workprec(500):
        offset = mpmath.mpf(0x9E3779B97F4A7C15) / 2**64

        def mass(first, after):
            return mpmath.ncdf((after - 0.5 - 5) / mpmath.mpf(300)) - mpmath.ncdf(
                (first - 0.5 - 5) / mpmath.mpf(300)
            )

        def part(size, chance):
            return size * (int(mpmath.floor(2**bits * chance + offset)) + 1) // (2**bits + 2)

        for cell in cells:
            first, after, start = -1024, 1024, 0
            size = part(2**128, mass(first, after))
            while after - first > 1:
                middle = (first + after) // 2
                lower = part(size, mass(first, middle) / mass(first, after))
                first, after, start, size = (
                    (first, middle, start, lower)
                    if cell < middle
                    else (middle, after, start + lower, size - lower)
                )
            low, width = low + (width >> 128) * start, (width >> 128) * size
            while width < 2**192:
                low, width, places = low << 64, width << 64, places + 64
    length = math.ceil((places + 1 - width.bit_length()) / 8)
    message = math.ceil(Fraction(low, 2 ** (places - 8 * length))).to_bytes(length)
    codeword = shortlaw.Program.of("normal(1/2, 30)").codeword
    size = math.ceil(len(codeword) / 8)
    content = b"\x89SL\x01" + bytes([4, 30, 1]) + b"y" + bytes([1, 1, 10, 0, len(codeword)])
    content += int(codeword.ljust(8 * size, "0"), 2).to_bytes(size)
    content += sha256("".join(f"{cell}\n" for cell in cells).encode()).digest()[:4] + message
    written = shortlaw.encode({"y": [cell / 10 for cell in cells]}, "normal(1/2, 30)")
    assert written == content + zlib.crc32(content).to_bytes(4)


@pytest.mark.parametrize("program", ["gamma(pi, 2)", LAZY, "normal(past(1), 3)"])
def test_the_bytes_owe_nothing_to_precision_or_to_what_is_remembered(program, monkeypatch):
    values = drawn("poisson(6)", 40)
    usual = shortlaw.encode(values, program, ordered=True)
    monkeypatch.setattr(messages, "_MOST_MASSES", 0)
    for precision in (100, 700):
        monkeypatch.setattr(messages, "Gauge", lambda *fields, bits=precision: chances.Gauge(*fields, bits))
        assert shortlaw.encode(values, program, ordered=True) == usual


def test_an_exact_tie_moves_to_the_next_offset():
    # With 3 rows and one halving, chances have 7 binary places.
    tie = (Fraction(50) - Fraction(chances.OFFSET_STEP, 2**64)) / 2**7
    content = shortlaw.encode([0, 1, 1], f"bernoulli({1 - tie})", steps=20_000)
    assert unpacked(content)[0].offset_number == 1
    assert shortlaw.decode(content).values == [0, 1, 1]


def test_counts_keep_their_order_and_missing_values_their_number():
    decoded = shortlaw.decode(shortlaw.encode([2, None, 0, 5, 2], "poisson(2)", counts=[2, 4, 1, 0, 1]))
    assert (decoded.values, decoded.data.dropped) == ([2, 2, 0, 2], 4)


def test_inputs_line_up_although_rows_were_left_out_or_counted():
    frame = pd.DataFrame(
        {"y": [1, None, 3, 4, 9, 7], "x": [1, 2, None, 4, 5, 6], "g": list("cacbdb"), "k": [1, 1, 1, 3, 0, 1]}
    )
    content = shortlaw.encode(frame, "poisson(x + g)", column="y", given="x,g", count="k")
    assert shortlaw.decode(content, frame[["g", "x"]]).values == [1, 3, 4, 4, 4, 7]
    for inputs, cause in [
        (None, "--inputs"),
        (frame[:5], "rows"),
        (frame[::-1], "not the inputs"),
        (frame[["x"]], "no column"),
    ]:
        with pytest.raises(shortlaw.DataError, match=cause):
            shortlaw.decode(content, inputs)


@pytest.mark.parametrize(("y", "version"), [([1, 2, 3], 2), ([1, None, 3], 2), ([1, 3], 1)])
def test_a_value_without_its_input_is_kept(y, version):
    x = [1, None, 2] if len(y) == 3 else [1, 2]
    content = shortlaw.encode(y, "poisson(x)", given=x)
    assert (content[3], shortlaw.decode(content, x).values) == (version, [one for one in y if one])


def test_what_would_be_lost_is_refused():
    raw = RNG.normal(size=20)
    for values, options, cause in [
        (raw, {}, "would lose"),
        (shortlaw.observe(raw), {}, "would lose"),
        ([1, 2], {"censored": [0, 1]}, "Censored"),
        ([1], {"counts": [10**9]}, "can hold"),
    ]:
        with pytest.raises(shortlaw.DataError, match=cause):
            shortlaw.encode(values, "normal(0, 1)", **options)
    assert (
        shortlaw.decode(shortlaw.encode(raw, "normal(0, 1)", resolution=0.1)).values == raw.round(1).tolist()
    )
    with pytest.raises(shortlaw.ProgramError, match="impossible"):
        shortlaw.encode([0, 1], "bernoulli(0)")


def test_every_truncation_and_every_flipped_bit_is_refused():
    content = shortlaw.encode({"y": WALK[:20]}, "normal(0, 5)")
    flipped = [(int.from_bytes(content) ^ 1 << bit).to_bytes(len(content)) for bit in range(8 * len(content))]
    for damaged in [*(content[:end] for end in range(len(content))), *flipped, content + b"\0"]:
        with pytest.raises(shortlaw.StoreError, match=r"damaged|not an encoded file"):
            shortlaw.decode(damaged)
    with pytest.raises(shortlaw.StoreError, match="later format, version 5"):
        shortlaw.decode(content[:3] + b"\5" + content[4:])


def test_damage_under_a_good_checksum_never_gives_other_values():
    random, refused = Random(0), 0
    content = shortlaw.encode(drawn("poisson(5)", 12), "poisson(5)")
    header, values = unpacked(content)[0], shortlaw.decode(content).values
    for _ in range(400):
        body = bytearray(content[:-4])
        body[random.randrange(4, len(body))] = random.randrange(256)
        damaged = bytes(body) + zlib.crc32(body).to_bytes(4)
        try:
            decoded = shortlaw.decode(damaged, steps=5000)
        except shortlaw.InputError:
            refused += 1
        else:
            assert (decoded.values, decoded.data.resolution) == (values, header.resolution)
    assert refused > 300


@pytest.mark.parametrize(
    "program",
    [
        "let f(k) = f(k + 1) in f(0)",
        "let f(k) = mix(1/2, f(k), f(k)) in f(0)",
        "exactly(9^9^9^9)",
        "bernoulli(sin(exp(100000)))",
        "let f(k) = if k < 900 then f(k + 1) else exactly(0) in f(0 * t)",
        "normal(0, -1)",
    ],
)
def test_no_program_can_stall_the_decoder(program):
    header, message = unpacked(shortlaw.encode([0, 0], "exactly(0)", ordered=True))
    content = packed(replace(header, n=10_000_000, program=shortlaw.Program.of(program).term), message)
    with pytest.raises(shortlaw.StoreError, match="damaged"):
        shortlaw.decode(content, steps=20_000)


def test_padding_buys_a_slow_program_no_time():
    header, message = unpacked(shortlaw.encode([0, 0], "exactly(0)", ordered=True))
    slow = shortlaw.Program.of("let f(k) = if k < 200 then f(k + 1) else exactly(0) in f(0 * t)")
    with pytest.raises(shortlaw.StoreError, match="stopped at its budget"):
        shortlaw.decode(
            packed(replace(header, n=400, program=slow.term), message + bytes(9000)), steps=20_000
        )


VARYING = [
    "normal(past(1), 1)",
    "normal(past(2) / 2 + sin(t), 3 + x)",
    "round(student(3, x, 2), 0.5)",
    "mix(x / 9, gamma(2, x + 1), mix(1/2, exactly(0.25), laplace(past(1), 5)))",
    "if past(1) < x then truncate(normal(x, 4), -30, 30) else 2 * logistic(past(1), 1)",
    "clip(largest(3, cauchy(x, 1)), -40, 40)",
]


def on_machine(monkeypatch, in_floats):
    monkeypatch.setattr(messages._Rows, "gains_from_floats", lambda _: in_floats)


@pytest.mark.parametrize("places", [2, 9])
@pytest.mark.parametrize("program", VARYING)
def test_floats_write_and_read_the_bytes_of_the_exact_machine(program, places, monkeypatch):
    rng = np.random.default_rng(places)
    inputs, values = {"x": rng.uniform(1, 8, 120).round(2)}, rng.normal(3, 4, 120).round(places)
    values = (2 * values).round() / 2 if "round" in program else np.where(values < -1, 0.25, values)
    data = shortlaw.observe(values, given=inputs, ordered=True, resolution=f"1e-{places}")
    monkeypatch.setattr("shortlaw.store.encoded._FEW_CHANCES", 3000)  # So that nine places have flat ranges.
    on_machine(monkeypatch, False)
    content = shortlaw.encode(data, program)
    on_machine(monkeypatch, True)
    assert shortlaw.encode(data, program) == content
    assert shortlaw.decode(content, inputs).values == values.tolist()


@pytest.mark.parametrize(
    "program",
    [
        "some(normal)",
        "mix(1/2, some(exponential), mix(1 / t, some(poisson), anything))",
        "let f(k) = sqrt(k) + pi in truncate(2 * laplace(f(t), f(past(1))), -9, 40)",
        "let f(k) = max(normal(k, 4), 0) in f(past(1))",
        "let f(k) = mix(1/2, poisson(k + past(1)), f(k + 1)) in f(1)",
    ],
)
def test_so_they_do_for_a_law_that_the_exact_machine_unfolds(program, monkeypatch):
    values, contents = drawn("poisson(9)", 25), []
    for unfolds in (False, True):
        monkeypatch.setattr(messages._Rows, "gains_from_unfolding", lambda _, answer=unfolds: answer)
        contents.append(shortlaw.encode(values, program, ordered=True))
    assert contents[0] == contents[1]
    assert shortlaw.decode(contents[0]).values == list(values)


@pytest.mark.parametrize("bits", [22, 36, 48])
def test_so_they_do_where_floats_cannot_round_some_chances(bits, monkeypatch):
    values, contents = drawn("poisson(60)", 100), []
    monkeypatch.setattr("shortlaw.store.header.Header.chance_bits", bits)
    for in_floats in (False, True):
        on_machine(monkeypatch, in_floats)
        contents.append(shortlaw.encode(values, "negbinomial(past(1), 1/2)", ordered=True))
    assert contents[0] == contents[1]
    assert shortlaw.decode(contents[0]).values == list(values)


def test_a_file_that_needs_floats_to_stay_within_its_steps_is_read_with_them(monkeypatch):
    on_machine(monkeypatch, False)
    values = drawn("normal(0, 1)", 300)
    content = shortlaw.encode(values, "student(3, past(1) / t, 1)", ordered=True)
    assert shortlaw.decode(content, steps=3000).data == shortlaw.decode(content).data


def test_long_work_says_how_far_it_is(monkeypatch, capsys):
    values, calls = [0, 1, 1] * 400, []
    content = shortlaw.encode(values, "bernoulli(2/3)", on_rows=lambda *both: calls.append(both))
    assert (calls[0], calls[-1]) == ((0, 1200), (1200, 1200)) and calls == sorted(calls)
    monkeypatch.setattr(progress, "_MANY_ROWS", 1000)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count(0, 100).__next__))
    with progress.row_progress("Decoding") as on_rows:
        shortlaw.decode(content, on_rows=on_rows)
    # 256 rows take 100 s.
    lines = capsys.readouterr().err.splitlines()
    assert lines[:2] == ["Decoding 1,200 rows.", "Decoding: 512 of 1,200 rows, about 0:04:29 left."]
