"""Data as a file of the length that its description claims, and back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from shortlaw.api.checks import pop_keywords, whole_from
from shortlaw.api.joint.tables import observe_table, wants_table
from shortlaw.api.programs import Program, ProgramLike
from shortlaw.api.scores import Score
from shortlaw.api.scoring import score
from shortlaw.data.messages import listed
from shortlaw.data.new_rows import read_inputs
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input
from shortlaw.data.values import observe
from shortlaw.errors import DataError, InputError, ProgramError
from shortlaw.language.needs import varies
from shortlaw.language.primitives import SOME
from shortlaw.machine.exact.run import DEFAULT_STEPS
from shortlaw.machine.fast.compiler import runs_by_row
from shortlaw.machine.fast.jit import is_compiled
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.grouping import grouped, rows_of
from shortlaw.store.encoded import check_encodable, decoded, encoded
from shortlaw.store.header import TABLE_VERSION, Inputs, unpacked, version_of
from shortlaw.store.messages import OnRows

_CERTIFIED_CELLS = 50_000
"""With more distinct cells, certifying a score would take longer than encoding does."""
_CERTIFIED_ROWS, _CERTIFIED_ROWS_UNLESS_COMPILED = 2000, 9000
"""Likewise for the rows of a law that varies, if the fast machine is compiled already and if it is not."""


@dataclass(frozen=True, repr=False)
class Decoded:
    """What an encoded file holds."""

    program: Program
    data: Observations
    """Exact, with the rows in their order. `discover` and `score` take it as it is."""

    @cached_property
    def values(self) -> list[Any]:
        """In order: labels, or integers where the resolution is whole, or else the nearest floats."""
        data, kind = self.data, int if self.data.resolution.denominator == 1 else float
        assert data.rows is not None
        distinct = [data.labels[cell] if data.labels else kind(cell * data.resolution) for cell in data.cells]
        return list(map(distinct.__getitem__, data.rows.places.tolist()))

    def __repr__(self) -> str:
        return f"<Decoded {self.data.n:,} observations, by {self.program}>"


def encode(
    values: Any,
    program: ProgramLike | None = None,
    *,
    steps: int = DEFAULT_STEPS,
    may_round: bool = False,
    on_rows: OnRows = None,
    **options: Any,
) -> bytes:
    """The bytes of an encoded file. Without a program, it uses the one that `discover` finds.

    The options are those of `discover`. Values may be rounded only if `resolution` is given or, for
    `Observations` that were rounded already, if `may_round` is set. `on_rows(done, total)` is called as the
    rows are written.
    """
    if wants_table(values, options):
        return _encoded_table(values, program, whole_from(1, "steps", steps), on_rows, options)
    data_options = pop_keywords(options, observe)
    data, steps = observe(values, **data_options), whole_from(1, "steps", steps)
    check_encodable(data)
    if data.moved and not may_round and data_options.get("resolution") is None:
        raise DataError(
            f"{data.moved:,} values have digits beyond the resolution, {data.resolution_text}, and would "
            f"lose them. To round them, say --resolution {data.resolution_text}. A finer one keeps them."
        )
    if program is None:
        from shortlaw.api.discovery import discover

        result = discover(data, **options)
        return encoded(data, result.program.term, result.data_bits or 0.0, steps, on_rows)
    if options:
        raise InputError(f"With a program there is no search, so leave out {listed(sorted(options))}.")
    chosen = Program.over(program, data)
    return encoded(data, chosen.term, _data_bits(chosen, data, steps), steps, on_rows)


def _encoded_table(values: Any, program: Any, steps: int, on_rows: OnRows, options: dict[str, Any]) -> bytes:
    from shortlaw.api.discovery import discover
    from shortlaw.api.joint import encoding
    from shortlaw.api.joint.scoring import score_table

    searching = pop_keywords(options, discover)
    encoding.check_encodable(table := observe_table(values, **options))
    if program is None:
        return encoding.encode_table(discover(table, **searching), steps, on_rows)
    if searching:
        raise InputError(f"With a program there is no search, so leave out {listed(sorted(searching))}.")
    return encoding.encode_table(score_table(program, table, steps), steps, on_rows)


def _has_many_laws(program: Program, data: Observations) -> bool:
    if program.term.primitive in (SOME["normal"], SOME["exponential"]):
        return data.n > _CERTIFIED_ROWS_UNLESS_COMPILED
    if not (data.n > _CERTIFIED_ROWS and varies(program.term) and runs_by_row(program.term)):
        return False
    rows = rows_of(data)
    cases = len(grouped(program.term, rows, np.arange(len(rows.places)), by_outcome=True).members)
    return cases > _CERTIFIED_ROWS_UNLESS_COMPILED or (cases > _CERTIFIED_ROWS and is_compiled(log_masses))


def _data_bits(program: Program, data: Observations, steps: int) -> float:
    """Only their whole part matters, so floats serve where they settle that."""
    has_many_cells = len(data.cells) > _CERTIFIED_CELLS
    if has_many_cells or _has_many_laws(program, data):
        from shortlaw.search.problem import Problem

        problem = Problem(data)
        low, high, _ = problem.enclose(program.term)
        if (has_many_cells and problem.is_narrow(low, high)) or low // 1 == high // 1:
            return (low + high) / 2
    scored: Score = score(program, data, steps=steps)
    if scored.data_bits is None:
        raise ProgramError(
            f"The program cannot encode the data, since it scores {scored.status}: {scored.reason}."
        )
    return scored.data_bits


def decode(
    content: bytes,
    inputs: Any = None,
    *,
    steps: int = DEFAULT_STEPS,
    on_rows: OnRows = None,
    **file_options: Any,
) -> Any:
    """Undoes `encode`: a `Decoded`, or a `DecodedTable`. Raises StoreError if the bytes are damaged.

    Data that was encoded with `given` needs the same `inputs`: a frame, a dict, an array, or the path of a
    file, which `header`, `decimal`, `encoding` and `sheet` describe as for `read`. `on_rows(done, total)` is
    called as the rows are read, and first with 0.
    """
    if not isinstance(content, bytes | bytearray | memoryview):
        raise InputError("`decode` takes the bytes of an encoded file, as from Path(name).read_bytes().")
    if version_of(bytes(content[:8])) == TABLE_VERSION:
        from shortlaw.api.joint.encoding import decode_table

        return decode_table(bytes(content), whole_from(1, "steps", steps), on_rows)
    header, message = unpacked(bytes(content))
    names = header.inputs.names if header.inputs else ()
    counts = (header.inputs.counted_by,) if header.inputs and header.inputs.counted_by else ()
    given = _inputs(inputs, (*names, *counts), header.inputs, file_options) if header.inputs else ()
    data = decoded(header, message, given, whole_from(1, "steps", steps), on_rows)
    return Decoded(
        Program(header.program, names, header.labels, tuple(one.labels for one in data.inputs)), data
    )


def _inputs(
    source: Any, names: tuple[str, ...], about: Inputs, file_options: dict[str, Any]
) -> tuple[Input, ...]:
    if source is None:
        raise DataError(f"The data was encoded beside the columns {listed(names)}. Give them with --inputs.")
    return read_inputs(source, names, about.sorted_by, about.has_times, **file_options)
