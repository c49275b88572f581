"""The arguments and options that commands share."""

from typing import Annotated

from typer import Argument, Option

_DATA, _SEARCH = "Data", "Search"

File = Annotated[str, Argument(metavar="FILE", help="A CSV file or a list of numbers; - for standard input.")]
Source = Annotated[str, Argument(metavar="PROGRAM", help="Source text, or a .law file.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Steps = Annotated[int | None, Option(metavar="N", min=1, help="The budget of the exact machine.")]

Column = Annotated[
    str | None,
    Option(metavar="C", help="The column to explain, if there is a choice.", rich_help_panel=_DATA),
]
Count = Annotated[
    str | None,
    Option(metavar="C", help="A column that says how often each row occurs.", rich_help_panel=_DATA),
]
Censored = Annotated[
    str | None,
    Option(
        metavar="C",
        help='Where this column is 1 or true, the value means "this or more".',
        rich_help_panel=_DATA,
    ),
]
Resolution = Annotated[
    str | None,
    Option(metavar="W", help="The width of a cell. Default: the last digit.", rich_help_panel=_DATA),
]

Effort = Annotated[
    float | None,
    Option(metavar="E", help="A fixed amount of work. 1 takes about 10 s.", rich_help_panel=_SEARCH),
]
Seconds = Annotated[
    float | None, Option(metavar="S", help="Search for this long instead.", rich_help_panel=_SEARCH)
]
MaxBits = Annotated[
    int | None, Option(metavar="L", help="Only programs up to L bits.", rich_help_panel=_SEARCH)
]
Exhaustive = Annotated[
    bool,
    Option(
        "--exhaustive", help="The dovetailer alone; with --max-bits, to the end.", rich_help_panel=_SEARCH
    ),
]
Penalty = Annotated[float, Option(metavar="C", help="Weigh a program's bits by C.", rich_help_panel=_SEARCH)]
Try = Annotated[
    list[str] | None,
    Option(
        "--try",
        metavar="PROGRAM",
        help="Your own candidate; ? is a hole to fit. Repeatable.",
        rich_help_panel=_SEARCH,
    ),
]
Workers = Annotated[
    int | None, Option(metavar="N", help="Worker processes. Default: one a core.", rich_help_panel=_SEARCH)
]
Log = Annotated[str | None, Option(metavar="F", help="Add a log of the search to this file.")]
