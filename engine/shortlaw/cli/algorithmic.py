"""The command `complexity`."""

from typing import Annotated

from typer import Argument, Option

import shortlaw
from shortlaw.cli import options
from shortlaw.cli.outputs import print_json, show
from shortlaw.errors import InputError


def complexity(
    text: Annotated[str | None, Argument(metavar="TEXT", help="Each character is a symbol.")] = None,
    file: Annotated[str | None, Option(metavar="F", help="One text a line; - for standard input.")] = None,
    alphabet: Annotated[
        str | None, Option(metavar="CHARACTERS", help="The possible symbols. Default: those that occur.")
    ] = None,
    max_bits: Annotated[int | None, Option(metavar="L", help="Just the programs up to L bits.")] = None,
    effort: Annotated[
        float | None,
        Option(metavar="E", help="The search's work for each text. Each doubling adds a bit to L."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Give a text's shortest description, its probability over all programs, and its next symbol."""
    from shortlaw.api.wording import table
    from shortlaw.data.messages import cut, printable
    from shortlaw.data.sources.files import decoded, read_bytes
    from shortlaw.report.progress import row_progress

    if (text is None) == (file is None):
        raise InputError("Give one text, or --file with a text on each line.")
    if text is not None:
        show(shortlaw.complexity(text, alphabet=alphabet, max_bits=max_bits, effort=effort), as_json)
        return
    lines = [line for line in decoded(read_bytes(file or ""), None)[0].splitlines() if line.strip()]
    with row_progress("Summing", noun="texts") as progress:
        found = shortlaw.complexity(
            lines, alphabet=alphabet, max_bits=max_bits, effort=effort, progress=progress
        )
    if as_json:
        print_json({"texts": [one.to_json() for one in found]})
        return
    rows = (
        [
            printable(cut(one.text, 40)),
            f"{one.probability_bits:,.2f}",
            f"{one.total_bits:,}",
            cut(str(one.program), 60),
        ]
        for one in found
    )
    print(table(["text", "sum", "shortest", "program"], rows))
