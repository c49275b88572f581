"""Observations from a file: a table, a bare list of numbers, or a sequence of symbols."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from shortlaw.data.assembly import Options, assemble
from shortlaw.data.decimals import Resolution
from shortlaw.data.names import Wanted
from shortlaw.data.observations import Observations
from shortlaw.data.relabelling import with_alphabet
from shortlaw.data.sources.files import check_no_sheet, decoded, open_file, read_bytes
from shortlaw.data.sources.text import doubts_on_code_page
from shortlaw.data.symbols import check_no_options, observe_characters


def read_observations(
    source: str | os.PathLike[str] | bytes,
    *,
    column: str | None = None,
    count: str | None = None,
    censored: str | None = None,
    resolution: Resolution | None = None,
    ordered: bool = False,
    time: str | None = None,
    period: int | None = None,
    symbols: bool = False,
    alphabet: Iterable[Any] | None = None,
    given: str | Sequence[str] | None = None,
    all_columns: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    dates: str | None = None,
) -> Observations:
    """Read one column of a file, or of standard input if `source` is "-".

    `count` names a column that says how often each row occurred. Where the column `censored` is true or 1,
    the value means "this or more". `given` names the input columns, in a list or with commas between them.
    With `all_columns` every other column is one, but for those that only name the rows.
    `time` names the column of dates, times or numbers that orders the rows; `period` is a season's length.
    With `symbols` the file is one ordered sequence, a symbol a character. `alphabet` holds the possible
    symbols or labels. The last five options settle a file that can be read in two ways; the message that
    refuses such a file names the one to use.
    """
    if symbols:
        given = given or ("all" if all_columns else None)
        check_no_options(
            column=column,
            count=count,
            censored=censored,
            resolution=resolution,
            given=given,
            time=time,
            period=period,
        )
        check_no_sheet(sheet)
        text, code_page = decoded(read_bytes(source), encoding)
        data = observe_characters(text)
        data = replace(data, assumed=doubts_on_code_page(code_page, data.labels or ()))
    else:
        options = Options.of(resolution, ordered, time, period)
        inputs = [given] if isinstance(given, str) else list(map(str, given or ()))
        wanted = Wanted.of(column, count, censored, time, given=inputs, all_columns=all_columns)
        table = open_file(
            source, wanted.names, header=header, decimal=decimal, encoding=encoding, sheet=sheet, dates=dates
        )
        data = assemble(table, table.choose(wanted), options)
    return with_alphabet(data, alphabet)
