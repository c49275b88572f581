"""Draws from a program, as the text that the readers take back."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

from shortlaw.api.checks import exact_number, whole_from
from shortlaw.api.joint.tables import check_not_given
from shortlaw.api.programs import Program, source_text
from shortlaw.data.decimals import Resolution, parse_resolution
from shortlaw.data.messages import quoted
from shortlaw.data.new_rows import read_inputs
from shortlaw.data.relabelling import relabelled_inputs
from shortlaw.data.rows import Input
from shortlaw.errors import InputError
from shortlaw.language.needs import unguarded_inputs
from shortlaw.language.syntax import is_joint_text
from shortlaw.machine.sampling import lines


def sample(program: Any, size: int | None = None, **options: Any) -> list[str]:
    """Each draw as its exact text. The options are those of `draws`."""
    return list(draws(program, size, **options))


def draws(
    program: Any,
    size: int | None = None,
    *,
    seed: int | None = None,
    resolution: Resolution | None = None,
    alphabet: Iterable[str] | None = None,
    given: Any = None,
    start: Iterable[Any] = (),
) -> Iterator[str]:
    """Independent draws, or one sequence if the program reads `t` or its past.

    `alphabet` holds the labels of the symbols 0, 1, ... The program of a result brings its own, and draws
    only those. `given` is a frame, a dict or the path of a file with a row of inputs for each draw. `start`
    holds values that take the place of the first draws.

    A result or a run stands for its winner, at the resolution of its data. A joint law gives the lines of
    a CSV file.
    """
    if not isinstance(program, Program | str | PathLike):
        program, resolution = _winner(program, resolution)
    if _is_joint(program):
        from shortlaw.api.joint.sampling import drawn_lines

        check_not_given(alphabet=alphabet, inputs=given, start=list(start))
        return drawn_lines(program, size, seed, resolution)
    own = program.labels if isinstance(program, Program) else None
    labels = own if alphabet is None else tuple(alphabet)
    if labels is not None and not 0 < len(labels) == len(set(labels)):
        raise InputError("The alphabet must hold at least one symbol, and none twice.")
    inputs: tuple[Input, ...] = ()
    if given is None:
        parsed = Program.of(program)
    else:
        parsed = program if isinstance(program, Program) else Program.with_any_inputs(program)
        inputs = _inputs(given, parsed)
        inputs = relabelled_inputs(inputs, parsed.labels_read(inputs))
    if parsed.unnumbered or (parsed.labels and not own):
        labels = labels or parsed.labels
        parsed = parsed.numbered(labels, inputs)
    size = _checked_size(size, parsed, inputs)
    first = [exact_number(value, labels, "`start`") for value in start]
    width = None if resolution is None else parse_resolution(resolution)
    symbols = len(labels) if labels else None
    texts = lines(parsed.term, size, seed, width, symbols, inputs, first, only_symbols=own is not None)
    return texts if labels is None else _labelled(texts, labels)


def _winner(found: Any, resolution: Resolution | None) -> tuple[Any, Resolution | None]:
    """The program and the resolution of a result or a run for one column. Anything else stays as it is."""
    from shortlaw.api.findings import Findings
    from shortlaw.api.runs import Run

    if isinstance(found, Findings):
        return found.program, resolution or found.resolution
    if isinstance(found, Run):
        return found.program, resolution or found.data["resolution"]
    return found, resolution


def _is_joint(program: Any) -> bool:
    if isinstance(program, str | PathLike):
        return is_joint_text(source_text(program))
    return not isinstance(program, Program)


def _inputs(given: Any, program: Program) -> tuple[Input, ...]:
    if not program.inputs:
        raise InputError("The program reads no input, so it needs none.")
    return read_inputs(given, program.inputs)


def _checked_size(size: int | None, program: Program, inputs: tuple[Input, ...]) -> int:
    """By default there is a draw for each row of inputs."""
    if not inputs:
        if size is None:
            raise InputError("Say how many values to draw, as in -n 100.")
        return whole_from(0, "size", size)
    rows = len(inputs[0].places)
    size = whole_from(0, "size", rows if size is None else size)
    if size > rows:
        raise InputError(f"There are only {rows:,} rows of inputs, and each draw needs one.")
    for column in (inputs[place] for place in sorted(unguarded_inputs(program.term))):
        if (lacks := column.places[:size] == len(column.values)).any():
            raise InputError(
                f"Row {lacks.argmax() + 1:,} lacks the input {quoted(column.name)}, which the program needs."
            )
    return size


def _labelled(texts: Iterator[str], labels: tuple[str, ...]) -> Iterator[str]:
    names = {str(symbol): label for symbol, label in enumerate(labels)}
    for text in texts:
        if text not in names:
            raise InputError(f"The program drew {text}, which is none of the symbols 0 to {len(labels) - 1}.")
        yield names[text]
