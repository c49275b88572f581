"""The law that a program gives to an observation that has not been seen."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.api.checks import exact_number
from shortlaw.api.programs import Law, Program
from shortlaw.data.messages import listed, quoted
from shortlaw.data.observations import Observations
from shortlaw.errors import InputError
from shortlaw.indexes import check_indexes
from shortlaw.language.names import nearly
from shortlaw.language.primitives import INPUT
from shortlaw.machine.exact.context import numbered
from shortlaw.machine.exact.freezing import Freezer, context_after
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.sampling.sequences import sequence


def predict(program: Program, data: Observations, inputs: Any, after: Iterable[Any]) -> Law | list[Law]:
    freezer, laws = _freezer(program, data, after), []
    columns, is_single = _input_columns(program, data, inputs)
    for row in range(max(map(len, columns.values()), default=1)):
        values = {place: rational(column[row % len(column)]) for place, column in columns.items()}
        freezer.context.read_input = lambda _, place, values=values: values[place]  # type: ignore[misc]
        laws.append(Law(Program(freezer.law()), data.labels))
    return laws[0] if is_single else laws


def simulate(program: Program, data: Observations, size: int, seed: Any) -> Any:
    if data.inputs:
        raise InputError("Data with inputs has no next row of its own. Use predict(inputs).rvs().")
    context, rng = _freezer(program, data, ()).context, np.random.default_rng(seed)
    texts = sequence(program.term, context, size, rng, data.resolution, only_symbols=True)
    if data.labels is None:
        return np.array(list(texts), float)
    return [data.labels[int(text)] for text in texts]


def _freezer(program: Program, data: Observations, after: Iterable[Any]) -> Freezer:
    term = numbered(program.term)
    freezer = Freezer(term, context_after(term, data))
    for value in after:
        if data.inputs or not data.ordered:
            raise InputError("`after` needs ordered data without inputs.")
        freezer.law()
        freezer.context.observe(rational(exact_number(value, data.labels, "`after`")), freezer.reached)
    return freezer


def _input_columns(
    program: Program, data: Observations, inputs: Any
) -> tuple[dict[int, list[Fraction]], bool]:
    """By place, the values of the inputs; and whether they make one row, and not a list of rows."""
    names = [column.name for column in data.inputs]
    if not names and inputs is not None:
        raise InputError("This data has no inputs. For the law of the next observation, give none.")
    if inputs is None:
        named = {}
    elif isinstance(inputs, Mapping) or hasattr(type(inputs), "columns") or _is_record(inputs, names):
        keys = list(map(str, given := list(inputs.keys() if hasattr(inputs, "keys") else inputs.columns)))
        found = ((keys.index(name) if name in keys else nearly(name, keys)) for name in names)
        named = {place: inputs[given[key]] for place, key in enumerate(found) if key is not None}
    else:
        array = _as_array(inputs)
        array = array[..., None] if len(names) == 1 and array.ndim < 2 else array
        if array.ndim not in (1, 2) or array.shape[-1] != len(names):
            raise InputError(f"Give a value for each input, by name or in the order {listed(names)}.")
        named = dict(enumerate(array.T))
    check_indexes({f"input {quoted(names[place])}": items for place, items in named.items()})
    for node in program.term.walk():
        if node.primitive is INPUT and node.value not in named:
            raise InputError(f"The law depends on the input {quoted(names[node.value])}. Give its value.")
    columns = {
        place: [
            exact_number(item, data.inputs[place].labels, quoted(names[place]))
            for item in _as_array(items).ravel()
        ]
        for place, items in named.items()
    }
    if len({len(column) for column in columns.values()} - {1}) > 1 or not all(columns.values()):
        raise InputError("The inputs must all have the same number of values, and at least one.")
    return columns, all(np.ndim(items) == 0 for items in named.values())


def _is_record(inputs: Any, names: list[str]) -> bool:
    """A row of a frame, as opposed to a column."""
    return hasattr(inputs, "keys") and any(key in names for key in inputs.keys())  # noqa: SIM118


def _as_array(values: Any) -> NDArray[Any]:
    """A float32 keeps its own short digits only in its own type, and a list its large integers as objects."""
    return np.asarray(values, None if hasattr(values, "dtype") else object)
