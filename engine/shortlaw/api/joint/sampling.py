"""A synthetic table, as the lines of a CSV file."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from shortlaw.api.checks import whole_from
from shortlaw.api.joint.laws import Predictor
from shortlaw.api.joint.programs import JointProgram
from shortlaw.data.columns import distinct
from shortlaw.data.decimals import Resolution, parse_resolution
from shortlaw.data.rows import Input
from shortlaw.data.tables import Texts, written
from shortlaw.data.writing import columns_lines
from shortlaw.errors import InputError, ProgramError
from shortlaw.language.joint import Line
from shortlaw.machine.sampling import lines


def drawn_lines(law: Any, size: int | None, seed: Any, resolution: Resolution | None) -> Iterator[str]:
    """From a result or a run; or from a program, with no data behind it."""
    if size is None:
        raise InputError("Say how many rows to draw, as in -n 100.")
    if isinstance(law, Predictor):
        if resolution is not None:
            raise InputError(
                "The rows of a run have the resolutions of its table, so leave out --resolution."
            )
        columns = list(map(written, law.sampled(size, seed)))
    else:
        width = None if resolution is None else parse_resolution(resolution)
        columns = _drawn_columns(JointProgram.of(law), whole_from(0, "size", size), seed, width)
    return columns_lines(columns, verbatim=False, terminal=False)


def _drawn_columns(program: JointProgram, size: int, seed: Any, resolution: Fraction | None) -> list[Texts]:
    """Down the chain, by the sampler of one column."""
    joint, (names, labels), rng = program.joint, program.naming, np.random.default_rng(seed)
    layout, drawn = joint.layout, dict[int, list[str]]()
    class_line = [Line(layout.hidden, (), joint.classes)] if joint.classes else []
    for variable, parents, law in (*class_line, *joint.chain):
        gaps = [drawn[gap] for gap in layout.before(variable)]
        if gaps and not set(gaps[0]) <= {"0", "1"}:
            raise ProgramError(f"The line for the gaps of {names[variable]!r} must draw 0 or 1.")
        rows = [row for row in range(size) if not gaps or gaps[0][row] == "0"]
        inputs = [_input([drawn[parent][row] for row in rows]) for parent in parents]
        own = labels[variable] if variable < layout.width else None
        width = resolution if variable < layout.width and not own else None
        draws = lines(law, len(rows), rng, width, len(own) if own else None, inputs, only_symbols=True)
        found = dict(zip(rows, draws, strict=True))
        drawn[variable] = [found.get(row, "") for row in range(size)]
    columns = (distinct(drawn[column]) for column in range(layout.width))
    return [
        Texts(name, [own[int(text)] if own and text else text for text in items], codes)
        for name, own, (items, codes) in zip(names, labels, columns, strict=True)
    ]


def _input(texts: list[str]) -> Input:
    items, codes = distinct(texts)
    values = sorted({Fraction(text) for text in items if text})
    places = {value: place for place, value in enumerate(values)}
    item_places = np.array([places[Fraction(text)] if text else len(values) for text in items], np.int64)
    return Input("", tuple(values), item_places[codes])
