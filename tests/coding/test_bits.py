import pytest

from shortlaw.coding.bits import BitReader, CodeError, fixed_width


def test_fixed_width_pads_on_the_left() -> None:
    assert [fixed_width(5, 3), fixed_width(5, 6), fixed_width(0, 0)] == ["101", "000101", ""]


def test_a_reader_moves_from_left_to_right() -> None:
    reader = BitReader("1011100")
    assert [reader.take(3), reader.take(0), reader.choose({"0": "a", "11": "b"}), reader.take(2)] == [
        5,
        0,
        "b",
        0,
    ]
    assert reader.position == 7


def test_a_reader_refuses_to_pass_the_end() -> None:
    with pytest.raises(CodeError, match="ends too early"):
        BitReader("10").take(3)


def test_a_reader_says_where_no_option_fits() -> None:
    reader = BitReader("011")
    reader.take(1)
    with pytest.raises(CodeError, match="at bit 1"):
        reader.choose({"0": "a", "10": "b"})
