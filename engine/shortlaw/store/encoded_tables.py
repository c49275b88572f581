"""A table and its joint law to the bytes of an encoded file, and back. docs/encoding.md describes them.

Each line of the law writes its column as a file of one column would, with its parents as the inputs.
"""

import hashlib
from collections.abc import Mapping
from fractions import Fraction
from functools import partial

import numpy as np
from flint import arb, fmpq, fmpz

from shortlaw.coding import fields
from shortlaw.coding.bits import CodeError
from shortlaw.coding.fields import FieldReader
from shortlaw.data.fields import Field
from shortlaw.data.limits import MAX_TABLE_CELLS, MAX_TABLE_ROWS
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input, Places, Rows
from shortlaw.data.tables import Cells, Table
from shortlaw.errors import ProgramError, StoreError
from shortlaw.language import joint as joints
from shortlaw.language.joint import Joint, Line
from shortlaw.language.primitives import MIX, input_at
from shortlaw.language.terms import Term
from shortlaw.machine.exact.steps import Invalid, OutOfSteps, Undecided
from shortlaw.machine.joint.scoring import cell_masses, in_class, with_enough_digits
from shortlaw.machine.joint.variables import Variables
from shortlaw.store.encoded import header_and_message, read_cells
from shortlaw.store.fingerprints import cells_digest
from shortlaw.store.header import (
    CHECK_BYTES,
    MOST_DEPTH,
    OFFSETS,
    TABLE_VERSION,
    Header,
    body,
    damaged,
    framed,
    later_program,
    read_flatness,
    within,
)
from shortlaw.store.messages import OnRows
from shortlaw.store.spelled_cells import Spelled, read_spellings, spellings_bytes

_STEPS_A_BIT = 64
"""The log of a mass is rounded to so many steps a bit. This and the next two are part of the format."""
_LEAST_BITS = -4096
"""A lower log of a mass counts as this one."""
_WEIGHT_BITS = 32
"""A class's likelihood is a whole number, from 1 up to about 2 to this power for the likeliest."""
_POWERS = [
    int((fmpz(2) ** (_WEIGHT_BITS * _STEPS_A_BIT + k)).root(_STEPS_A_BIT)) for k in range(_STEPS_A_BIT)
]


