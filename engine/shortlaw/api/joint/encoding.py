"""A whole table as a file, and back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shortlaw.api.joint.laws import column_values
from shortlaw.api.joint.programs import JointProgram
from shortlaw.api.joint.scoring import JointScore
from shortlaw.data.decimals import PLAIN
from shortlaw.data.messages import listed
from shortlaw.data.tables import Cells, LeftOut, Table, Texts, written
from shortlaw.errors import DataError, ProgramError
from shortlaw.store.encoded_tables import decoded_table, encoded_table
from shortlaw.store.messages import OnRows


@dataclass(frozen=True, repr=False)
class DecodedTable:
    """What the encoded file of a table holds."""

    program: JointProgram
    data: Table

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        """By column, each cell as it was typed."""
        return {one.name: list(one) for one in self.data.texts}

    @cached_property
    def values(self) -> dict[str, list[Any]]:
        """By column: labels, truth values, dates as text, and numbers; with None in the gaps."""
        columns = iter(self.data.columns)
        return {
            one.name: _left_out(one) if one.left_out else _explained(next(columns), one)
            for one in self.data.texts
        }

    def __repr__(self) -> str:
        return f"<DecodedTable of {self.data.n:,} rows and {len(self.data.texts):,} columns>"


def _left_out(texts: Texts) -> list[Any]:
    are_whole = all(
        not text or (text.isascii() and text.isdigit() and text == str(int(text[:4000])))
        for text in texts.items
    )
    return [
        None if not text or texts.left_out is LeftOut.EMPTY else int(text) if are_whole else text
        for text in texts
    ]


def _explained(column: Cells, texts: Texts) -> list[Any]:
    """A number that was typed with digits beyond its cell has them."""
    field, found = column.field, column_values(column)
    for row, (usual, text) in enumerate(zip(written(column), texts, strict=True)):
        if text == usual or found[row] is None or field.labels:
            continue
        if field.unit:
            found[row] = text
        elif PLAIN.fullmatch(text) and field.mark == "." and float(text) != float(found[row]):
            found[row] = float(text)
    return found


def check_encodable(table: Table) -> None:
    if names := table.left_out(LeftOut.TEXT):
        raise DataError(
            f"{listed(names)} hold{'s' * (len(names) == 1)} free text, which no law explains. "
            "Name the other columns in --columns, or remove it."
        )


def encode_table(found: JointScore, steps: int, on_rows: OnRows) -> bytes:
    if found.data_bits is None:
        raise ProgramError(
            f"The program cannot encode the data, since it scores {found.status}: {found.reason}."
        )
    return encoded_table(found.data, found.program.joint, found.line_bits, steps, on_rows)


def decode_table(content: bytes, steps: int, on_rows: OnRows) -> DecodedTable:
    joint, table = decoded_table(content, steps, on_rows)
    return DecodedTable(JointProgram(joint, JointProgram.naming_of(table)), table)
