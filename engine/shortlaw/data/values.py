"""Observations from Python values: sequences, arrays, series and frames."""

from collections.abc import Iterable, KeysView
from typing import Any

import numpy as np

from shortlaw.data.assembly import Options, assemble
from shortlaw.data.decimals import Resolution
from shortlaw.data.messages import quoted
from shortlaw.data.names import Chosen, Wanted, folded
from shortlaw.data.observations import Observations
from shortlaw.data.relabelling import with_alphabet
from shortlaw.data.sources.frames import Frame, is_frame, name_of, named_inputs
from shortlaw.data.symbols import check_no_options, observe_characters, observe_items
from shortlaw.errors import DataError


def observe(
    values: Any,
    *,
    counts: Iterable[Any] | None = None,
    resolution: Resolution | None = None,
    column: str | None = None,
    count: str | None = None,
    censored: Iterable[Any] | str | None = None,
    ordered: bool = False,
    time: Any = None,
    period: int | None = None,
    symbols: bool = False,
    alphabet: Iterable[Any] | None = None,
    given: Any = None,
    all_columns: bool = False,
    decimal: str | None = None,
    dates: str | None = None,
) -> Observations:
    """Observations from one column of values, each of which occurred once or as often as `counts` says.

    From a frame or a dict of columns, `column` and `count` choose the two by name. Where `censored`, a
    sequence or a column's name, is true or 1, the value means "this or more". `given` holds the inputs: names
    in that frame, or a frame, dict or array of their own. With `symbols` each item is a symbol, in order.
    With `all_columns` every other column of the frame is an input, but for those that only name the rows.
    `alphabet` holds the possible symbols or labels, whether or not they occur.
    `time` holds the rows' dates, times or numbers: a column's name, "index", or a sequence of its own.
    `period` is a season's length. `decimal`, "point" or "comma", settles strings such as "1,250", and
    `dates`, "dmy" or "mdy", those such as "01/02/2024".
    """
    options = Options.of(resolution, ordered, time, period)
    given = None if isinstance(given, str | list | tuple) and not given else given
    if isinstance(values, Observations):
        if (
            any(option is not None for option in (counts, column, count, censored, given, time, period))
            or all_columns
            or options.resolution not in (None, values.resolution)
            or ((ordered or symbols) and not values.ordered)
            or (symbols and values.labels is None)
        ):
            raise DataError(
                "These observations are already in cells. Apply the options to the original values."
            )
        return with_alphabet(values, alphabet)
    if symbols:
        check_no_options(
            counts=counts,
            count=count,
            censored=censored,
            resolution=resolution,
            given=given,
            time=time,
            period=period,
        )
        values = np.frombuffer(values, np.uint8) if isinstance(values, bytes) else values

    if counts is not None and count is not None:
        raise DataError("Give the frequencies as counts= or as count=, not both.")

    frame = Frame(values, decimal, dates)
    time_name = time if isinstance(time, str) else name_of(time)
    if isinstance(time, str) and folded(time) not in map(folded, frame.names):
        time = frame.index_called(time, otherwise=time)
    named = (option if isinstance(option, str) else None for option in (censored, time))
    wanted = Wanted.of(column, count, *named, given=_input_names(given), all_columns=all_columns)
    if is_frame(values):
        chosen = frame.choose(wanted)
        # `decode` cannot ask for a frame's column of counts as it does for a file's, so they go unnamed.
        counts = counts if chosen.counts is None else frame.items(chosen.counts)
        given = None if wanted.given or all_columns else given
    else:
        _check_no_names(wanted, isinstance(given, str))
        chosen = Chosen(frame.add(values, name_of(values)))
    if symbols:
        if isinstance(items := frame.items(chosen.values), str):
            return with_alphabet(observe_characters(items), alphabet)
        return with_alphabet(observe_items(frame.column(chosen.values)), alphabet)

    if given is not None:
        inputs = named_inputs(given, frame.names[chosen.values])
        chosen = chosen._replace(
            inputs=[frame.add(items, name, f"input {quoted(name)}") for name, items in inputs]
        )
    if counts is not None:
        chosen = chosen._replace(counts=frame.add(counts, None, "the counts"))
    if censored is not None and chosen.flags is None:
        chosen = chosen._replace(flags=frame.add(censored, None, "the flags"))
    if time is not None and chosen.time is None:
        chosen = chosen._replace(time=frame.add(time, time_name, "the times"))
    return with_alphabet(assemble(frame, chosen, options), alphabet)


def _check_no_names(wanted: Wanted, names_inputs: bool) -> None:
    if wanted.time is not None:
        raise DataError("time= names a column only in a frame. Otherwise give one time for each value.")
    if wanted.censored is not None:
        raise DataError("censored= names a column only in a frame. Otherwise give one flag for each value.")
    if names_inputs:
        raise DataError("given= names columns only in a frame. Otherwise give a dict or an array of inputs.")
    if wanted.column is not None or wanted.count is not None or wanted.all_columns:
        raise DataError("column=, count= and all_columns= need a frame. For a sequence, use counts=.")


def _input_names(given: Any) -> list[str]:
    """The names that `given` holds beside a frame. None, if it holds the inputs themselves."""
    if isinstance(given, str):
        return [given]
    is_list = isinstance(given, list | tuple | KeysView) or type(given).__name__.endswith("Index")
    return list(map(str, given)) if is_list and all(isinstance(key, str | int) for key in given) else []
