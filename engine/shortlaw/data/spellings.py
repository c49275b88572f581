"""The ways in which people write numbers and missing values."""

import re
from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple

from shortlaw.data.decimals import PLAIN
from shortlaw.data.messages import Locate, quoted
from shortlaw.errors import DataError

TRUTHS = ("false", "true")
MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n"})
MISSING_NUMBER = MISSING | {"none", "missing", ".", "?"}
"""The further spellings are real answers in a column of labels."""
_TO_ASCII = {
    **{0xFF01 + i: 0x21 + i for i in range(94)},  # full-width forms
    **dict.fromkeys([0x2010, 0x2011, 0x2012, 0x2013, 0x2212], ord("-")),
    **dict.fromkeys([0xA0, 0x2009, 0x202F], ord(" ")),
    0x2019: ord("'"),
}
_UNIT = r"[£¥€₹₩₽₺%]|(?:US|[ACR])?\$|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr|zł|Kč"
_DRESSED = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<before>{_UNIT}) ?)?(?P<body>[-+]?[.,]?\d[\d.,' ]*+(?:[eE][-+]?\d+)?)"
    rf" ?(?P<after>{_UNIT})?"
)
_PADDED = re.compile(r"0[0-9]+")
_INFINITE = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
_THOUSANDS = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:\.\d{3})?)")
_GROUPED = {
    point: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}' ])\d{{3}}(?:\1\d{{3}})*(?:[{point}]\d*)?")
    for point, mark in (".,", ",.")
}


class Mark(Enum):
    """What the user or the rest of the file says about the decimal mark."""

    POINT = auto()
    COMMA = auto()
    UNKNOWN = auto()
    DOUBTFUL = auto()
    """Unknown, in a file with semicolons, where a point often marks thousands."""


class Spelling(NamedTuple):
    """A number as plain text under each convention; None where it is no number under that one."""

    with_point: str | None
    with_comma: str | None
    unit: str = ""


def parse_mark(decimal: str | None) -> Mark | None:
    marks = {None: None, "point": Mark.POINT, ".": Mark.POINT, "comma": Mark.COMMA, ",": Mark.COMMA}
    if decimal not in marks:
        raise DataError(f"The decimal mark must be 'point' or 'comma', not {quoted(str(decimal))}.")
    return marks[decimal]


def spelling(text: str) -> Spelling | None:
    """How a text reads as a number, or None if it does not."""
    match = _DRESSED.fullmatch(text.strip().translate(_TO_ASCII))
    if match is None:
        return None
    body = match["sign"] + match["body"].rstrip()
    point, comma = _plain(body, "."), _plain(body, ",")
    return Spelling(point, comma, match["before"] or match["after"] or "") if point or comma else None


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING_NUMBER


def is_infinite(text: str) -> bool:
    return _INFINITE.fullmatch(text.strip().translate(_TO_ASCII)) is not None


def is_number(text: str) -> bool:
    return bool(PLAIN.fullmatch(text) or spelling(text) or is_infinite(text))


def mostly_numbers(texts: Collection[str]) -> bool:
    present = [text for text in texts if not is_missing(text)]
    return bool(present) and 2 * sum(map(is_number, present)) >= len(present)


def padded_codes(texts: Collection[str]) -> list[str]:
    """The numbers among the texts, if all are bare digits and some start with a needless 0."""
    numbers = list(filter(is_number, texts)) if any(map(_PADDED.fullmatch, texts)) else []
    return numbers if all(map(str.isdigit, numbers)) else []


def merged_codes(codes: Iterable[str]) -> tuple[str, str] | None:
    """Two codes that are the same number, as 007 and 7."""
    seen: dict[str, str] = {}
    for code in codes:
        if (first := seen.setdefault(code.lstrip("0"), code)) != code:
            return first, code
    return None


def plain_numbers(texts: Collection[str], locate: Locate, decimal: Mark) -> list[str]:
    """Rewrite a column of finite numbers as plain text, under the one convention that reads them all.

    `decimal` settles a column that both conventions read, such as 1,234 or 1.234.
    """
    if decimal != Mark.COMMA and all(map(PLAIN.fullmatch, texts)):
        if may_have_thousands_points(texts, decimal):
            raise _unclear(locate({text for text in texts if "." in text}), "point")
        return list(texts)
    spelled = {text: found for text in texts if (found := spelling(text))}
    _check_units(spelled, locate)
    points = [s.with_point for s in spelled.values() if s.with_point]
    commas = [s.with_comma for s in spelled.values() if s.with_comma]
    if len(commas) == len(texts) and (decimal == Mark.COMMA or len(points) < len(texts)):
        return commas
    if len(points) < len(texts):
        odd = {
            t for t, s in spelled.items() if not (s.with_comma if len(commas) > len(points) else s.with_point)
        }
        raise DataError(f"{locate(odd)}, but the column mixes decimal points and commas. Use one of them.")
    unclear = {t for t, s in spelled.items() if "," in t and s.with_point != s.with_comma}
    if unclear and decimal != Mark.POINT and len(commas) == len(texts):
        raise _unclear(locate(unclear), "comma")
    return points


def may_have_thousands_points(texts: Collection[str], decimal: Mark) -> bool:
    """As in 1.250 beside 980. Alone, 1.250 is a decimal, except in a file with semicolons."""
    if decimal == Mark.POINT or not all(map(_THOUSANDS.fullmatch, texts)) or "." not in "".join(texts):
        return False
    return decimal == Mark.DOUBTFUL or any("." not in text and abs(int(text)) >= 100 for text in texts)


def _unclear(start: str, mark: str) -> DataError:
    return DataError(
        f"{start}, where the {mark} may mark decimals or thousands. "
        "Name the decimal mark, with --decimal point or --decimal comma."
    )


def _plain(body: str, point: str) -> str | None:
    if grouped := _GROUPED[point].fullmatch(body):
        body = body.replace(grouped[1], "")
    if point == ",":
        body = "" if "." in body else body.replace(",", ".")
    return body if PLAIN.fullmatch(body) else None


def _check_units(spelled: dict[str, Spelling], locate: Locate) -> None:
    units = {s.unit for s in spelled.values()}
    # A bare number among prices is a price, but a bare 0.5 among percentages may be 50%.
    if len(units if "%" in units else units - {""}) > 1:
        unit = "%" if "%" in units else max(units)
        odd = {text for text, s in spelled.items() if s.unit == unit}
        raise DataError(f"{locate(odd)}, but other rows have another unit or none. Use one unit throughout.")
