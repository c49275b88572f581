"""The bytes of an encoded file, around its message. docs/encoding.md describes them."""

import zlib
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from shortlaw.coding import fields
from shortlaw.coding.bits import CodeError
from shortlaw.coding.fields import FieldReader
from shortlaw.data.decimals import fraction_number, number_value
from shortlaw.data.limits import MAX_COLUMNS, MAX_LABELS, MAX_POSITIONS
from shortlaw.data.rows import Places
from shortlaw.errors import ProgramError, StoreError
from shortlaw.language import codec
from shortlaw.language.needs import varies
from shortlaw.language.terms import Term
from shortlaw.store.files import PathLike, read_bytes

MAGIC, TABLE_VERSION = b"\x89SL", 4
"""The earlier versions hold one column."""
_MOST_ROWS, _MOST_ROWS_WITH_CONTEXT = 50_000_000, 10_000_000
"""A few bytes can stand for any number of rows, so these are what bounds a decoder's time and memory."""
CHECK_BYTES = 4
"""Of the file's CRC-32, and of each digest of its data."""
OFFSETS = 8
"""An encoder may try so many offsets for its rounding. The number of the one it took has three bits."""

_LABELS, _ORDERED, _NEGATIVE, _INPUTS, _DROPPED = 1, 2, 4, 8, 16
"""The bits of the byte of flags."""
_CHARACTERS = _NEGATIVE
"""Labels are never negative, so for them this flag says that each is one character."""
_OFFSET_SHIFT = 5
"""The offset's number lies above the flags."""

# These bound the work that a damaged header can ask for. Lowering one could refuse a stored file.
MOST_DEPTH = 4096
"""The bits of a cell's number."""
_MOST_EXPONENT = 1000
"""Of ten, in a resolution. It also bounds the digits."""
_LONGEST_CODEWORD = 1 << 22
"""In bits."""


@dataclass(frozen=True)
class Inputs:
    names: tuple[str, ...]
    check: bytes
    repeats: tuple[tuple[int, int], ...] = ()
    """Of the rows that count, those that do not hold one observation: the row, and how many."""
    counted_by: str | None = None
    """A column beside the inputs that says how many. Then `repeats` has only the rows that hold none."""
    may_be_missing: bool = False
    """Whether rows that lack an input count. That is all that sets version 2 apart from version 1."""
    has_times: bool = False
    """Whether dates are read as times, and not as labels. This and the next need version 3."""
    sorted_by: str | None = None
    """The column of times."""


@dataclass(frozen=True)
class Header:
    n: int
    dropped: int
    column: str | None
    ordered: bool
    labels: tuple[str, ...] | None
    resolution: Fraction
    depth: int
    has_negatives: bool
    """The cells of numbers are below 2^depth, and at least -2^depth if some are negative."""
    inputs: Inputs | None
    program: Term
    check: bytes
    """Of the cells in their order."""
    flatness: int = 0
    offset_number: int = 0
    gaps: tuple[tuple[int, int], ...] = ()
    """The rows that follow a gap, each with the length of that gap. They need version 3."""

    @cached_property
    def times(self) -> Places | None:
        if not self.gaps:
            return None
        steps = np.ones(self.n, np.int64)
        steps[[row for row, _ in self.gaps]] += [size for _, size in self.gaps]
        return np.cumsum(steps) - 1

    @property
    def cells(self) -> tuple[int, int]:
        if self.labels is not None:
            return 0, len(self.labels)
        return -self.has_negatives << self.depth, 1 << self.depth

    @property
    def symbols(self) -> int | None:
        return len(self.labels) if self.labels else None

    @property
    def chance_bits(self) -> int:
        """Enough that rounding every chance costs the whole message a fifth of a bit at most."""
        low, high = self.cells
        return (self.n * (1 + (high - low - 1).bit_length())).bit_length() + 4


