"""Observations and a program to the bytes of an encoded file, and back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from shortlaw.coding.bits import CodeError
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input, Places, Rows
from shortlaw.data.timelines import Timeline
from shortlaw.errors import DataError, ProgramError, StoreError
from shortlaw.information.contexts import ranked
from shortlaw.language.needs import check_needs, varies
from shortlaw.language.terms import Term
from shortlaw.machine.exact.steps import Invalid
from shortlaw.machine.grouping import rows_of
from shortlaw.store.chances import NoMass, Tie, Unsettled
from shortlaw.store.fingerprints import BLOCK_ROWS, cells_digest, inputs_digest
from shortlaw.store.header import CHECK_BYTES, OFFSETS, Header, Inputs, damaged, most_rows, packed
from shortlaw.store.messages import OnRows, cells_of, message_of

_FEW_CHANCES = 30_000
"""Up to so many chances, flat ranges would save too little time to be worth a bit."""
_SPARE_BITS = 16
"""What flat ranges may cost, beyond the data bits."""


def check_encodable(data: Observations, program: Term | None = None) -> None:
    if data.censored:
        raise DataError('Censored data cannot be encoded: "this or more" is no single value.')
    if data.n > (most := most_rows(data.has_context or bool(program and varies(program)))):
        raise DataError(f"The data has {data.n:,} observations, and a file of its kind can hold {most:,}.")


def encoded(data: Observations, program: Term, data_bits: float, steps: int, on_rows: OnRows = None) -> bytes:
    return packed(*header_and_message(data, program, data_bits, steps, on_rows))


def header_and_message(
    data: Observations, program: Term, data_bits: float, steps: int, on_rows: OnRows
) -> tuple[Header, bytes]:
    """`data_bits` is the program's score. It only decides how much time flat ranges may save."""
    check_encodable(data, program)
    rows = rows_of(data)
    places = _repeated(rows.places, rows)
    inputs = [replace(one, places=_repeated(one.places, rows)) for one in rows.inputs]
    header = Header(
        n=data.n,
        dropped=data.dropped,
        column=data.column,
        ordered=data.ordered,
        labels=data.labels,
        resolution=data.resolution,
        depth=0 if data.labels else max(data.cells[-1], ~data.cells[0]).bit_length(),
        has_negatives=data.cells[0] < 0,
        inputs=_about_inputs(rows, inputs, data.timeline) if inputs else None,
        program=program,
        check=cells_digest(data.cells, places)[:CHECK_BYTES],
        gaps=_gaps(rows),
    )
    for flatness in _flatnesses(header, data.n if varies(program) else len(data.cells)):
        header, message = _written(
            replace(header, flatness=flatness), inputs, data.cells, places, steps, on_rows
        )
        if 8 * (len(message) - 1) <= data_bits + _SPARE_BITS:
            break
    return header, message


def _repeated(places: Places, rows: Rows) -> Places:
    return places if rows.repeats is None else np.repeat(places, rows.repeats)


def _gaps(rows: Rows) -> tuple[tuple[int, int], ...]:
    sizes = np.zeros(0, np.int64) if rows.times is None else np.diff(rows.times, prepend=-1) - 1
    return tuple((row, int(sizes[row])) for row in np.flatnonzero(sizes).tolist())


def _about_inputs(rows: Rows, inputs: Sequence[Input], timeline: Timeline | None) -> Inputs:
    repeats = np.ones(len(rows.places), np.int64) if rows.repeats is None or rows.counted_by else rows.repeats
    if rows.skipped is not None:
        repeats = np.insert(repeats, rows.skipped - np.arange(len(rows.skipped)), 0)
    unusual = tuple((row, int(repeats[row])) for row in np.flatnonzero(repeats != 1).tolist())
    return Inputs(
        tuple(column.name for column in inputs),
        inputs_digest(inputs)[:CHECK_BYTES],
        unusual,
        rows.counted_by,
        not rows.are_complete,
        any(column.is_time for column in inputs),
        timeline.name if timeline else None,
    )


def _flatnesses(header: Header, questions: int) -> list[int]:
    """Quickest first. A row loses about 2^-flatness bits either way, so n rows lose sqrt(n) times that."""
    if questions * header.depth <= _FEW_CHANCES:
        return [0]
    # From a loss of about 4 bits, each try is 8 times stricter, until it nears the rounding of a chance.
    first = max(round(math.log2(header.n) / 2) - 2, 3)
    return [*range(first, header.chance_bits - 8, 3), 0]


