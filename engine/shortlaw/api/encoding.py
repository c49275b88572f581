"""Data as a file of the length that its description claims, and back."""

import os
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

from shortlaw.api.checks import whole_from
from shortlaw.api.programs import Program, ProgramLike
from shortlaw.api.scoring import score
from shortlaw.data.messages import listed
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input
from shortlaw.data.values import observe, observe_inputs
from shortlaw.errors import DataError, InputError, ProgramError
from shortlaw.machine.exact.run import DEFAULT_STEPS
from shortlaw.store.encoded import check_encodable, decoded, encoded
from shortlaw.store.header import unpacked

_CERTIFIED_CELLS = 50_000
"""With more distinct cells, certifying a score would take longer than encoding does."""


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
    drop_incomplete: bool = False,
    **options: Any,
) -> bytes:
    """The bytes of an encoded file. Without a program, it uses the one that `discover` finds.

    The options are those of `discover`. Values may be rounded only if `resolution` is given or, for
    `Observations` that were rounded already, if `may_round` is set. A value whose row lacks an input is left
    out only with `drop_incomplete`.
    """
    data_names = options.keys() & signature(observe).parameters.keys()
    data_options = {name: options.pop(name) for name in data_names}
    data, steps = observe(values, **data_options), whole_from(1, "steps", steps)
    check_encodable(data)
    if data.moved and not may_round and data_options.get("resolution") is None:
        raise DataError(
            f"{data.moved:,} values have digits beyond the resolution, {data.resolution_text}, and would "
            f"lose them. To round them, say --resolution {data.resolution_text}. A finer one keeps them."
        )
    if data.rows and data.rows.without_inputs and not drop_incomplete:
        raise DataError(
            f"The values of rows that lack an input ({data.rows.without_inputs:,} in all) would be lost. "
            "Leave that input out of --given or, to leave out those rows, say --drop-incomplete."
        )
    if program is None:
        from shortlaw.api.discovery import discover

        result = discover(data, **options)
        return encoded(data, result.program.term, result.data_bits or 0.0, steps)
    if options:
        raise InputError(f"With a program there is no search, so leave out {listed(sorted(options))}.")
    chosen = Program.over(program, data)
    return encoded(data, chosen.term, _data_bits(chosen, data, steps), steps)


def _data_bits(program: Program, data: Observations, steps: int) -> float:
    if len(data.cells) > _CERTIFIED_CELLS:
        from shortlaw.search.problem import Problem

        problem = Problem(data)
        low, high, _ = problem.enclose(program.term)
        if problem.is_narrow(low, high):
            return (low + high) / 2
    scored = score(program, data, steps=steps)
    if scored.data_bits is None:
        raise ProgramError(
            f"The program cannot encode the data, since it scores {scored.status}: {scored.reason}."
        )
    return scored.data_bits


def decode(content: bytes, inputs: Any = None, *, steps: int = DEFAULT_STEPS, **file_options: Any) -> Decoded:
    """Undoes `encode`. Raises StoreError if the bytes are damaged.

    Data that was encoded with `given` needs the same `inputs`: a frame, a dict, an array, or the path of a
    file, which `header`, `decimal`, `encoding` and `sheet` describe as for `read`.
    """
    if not isinstance(content, bytes | bytearray | memoryview):
        raise InputError("`decode` takes the bytes of an encoded file, as from Path(name).read_bytes().")
    header, message = unpacked(bytes(content))
    names = header.inputs.names if header.inputs else ()
    counts = (header.inputs.counted_by,) if header.inputs and header.inputs.counted_by else ()
    given = _inputs(inputs, (*names, *counts), file_options) if names else ()
    data = decoded(header, message, given, whole_from(1, "steps", steps))
    return Decoded(
        Program(header.program, names, header.labels, tuple(one.labels for one in data.inputs)), data
    )


def _inputs(source: Any, names: tuple[str, ...], file_options: dict[str, Any]) -> tuple[Input, ...]:
    if source is None:
        raise DataError(f"The data was encoded beside the columns {listed(names)}. Give them with --inputs.")
    if isinstance(source, str | os.PathLike):
        from shortlaw.data.files import read_inputs

        return read_inputs(source, names, **file_options)
    return observe_inputs(source, names)
