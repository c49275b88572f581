"""From the distinct texts of a column, with their counts, to observations."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction

from shortlaw.data.cells import check_size, count_cells
from shortlaw.data.columns import folded
from shortlaw.data.decimals import RANGE, Number, number_value, parse_number
from shortlaw.data.limits import MAX_LABELS
from shortlaw.data.messages import Locate, quoted
from shortlaw.data.observations import Observations
from shortlaw.data.spellings import MISSING, is_infinite, is_missing, is_number, plain_numbers, spelling
from shortlaw.errors import DataError

_MEASURE = re.compile(
    r"[-+(]?\d++(?:[.,]\d++)++ ?[^\d\s]{1,8}"  # 1.5kg, (2.50)
    r"|[-+]?\d++(?: [^\d\s]{1,3}|°\w?|[mck]?[mgls]|min|h|lbs?|ft|in)"  # 12 cm, 5kg; not 2nd or 18-24
    r"|[-+]?\d[\d.,]*+(?:\s++[-+]?\d[\d.,]*+)++"  # a row of numbers that was not split
)
_BOUND = re.compile(r"\s*[<>≤≥]")


def observe_texts(
    tally: Mapping[str, int], resolution: Fraction | None, locate: Locate, decimal_comma: bool = False
) -> Observations:
    """Read a column as numbers if it mostly holds numbers, and otherwise as labels."""
    present = {text: count for text, count in tally.items() if count and not is_missing(text)}
    words = {text for text in present if not is_number(text)}
    n = sum(present.values())
    # Readings such as "<0.5" may outnumber the measurements, and are no labels for that.
    censored = len(words) < len(present) and all(map(_BOUND.match, words))
    if not censored and 2 * sum(present[text] for text in words) > n and 2 * len(words) >= len(present):
        return _observe_labels(tally, resolution, locate)
    if words:
        raise DataError(
            f"{locate(words)}, which is not a number, in a column of numbers. "
            "Correct it, write NA if it is missing, or remove the row if it is a title, units or a total."
        )
    if infinite := {text for text in present if not text[-1].isdigit() and is_infinite(text)}:
        raise DataError(f"{locate(infinite)}, and no cell holds infinity. Remove it, or mark it as missing.")
    plain = plain_numbers(present, locate, decimal_comma)
    numbers = [_number(digits, text, locate) for digits, text in zip(plain, present, strict=True)]
    return count_cells(numbers, list(present.values()), resolution, dropped=sum(tally.values()) - n)


def parse_count(text: str, locate: Locate) -> int:
    """A frequency. It is whole, so the comma in 1,000 groups thousands."""
    spelled = spelling(text)
    if spelled and not spelled.unit:
        readings = [plain for plain in (spelled.with_point, spelled.with_comma) if plain]
        values = {number_value(_number(plain, text, locate)) for plain in readings}
        whole = {int(value) for value in values if value.denominator == 1 and value >= 0}
        # A point more often marks decimals: 1.500 is a weight, and 2.000 may be 2.
        if whole and not (len(values) > 1 and "." in text):
            return max(whole)
    raise DataError(f"{locate({text})}, but a count must be a plain whole number, 0 or more.")


def _number(plain: str, text: str, locate: Locate) -> Number:
    try:
        return parse_number(plain)
    except OverflowError:
        raise DataError(f"{locate({text})}, which is out of range: a number may have {RANGE}.") from None


def _observe_labels(tally: Mapping[str, int], resolution: Fraction | None, locate: Locate) -> Observations:
    present = {text: count for text, count in tally.items() if count and text.strip().lower() not in MISSING}
    measures = {text for text in present if _MEASURE.fullmatch(text.strip()) and not is_number(text)}
    if 2 * len(measures) > len(present):
        raise DataError(f"{locate(measures)}, a number with a unit or more beside it. Keep only the number.")
    if resolution not in (None, 1):
        raise DataError(f"{locate(present)}: the column holds labels, and labels have no resolution.")

    labels: Counter[str] = Counter()
    for text, count in present.items():
        label = unicodedata.normalize("NFC", text.strip())
        labels[label.lower() if label.lower() in ("true", "false") else label] += count
        if len(labels) > MAX_LABELS:
            raise DataError(
                f"The column has more than {MAX_LABELS:,} different labels, which is the limit. "
                "Is it a column of names or dates?"
            )
    dropped = sum(tally.values()) - labels.total()
    check_size(labels.total(), dropped)
    names = tuple(sorted(labels))
    _check_spellings(names)
    counts = tuple(labels[name] for name in names)
    return Observations(tuple(range(len(names))), counts, labels=names, dropped=dropped)


def _check_spellings(labels: Iterable[str]) -> None:
    """Refuse one word typed in two ways. In codes of a letter or two, such as AA and Aa, case has meaning."""
    seen: dict[str, str] = {}
    for label in labels:
        word = folded(label).removesuffix(".")
        if len(set(filter(str.isalpha, word))) > 2 and seen.setdefault(word, label) != label:
            raise DataError(
                f"The labels {quoted(seen[word])} and {quoted(label)} may be one label typed in two ways. "
                "Spell them alike, or give them clearly different names."
            )