class _Classes:
    """The class is not stored. A line that reads it mixes its laws, as the row's earlier cells weigh them.

    The weights come from whole numbers that the exact machine certifies, so every decoder gets the same.
    """

    def __init__(self, joint: Joint, variables: Variables, steps: int) -> None:
        self._joint, self._variables, self._steps = joint, variables, steps
        self._logs = np.zeros((variables.n, joint.class_count), np.int64)
        self._unseen: list[Line] = []

    def law(self, line: Line, rows: Places) -> tuple[Term, tuple[Input, ...]]:
        """With its inputs. It is asked for each line in turn, once the earlier ones' columns are known."""
        if not self._joint.reads_class(line):
            return line.law, self._variables.inputs(line.parents, rows)
        for earlier in self._unseen:
            data = self._variables.observations(earlier.variable, earlier.parents[:-1], merges=False)
            for number in range(self._joint.class_count):
                logs = with_enough_digits(partial(self._rounded_logs, in_class(earlier, number), data))
                self._logs[self._variables.known(earlier.variable), number] += logs
        self._unseen, count = [line], self._joint.class_count
        law = in_class(line, count - 1)
        for number in reversed(range(count - 1)):
            law = MIX(input_at(len(line.parents) - 1 + number), in_class(line, number), law)
        return law, self._variables.inputs(line.parents[:-1], rows) + self._shares(rows)

    def _rounded_logs(self, law: Term, data: Observations) -> Places:
        def rounded(mass: arb) -> int:
            if mass < arb(2) ** _LEAST_BITS:
                return _LEAST_BITS * _STEPS_A_BIT
            # The third keeps masses such as 1/2 away from the steps of the floor.
            steps = _STEPS_A_BIT * mass.log() / arb(2).log() + fmpq(1, 3)
            if (whole := steps.floor().unique_fmpz()) is None:
                raise Undecided
            return int(whole)

        masses, places = cell_masses(law, data, self._steps)
        return np.array(list(map(rounded, masses)), np.int64)[places]

    def _shares(self, rows: Places) -> tuple[Input, ...]:
        """For each class but the last, its chance among itself and the later ones."""
        assert self._joint.classes is not None
        logs = self._logs[rows] - self._logs[rows].max(axis=1, keepdims=True)
        logs = logs.clip(-2 * _WEIGHT_BITS * _STEPS_A_BIT)
        distinct, places = np.unique(logs, axis=0, return_inverse=True)
        priors, shares = [weight.value for weight in self._joint.classes.args], []
        for own in distinct.tolist():
            weights = [
                p * (1 + (_POWERS[log % _STEPS_A_BIT] >> -(log // _STEPS_A_BIT)))
                for p, log in zip(priors, own, strict=True)
            ]
            shares.append([weight / sum(weights[k:]) for k, weight in enumerate(weights[:-1])])
        found = []
        for column in zip(*shares, strict=True):
            ranks = {share: rank for rank, share in enumerate(sorted(set(column)))}
            found.append(
                Input("", tuple(ranks), np.array([ranks[share] for share in column])[places.ravel()])
            )
        return tuple(found)


def _check(columns: tuple[Cells, ...]) -> bytes:
    digests = (cells_digest(one.cells + one.cells[:1], one.places) + one.known.tobytes() for one in columns)
    return hashlib.sha256(b"".join(digests)).digest()[:CHECK_BYTES]


def _progress(on_rows: OnRows, place: int, count: int, n: int) -> OnRows:
    """The lines together count as one pass over the rows."""
    return on_rows and (lambda done, total: on_rows((place * n + done * n // total) // count, n))


def encoded_table(
    table: Table, joint: Joint, bits: Mapping[int, Fraction], steps: int, on_rows: OnRows = None
) -> bytes:
    """`bits` are those of each variable."""
    variables = Variables(table)
    classes = _Classes(joint, variables, steps)
    parts = [fields.natural(table.n), spellings_bytes(table), fields.bit_string(joint.codeword)]
    for place, line in enumerate(joint.chain):
        data = variables.observations(line.variable, (), merges=False)
        law, inputs = classes.law(line, np.flatnonzero(variables.known(line.variable)))
        assert data.rows is not None
        data = Observations(
            data.cells, data.counts, data.resolution, data.labels, rows=Rows(data.rows.places, inputs=inputs)
        )
        header, message = header_and_message(
            data, law, float(bits[line.variable]), steps, _progress(on_rows, place, len(joint.chain), table.n)
        )
        if not data.labels:
            parts += map(fields.natural, (2 * header.depth + header.has_negatives, header.flatness))
        parts += [fields.natural(OFFSETS * len(message) + header.offset_number), message]
    return framed(TABLE_VERSION, b"".join([*parts, _check(table.columns)]))


def front(reader: FieldReader) -> tuple[int, list[Spelled], Joint]:
    """All that comes before the messages."""
    n = within(reader.natural(), 1, MAX_TABLE_ROWS, "number of rows")
    return n, read_spellings(reader, n), joints.decode(reader.bit_string())


def decoded_table(content: bytes, steps: int, on_rows: OnRows = None) -> tuple[Joint, Table]:
    reader = body(content)
    try:
        n, spelled, joint = front(reader)
        within(n * len(spelled), 1, MAX_TABLE_CELLS, "number of cells")
        explained = [one.field for one in spelled if one.field]
        within(len(explained), joint.layout.width, joint.layout.width, "number of columns")
        columns = _read_columns(reader, joint, explained, n, steps, on_rows)
        if reader.rest() != _check(columns):
            raise CodeError("what it decodes to is not what was encoded")
    except ProgramError as error:
        raise later_program(error) from None
    except (CodeError, Invalid) as error:
        raise damaged(str(error)) from None
    except OutOfSteps:
        raise StoreError(
            f"The program in the encoded file was stopped at its budget of {steps:,} steps."
        ) from None
    own = iter(columns)
    return joint, Table(columns, tuple(one.texts(next(own) if one.field else None, n) for one in spelled))


def _read_columns(
    reader: FieldReader, joint: Joint, explained: list[Field], n: int, steps: int, on_rows: OnRows
) -> tuple[Cells, ...]:
    layout = joint.layout
    variables = Variables(Table(tuple(Cells(field, (), np.zeros(n, np.int64)) for field in explained)))
    classes = _Classes(joint, variables, steps)
    for place, line in enumerate(joint.chain):
        field = explained[line.variable] if line.variable < layout.width else Field("")
        rows = np.arange(n)
        for gap in map(variables.__getitem__, layout.before(line.variable)):
            rows = np.flatnonzero(np.array(gap.cells)[gap.places] == 0)
        depth, has_negatives, flatness = 0, 0, 0
        if not field.labels:
            packed = within(reader.natural(), 0, 2 * MOST_DEPTH + 1, "range of cells")
            depth, has_negatives = divmod(packed, 2)
            flatness = read_flatness(reader)
        size, offset_number = divmod(reader.natural(), OFFSETS)
        law, inputs = classes.law(line, rows)
        header = Header(
            n=within(len(rows), 1, n, "number of values"),
            dropped=0,
            column=None,
            ordered=False,
            labels=field.labels,
            resolution=field.resolution,
            depth=depth,
            has_negatives=bool(has_negatives),
            inputs=None,
            program=law,
            check=b"",
            flatness=flatness,
            offset_number=offset_number,
        )
        cells, own, _ = read_cells(
            header, inputs, reader.take(size), steps, _progress(on_rows, place, len(joint.chain), n)
        )
        places = np.full(n, len(cells))
        places[rows] = own
        variables.put(line.variable, Cells(field, cells, places))
    return tuple(variables[column] for column in range(layout.width))