def most_rows(has_context: bool) -> int:
    return _MOST_ROWS_WITH_CONTEXT if has_context else _MOST_ROWS


def packed(header: Header, message: bytes) -> bytes:
    are_characters = header.labels is not None and all(len(label) == 1 for label in header.labels)
    flags = (
        _LABELS * (header.labels is not None)
        | _ORDERED * header.ordered
        | _NEGATIVE * header.has_negatives
        | _CHARACTERS * are_characters
        | _INPUTS * (header.inputs is not None)
        | _DROPPED * (header.dropped > 0)
        | header.offset_number << _OFFSET_SHIFT
    )
    inputs = header.inputs
    is_timed = bool(header.gaps or (inputs and (inputs.has_times or inputs.sorted_by)))
    if is_timed:
        version = 3
    elif inputs and inputs.may_be_missing:
        version = 2
    else:
        version = 1
    parts = [bytes([flags]), fields.natural(header.n)]
    if header.dropped > 0:
        parts.append(fields.natural(header.dropped))
    parts.append(fields.text(header.column or ""))
    if are_characters:
        parts.append(fields.text("".join(header.labels or ())))
    elif header.labels is not None:
        parts += [fields.natural(len(header.labels)), *map(fields.text, header.labels)]
    else:
        parts += [resolution_bytes(header.resolution), *map(fields.natural, (header.depth, header.flatness))]
    if inputs:
        if inputs.counted_by:
            parts += [fields.natural(0), fields.text(inputs.counted_by)]
        parts += [fields.natural(len(inputs.names)), *map(fields.text, inputs.names), inputs.check]
        parts += _by_row(inputs.repeats)
        if is_timed:
            parts += [fields.natural(inputs.may_be_missing), fields.text(inputs.sorted_by or "")]
    if is_timed:
        parts += _by_row(header.gaps)
    parts += [fields.bit_string(codec.encode(header.program)), header.check, message]
    return framed(version, b"".join(parts))


def framed(version: int, content: bytes) -> bytes:
    content = MAGIC + bytes([version]) + content
    return content + zlib.crc32(content).to_bytes(CHECK_BYTES)


def resolution_bytes(resolution: Fraction) -> bytes:
    mantissa, exponent = fraction_number(resolution) or (0, 0)
    while mantissa and mantissa % 10 == 0:
        mantissa, exponent = mantissa // 10, exponent + 1
    return fields.natural(mantissa) + fields.integer(exponent)


def read_resolution(reader: FieldReader) -> Fraction:
    mantissa = within(reader.natural(), 1, 10**_MOST_EXPONENT, "resolution")
    return number_value((mantissa, within(reader.integer(), -_MOST_EXPONENT, _MOST_EXPONENT, "resolution")))


def read_flatness(reader: FieldReader) -> int:
    return within(reader.natural(), 0, 64, "flatness")


def _by_row(pairs: tuple[tuple[int, int], ...]) -> list[bytes]:
    parts, after = [fields.natural(len(pairs))], 0
    for row, count in pairs:
        parts += map(fields.natural, (row - after, count))
        after = row + 1
    return parts


def _read_by_row(reader: FieldReader) -> tuple[tuple[int, int], ...]:
    pairs, row = [], -1
    for _ in range(reader.natural()):
        row += 1 + reader.natural()
        pairs.append((row, within(reader.natural(), 0, _MOST_ROWS, "count")))
    return tuple(pairs)


def version_of(content: bytes) -> int:
    return int.from_bytes(content[len(MAGIC) :][:1])


def body(content: bytes) -> FieldReader:
    """What `framed` was given. Nothing in the file is acted on before its checksum has passed."""
    if not content or not content.startswith(MAGIC[: len(content)]):
        raise StoreError("This is not an encoded file. `shortlaw encode` writes those.")
    if (version := version_of(content)) > TABLE_VERSION:
        raise StoreError(
            f"The encoded file is of a later format, version {version}, or is damaged. "
            "Upgrade shortlaw to read it."
        )
    if not version or not _is_whole(content):
        raise damaged("it was cut short or altered, and its checksum does not match")
    return FieldReader(content[len(MAGIC) + 1 : -CHECK_BYTES])


