from random import Random

import pytest

from prefix_codes import clashes, kraft_sum, readings
from shortlaw.coding.bits import BitReader, CodeError
from shortlaw.coding.integers import GAMMA, BucketCode, UniformCode

UNEVEN = BucketCode((("110", 1), ("0", 0), ("10", 2)), "111", 3)


def test_gamma_is_the_code_of_elias_with_ones_for_the_length() -> None:
    assert [GAMMA.write(n) for n in range(8)] == [
        "0",
        "100",
        "101",
        "11000",
        "11001",
        "11010",
        "11011",
        "1110000",
    ]
    for n in (99, 2**64 - 2, 2**64 - 1, 10**100):
        assert len(GAMMA.write(n)) == 2 * (n + 1).bit_length() - 1


def test_buckets_are_filled_in_the_order_listed() -> None:
    written = [UNEVEN.write(n) for n in (0, 1, 2, 3, 6, 7, 14, 15)]
    assert written == ["1100", "1101", "0", "1000", "1011", "1110000", "1110111", "111100000"]


@pytest.mark.parametrize("code", [GAMMA, UNEVEN])
def test_a_number_is_read_back_whatever_follows(code: BucketCode) -> None:
    rng = Random(1)
    for n in [*range(200), *(rng.getrandbits(rng.randint(1, 300)) for _ in range(100))]:
        reader = BitReader(code.write(n) + rng.choice(("", "0", "111")))
        assert (code.read(reader), reader.position) == (n, len(code.write(n)))


@pytest.mark.parametrize("code", [GAMMA, UNEVEN])
def test_the_runs_list_exactly_the_strings_that_can_be_read(code: BucketCode) -> None:
    listed = {
        format(run.first_code + offset, f"0{run.length}b"): run.first + offset
        for run in code.runs_within(11)
        for offset in range(run.size)
    }
    assert listed == readings(code.read, 11)
    assert clashes(listed) == []
    assert kraft_sum(listed) < 1


@pytest.mark.parametrize("bits", ["", "1", "1" * 500, "1110"])
def test_a_cut_codeword_is_refused(bits: str) -> None:
    with pytest.raises(CodeError):
        GAMMA.read(BitReader(bits))


def test_bits_outside_every_bucket_are_refused() -> None:
    with pytest.raises(CodeError, match="no number"):
        BucketCode((("0", 1),)).read(BitReader("1111"))


def test_truncated_binary_of_five() -> None:
    assert [UniformCode(5).write(n) for n in range(5)] == ["00", "01", "10", "110", "111"]


def test_truncated_binary_wastes_no_string() -> None:
    for size in range(1, 70):
        code = UniformCode(size)
        codewords = [code.write(n) for n in range(size)]
        assert clashes(codewords) == []
        assert kraft_sum(codewords) == 1
        assert [code.read(BitReader(bits)) for bits in codewords] == list(range(size))
