"""The arguments and options that commands share."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import shortlaw

if TYPE_CHECKING:
    from shortlaw.data.observations import Observations
    from shortlaw.data.tables import Table

Source = Annotated[str, Argument(metavar="PROGRAM", help="Source text, or a .law file.")]
SourceOrRun = Annotated[str, Argument(metavar="PROGRAM|RUN.json", help="Source text, a .law file or a run.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Steps = Annotated[int | None, Option(metavar="N", min=1, help="The budget of the exact machine.")]
Out = Annotated[
    str | None,
    Option("-o", "--out", metavar="RUN.json", help="Save the run here, as it goes and at the end."),
]
Resume = Annotated[bool, Option("--resume", help="Continue the run in --out, up to the total effort given.")]
Force = Annotated[bool, Option("--force", help="Replace a file even if shortlaw did not write it.")]
_CSV = Option("-o", "--out", metavar="OUT.csv", help="The CSV file to write.")
CsvOut = Annotated[str, _CSV]
OptionalCsvOut = Annotated[str | None, _CSV]
Level = Annotated[float, Option(metavar="P", help="The probability of each interval.")]
Verbatim = Annotated[
    bool, Option("--verbatim", help="Write =1+1 as it is, though a spreadsheet would run it.")
]
Log = Annotated[str | None, Option(metavar="F", help="Add a log of the search to this file.")]


def step_budget(steps: int | None) -> int:
    """The default is looked up late, since --help should not load the machine."""
    from shortlaw.machine.exact.run import DEFAULT_STEPS

    return steps or DEFAULT_STEPS


def items(lists: list[str] | None) -> list[str]:
    """The items of an option that takes A,B and may be repeated."""
    return [item.strip() for text in lists or () for item in text.split(",") if item.strip()]


def _data(metavar: str | None, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="Data")


def _search(metavar: str | None, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="Search", show_default=False)


Columns = Annotated[list[str] | None, _data("A,B", "One joint law of these columns. Repeatable.")]
Count = Annotated[str | None, _data("C", "A column that says how often each row occurs.")]


@dataclass(kw_only=True)
class Reading:
    """What settles a file that can be read in two ways."""

    header: Annotated[
        bool | None, _data(None, "Whether the first row holds names, if in doubt.", "--header/--no-header")
    ] = None
    decimal: Annotated[str | None, _data("MARK", "The decimal mark, if in doubt: point or comma.")] = None
    encoding: Annotated[str | None, _data("E", "An old code page, such as cp1251.")] = None
    sheet: Annotated[str | None, _data("S", "The sheet of a workbook, if there is a choice.")] = None


@dataclass(kw_only=True)
class DatedReading(Reading):
    dates: Annotated[str | None, _data("ORDER", "How to read 01/02/03, if in doubt: dmy, mdy or ymd.")] = None


@dataclass
class Data(DatedReading):
    file: Annotated[str, Argument(metavar="FILE", help="A table or a list of numbers; - for standard input.")]
    column: Annotated[str | None, _data("C", "The column to explain, if there is a choice.")] = None
    count: Count = None
    censored: Annotated[
        str | None, _data("C", 'Where this column is 1 or true, the value means "this or more".')
    ] = None
    resolution: Annotated[str | None, _data("W", "The width of a cell. Default: the last digit.")] = None
    ordered: Annotated[bool, _data(None, "The order matters: laws may use t and past.", "--ordered")] = False
    time: Annotated[
        str | None,
        _data("C", "A column of dates, times or numbers. It sorts the rows; absent ones are gaps."),
    ] = None
    period: Annotated[
        int | None, _data("P", "The length of a season, in steps. Default: from the dates or the data.")
    ] = None
    given: Annotated[list[str] | None, _data("A,B", "Input columns, for regression. Repeatable.")] = None
    all_columns: Annotated[
        bool, _data(None, "With --column, every other column is an input. Alone, one law of all.", "--all")
    ] = False
    symbols: Annotated[bool, _data(None, "The file is one sequence, a symbol a character.", "--symbols")] = (
        False
    )
    alphabet: Annotated[
        str | None, _data("CHARACTERS", "The possible symbols, whether or not they occur.")
    ] = None

    def read(self) -> "Observations":
        options = asdict(self)
        return shortlaw.read(options.pop("file"), **options)


@dataclass
class DataOrTable(Data):
    columns: Columns = None

    def read_any(self) -> "Observations | Table":
        from shortlaw.api.joint.tables import observe_table, wants_table

        options = asdict(self)
        if wants_table(file := options.pop("file"), options):
            return observe_table(file, **options)
        del options["columns"]
        return shortlaw.read(file, **options)


@dataclass
class Work:
    effort: Annotated[
        float | None,
        _search("E", "A fixed amount of work; 1 takes about 10 s. By default, as much as pays."),
    ] = None
    seconds: Annotated[float | None, _search("S", "Search for this long instead.")] = None
    workers: Annotated[int | None, _search("N", "Worker processes. Default: one a core.")] = None
    cluster: Annotated[str | None, _search("ADDRESS", "Use the workers of this Dask scheduler instead.")] = (
        None
    )


@dataclass
class Search(Work):
    max_bits: Annotated[int | None, _search("L", "Only programs up to L bits.")] = None
    exhaustive: Annotated[
        bool, _search(None, "The dovetailer alone; with --max-bits, to the end.", "--exhaustive")
    ] = False
    penalty: Annotated[float, _search("C", "Weigh a program's bits by C. Default: 1.")] = 1.0
    families: Annotated[
        bool | None, _search(None, "Whether learned families compete. Default: over ordered symbols.")
    ] = None
    tries: Annotated[
        list[str] | None, _search("PROGRAM", "Your own candidate; ? is a hole to fit. Repeatable.", "--try")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """For `discover`."""
        return asdict(self) | {"tries": self.tries or ()}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take `Data` or `Search` as one parameter, whose fields typer sees one by one."""
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(own[name].annotation).parameters
        for name, p in own.items()
        if is_dataclass(p.annotation)
    }

    @wraps(command)
    def gathered(**values: Any) -> None:
        for name, fields in groups.items():
            values[name] = own[name].annotation(**{field: values.pop(field) for field in fields})
        command(**values)

    spread = [p for name in own for p in groups.get(name, {name: own[name]}).values()]
    gathered.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in spread])  # type: ignore[attr-defined]
    gathered.__annotations__ = {p.name: p.annotation for p in spread}
    return gathered