def unpacked(content: bytes) -> tuple[Header, bytes]:
    """The header and the message of a file of one column."""
    reader = body(content)
    try:
        return _header(reader, version_of(content)), reader.rest()
    except CodeError as error:
        raise damaged(str(error)) from None
    except ProgramError as error:
        raise later_program(error) from None


def later_program(error: ProgramError) -> StoreError:
    return StoreError(
        f"The encoded file needs a later release of shortlaw, or is damaged. Its program is {error}."
    )


def is_encoded_file(path: PathLike) -> bool:
    return read_bytes(path, len(MAGIC)) == MAGIC and _is_whole(read_bytes(path))


def _is_whole(content: bytes) -> bool:
    return zlib.crc32(content[:-CHECK_BYTES]).to_bytes(CHECK_BYTES) == content[-CHECK_BYTES:]


def damaged(cause: str) -> StoreError:
    return StoreError(f"The encoded file is damaged: {cause}.")


def within(value: int, least: int, most: int, what: str) -> int:
    if not least <= value <= most:
        raise CodeError(f"its {what} is out of range")
    return value


def _header(reader: FieldReader, version: int) -> Header:
    (flags,) = reader.take(1)
    n = reader.natural()
    dropped = reader.natural() if flags & _DROPPED else 0
    column = reader.text() or None
    labels, resolution, depth, flatness = None, Fraction(1), 0, 0
    if flags & _LABELS and flags & _CHARACTERS:
        labels = tuple(reader.text())
        within(len(labels), 1, MAX_LABELS, "alphabet")
    elif flags & _LABELS:
        labels = tuple(reader.text() for _ in range(within(reader.natural(), 1, MAX_LABELS, "alphabet")))
    else:
        resolution = read_resolution(reader)
        depth = within(reader.natural(), 0, MOST_DEPTH, "range of cells")
        flatness = read_flatness(reader)
    inputs = _inputs(reader, version) if flags & _INPUTS else None
    gaps = _read_by_row(reader) if version > 2 else ()
    if gaps:
        within(gaps[0][0], 1, n - 1, "first gap")
        within(gaps[-1][0], 1, n - 1, "last gap")
        within(n + sum(size for _, size in gaps), n, MAX_POSITIONS * bool(flags & _ORDERED), "span")
    codeword = reader.bit_string()
    within(len(codeword), 1, _LONGEST_CODEWORD, "program's length")
    program = codec.decode(codeword)
    has_context = bool(flags & (_ORDERED | _INPUTS)) or varies(program)
    return Header(
        n=within(n, 1, most_rows(has_context), "number of rows"),
        dropped=dropped,
        column=column,
        ordered=bool(flags & _ORDERED),
        labels=labels,
        resolution=resolution,
        depth=depth,
        has_negatives=bool(flags & _NEGATIVE) and labels is None,
        inputs=inputs,
        program=program,
        check=reader.take(CHECK_BYTES),
        flatness=flatness,
        offset_number=flags >> _OFFSET_SHIFT,
        gaps=gaps,
    )


def _inputs(reader: FieldReader, version: int) -> Inputs:
    counted_by = None
    if not (size := reader.natural()):
        counted_by, size = reader.text() or None, reader.natural()
    names = tuple(reader.text() for _ in range(within(size, 1, MAX_COLUMNS, "number of inputs")))
    check, repeats = reader.take(CHECK_BYTES), _read_by_row(reader)
    if version < 3:
        return Inputs(names, check, repeats, counted_by, version > 1)
    return Inputs(names, check, repeats, counted_by, bool(reader.natural()), True, reader.text() or None)
