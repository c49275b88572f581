"""New data, with its labels numbered as they were in the data that a program was found on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any
from unicodedata import normalize

import numpy as np

from shortlaw.data.limits import MAX_LABELS
from shortlaw.data.messages import listed, quoted
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input, Places
from shortlaw.errors import DataError

Labels = tuple[str, ...]


def relabelled(data: Observations, labels: Labels | None, of_inputs: Mapping[int, Labels]) -> Observations:
    """`of_inputs` holds the labels of some inputs, by their place."""
    rows = data.rows
    if rows and of_inputs:
        rows = replace(rows, inputs=relabelled_inputs(rows.inputs, of_inputs))
        data = replace(data, rows=rows)
    if labels is None or data.labels in (None, labels):
        return data
    numbers = _numbers([(data.labels or ())[cell] for cell in data.cells], labels, "The data")
    order = numbers.argsort()
    return replace(
        data,
        labels=labels,
        cells=tuple(numbers[order].tolist()),
        counts=tuple(data.counts[place] for place in order),
        rows=rows and replace(rows, places=order.argsort()[rows.places]),
    )


def with_alphabet(data: Observations, alphabet: Iterable[Any] | None) -> Observations:
    """With these labels, in this order, whether or not they occur. A string has one in each character."""
    if alphabet is None:
        return data
    labels = alphabet_labels(alphabet)
    if data.labels is None:
        raise DataError("An alphabet is for symbols or labels, and this column holds numbers. Say --symbols.")
    if strays := [data.labels[cell] for cell in data.cells if data.labels[cell] not in labels]:
        raise DataError(f"The data holds {quoted(strays[0])}, which is not in the alphabet {listed(labels)}.")
    return relabelled(data, labels, {})


def alphabet_labels(alphabet: Iterable[Any]) -> Labels:
    if not isinstance(alphabet, Iterable):
        raise DataError("The alphabet must be a string or a list of symbols.")
    labels = tuple(map(str, normalize("NFC", alphabet) if isinstance(alphabet, str) else alphabet))
    if not 0 < len(set(labels)) == len(labels) <= MAX_LABELS:
        raise DataError(f"The alphabet must hold 1 to {MAX_LABELS:,} symbols, and none twice.")
    if not all(label.strip() for label in labels):
        raise DataError("White space is no symbol, so the alphabet cannot hold any.")
    return labels


def relabelled_inputs(inputs: Sequence[Input], labels: Mapping[int, Labels]) -> tuple[Input, ...]:
    return tuple(_input(one, labels[place]) if place in labels else one for place, one in enumerate(inputs))


def _input(column: Input, labels: Labels) -> Input:
    if column.values and column.labels in (None, labels):
        return column
    numbers = _numbers(column.labels or (), labels, f"The input {quoted(column.name)}")
    places = np.append(numbers, len(labels))[column.places]
    return Input(column.name, tuple(map(Fraction, range(len(labels)))), places, labels)


def _numbers(seen: Sequence[str], known: Labels, holder: str) -> Places:
    numbers = {label: number for number, label in enumerate(known)}
    for label in seen:
        if label not in numbers:
            raise DataError(
                f"{holder} holds {quoted(label)}, but the program knows only {listed(known)}. "
                "Leave those rows out; or, to number the labels afresh, give str(program)."
            )
    return np.array([numbers[label] for label in seen], np.int64)