def _written(
    header: Header, inputs: Sequence[Input], cells: Sequence[int], places: Places, steps: int, on_rows: OnRows
) -> tuple[Header, bytes]:
    while True:
        try:
            return header, message_of(header, inputs, partial(_in_order, cells, places), steps, on_rows)
        except (Invalid, NoMass) as fault:
            raise ProgramError(f"The program cannot encode the data: {fault}.") from None
        except Unsettled as fault:
            if not isinstance(fault, Tie) or header.offset_number + 1 == OFFSETS:
                raise ProgramError(
                    f"The program's chances were not settled within {steps:,} steps. A larger --steps may "
                    "do; `decode` then needs it too."
                ) from None
            header = replace(header, offset_number=header.offset_number + 1)


def _in_order(cells: Sequence[int], places: Places) -> Iterator[int]:
    for start in range(0, len(places), BLOCK_ROWS):
        yield from map(cells.__getitem__, places[start : start + BLOCK_ROWS].tolist())


def decoded(
    header: Header, message: bytes, given: Sequence[Input], steps: int, on_rows: OnRows = None
) -> Observations:
    """`given` has all the rows of the inputs' file. Any counts come last."""
    inputs = _lined_up(given, header.inputs, header.n) if header.inputs else ()
    cells, places, counts = read_cells(header, inputs, message, steps, on_rows)
    if cells_digest(cells, places)[:CHECK_BYTES] != header.check:
        raise damaged("what it decodes to is not what was encoded")
    fields = header.resolution, header.labels, header.column, header.dropped
    rows = Rows(places, inputs=inputs, times=header.times)
    return Observations(cells, tuple(counts.tolist()), *fields, ordered=header.ordered, rows=rows)


def read_cells(
    header: Header, inputs: tuple[Input, ...], message: bytes, steps: int, on_rows: OnRows
) -> tuple[tuple[int, ...], Places, Places]:
    """The occupied cells, each row's place among them, and their counts."""
    blank = Observations((), (), ordered=header.ordered, rows=Rows(np.zeros(0, np.int64), inputs=inputs))
    try:
        check_needs(header.program, blank)
        column = cells_of(header, inputs, message, steps, on_rows)
    except ProgramError:
        raise damaged("its program reads what the data does not have") from None
    except (CodeError, Invalid, NoMass) as fault:
        raise damaged(str(fault)) from None
    except Unsettled:
        raise StoreError(
            f"The program in the encoded file was stopped at its budget of {steps:,} steps. The file is "
            "damaged, or was encoded with a larger --steps."
        ) from None
    low, high = header.cells
    column -= low
    distinct, places, counts = ranked(column, high - low)
    return tuple((distinct + low).tolist()), places, counts


def _lined_up(given: Sequence[Input], wanted: Inputs, n: int) -> tuple[Input, ...]:
    """With one row for each observation."""
    needed = given[len(wanted.names) :] if wanted.may_be_missing else given
    is_listed = np.all(
        [np.ones(len(given[0].places), bool), *(one.places < len(one.values) for one in needed)], axis=0
    )
    repeats = _repeats(replace(given[-1], places=given[-1].places[is_listed]), wanted, n)
    # Labels are numbered among the rows that hold an observation.
    inputs = [
        replace(column.in_rows(np.repeat(column.places[is_listed], repeats)), name=name)
        for column, name in zip(given, wanted.names, strict=False)
    ]
    if inputs_digest(inputs)[:CHECK_BYTES] != wanted.check:
        raise DataError(
            "These are not the inputs that the data was encoded beside: their values or their order differ."
        )
    return tuple(inputs)


def _repeats(last: Input, wanted: Inputs, n: int) -> Places:
    """How many observations each row of the inputs holds."""
    counts = [min(max(int(value), 0), n + 1) if wanted.counted_by else 1 for value in last.values]
    repeats = np.array([*counts, 1], np.int64)[last.places]
    for row, count in wanted.repeats:
        repeats[row : row + 1] = count
    if (total := int(repeats.sum())) != n or any(row >= len(repeats) for row, _ in wanted.repeats):
        raise DataError(f"The inputs' rows have changed: they stand for {total:,} observations of {n:,}.")
    return repeats
