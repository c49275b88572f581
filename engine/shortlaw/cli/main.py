"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Iterable
from typing import Annotated

import typer

import shortlaw
from shortlaw.cli import algorithmic, analyses, encoding, forecasts, options, prediction, tables
from shortlaw.cli.logs import check_log, logging_to
from shortlaw.cli.outputs import Pictures, print_json, show
from shortlaw.cli.repeats import Command
from shortlaw.errors import InputError
from shortlaw.store.files import check_output, read_bytes

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(
    help="Give it data; it returns the shortest program that explains the data.",
    epilog="Start with: shortlaw discover FILE --column C",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(line + "\n" for line in lines)


def _names_a_run(argument: str) -> bool:
    """No source text ends in .json, and a file that only happens to be called `anything` is no JSON."""
    is_json_file = os.path.isfile(argument) and read_bytes(argument, 80).lstrip().startswith(b"{")
    return is_json_file or (argument.lower().endswith(".json") and "#" not in argument)


@options.with_groups
def discover(
    data: options.DataOrTable,
    search: options.Search,
    pictures: Pictures,
    as_json: options.Json = False,
    out: options.Out = None,
    resume: options.Resume = False,
    log: options.Log = None,
) -> None:
    """Search for the shortest program that explains a column, or a whole table."""
    from shortlaw.api.conduct import Fault, Interrupted
    from shortlaw.report.progress import live_progress

    inputs, force = [data.file, *(search.tries or ())], pictures.force
    if log is not None:
        check_log(log, inputs, force)
    if out is not None:
        check_output(out, [*inputs, log])
    pictures.check([*inputs, out, log])
    observations, ending = data.read_any(), None
    try:
        with logging_to(log), live_progress(observations) as progress:
            result = shortlaw.discover(
                observations, progress=progress, out=out, resume=resume, force=force, **search.keywords()
            )
    except (Interrupted, Fault) as error:
        result, ending = error.result, error
    show(result, as_json)
    if ending:
        raise ending if isinstance(ending, Fault) else typer.Exit(INTERRUPTED)
    pictures.write(result)


@options.with_groups
def score(
    program: options.Source,
    data: options.DataOrTable,
    pictures: Pictures,
    steps: options.Steps = None,
    as_json: options.Json = False,
) -> None:
    """Count the bits that one program needs for the data."""
    from shortlaw.report.terminal import score_text

    pictures.check([program, data.file])
    scored = shortlaw.score(program, data.read_any(), steps=options.step_budget(steps))
    show(scored, as_json, score_text if isinstance(scored, shortlaw.Score) else str)
    pictures.write(scored)


@options.with_groups
def inspect(
    program: options.SourceOrRun,
    pictures: Pictures,
    given: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The inputs. Default: in order of first use.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show a program in words, bit by bit, and as a formula; or a saved run."""
    from shortlaw.api.programs import source_text
    from shortlaw.language.syntax import is_joint_text
    from shortlaw.report.terminal import inspection_text

    pictures.check([program])
    if _names_a_run(program):
        from shortlaw.report.runs import run_text

        run = shortlaw.Run.read(program)
        show(run, as_json, run_text if isinstance(run, shortlaw.Run) else str)
        pictures.write(run)
        return
    if is_joint_text(source_text(program)):
        from shortlaw.api.joint import wording

        show(joint := shortlaw.JointProgram.of(program), as_json, wording.inspection_text)
        pictures.write(joint)
        return
    names = options.items(given)
    parsed = shortlaw.Program.of(program, names) if names else shortlaw.Program.with_any_inputs(program)
    show(parsed, as_json, inspection_text)
    pictures.write(parsed)


@options.with_groups
def trace(
    program: options.Source, data: options.Data, steps: options.Steps = None, as_json: options.Json = False
) -> None:
    """Watch the bounds on a score narrow as the budget of steps doubles."""
    from shortlaw.report.terminal import trace_text

    observations = data.read()
    parsed = shortlaw.Program.over(program, observations)
    rows = list(shortlaw.trace(parsed, observations, steps=options.step_budget(steps)))
    fields = {"program": str(parsed), "status": rows[-1].status, "rows": [row._asdict() for row in rows]}
    if as_json:
        print_json(fields)
    else:
        print(trace_text(rows))


def enumerate_programs(
    max_bits: Annotated[int, typer.Option(metavar="L", min=0, help="The longest codeword.")],
) -> None:
    """List every program up to a length: its codeword, a tab, its source."""
    _print_lines(f"{program.codeword}\t{program}" for program in shortlaw.programs(max_bits))


def sample(
    program: options.SourceOrRun,
    size: Annotated[int | None, typer.Option("-n", metavar="N", min=0, help="How many values.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", min=0, help="Makes the draws repeatable.")] = None,
    resolution: Annotated[str | None, typer.Option(metavar="W", help="Round to multiples of W.")] = None,
    alphabet: Annotated[
        str | None, typer.Option(metavar="CHARACTERS", help="The symbols, such as ACGT. Default: 01.")
    ] = None,
    inputs: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table with a row of inputs for each draw.")
    ] = None,
    start: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The first values, in place of draws.")
    ] = None,
) -> None:
    """Draw values from a program or a run, one a line; or a whole table from a joint law, as CSV."""
    from shortlaw.api.sampling import draws

    if alphabet and not (alphabet.isprintable() and " " not in alphabet):
        raise InputError("The alphabet may hold only visible characters.")
    first = options.items(start)
    subject = shortlaw.Run.read(program) if _names_a_run(program) else program
    _print_lines(
        draws(subject, size, seed=seed, resolution=resolution, alphabet=alphabet, given=inputs, start=first)
    )


_BY_JOB: dict[str, tuple[Callable[..., None], ...]] = {
    "Find a law": (discover, forecasts.forecast, analyses.table),
    "Use a law": (prediction.predict, tables.fill, sample),
    "Store data": (encoding.encode, encoding.decode),
    "Study programs": (inspect, score, analyses.compare, trace, algorithmic.complexity, enumerate_programs),
}
# A program or a text may start with a minus sign, which is then no option.
_TAKE_TEXT = sample, inspect, score, analyses.compare, trace, algorithmic.complexity
_TEXT_SETTINGS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
for _job, _commands in _BY_JOB.items():
    for _command in _commands:
        _name = _command.__name__.removesuffix("_programs")
        _settings = _TEXT_SETTINGS if _command in _TAKE_TEXT else None
        app.command(_name, cls=Command, rich_help_panel=_job, context_settings=_settings)(_command)


def _run() -> None:
    """A reader that has seen enough, such as `head`, is no failure."""
    try:
        try:
            app(prog_name="shortlaw")
        finally:
            sys.stdout.flush()
    except (BrokenPipeError, SystemExit) as stop:
        # typer turns a closed pipe into an exit with code 1.
        if not any(isinstance(cause, BrokenPipeError) for cause in (stop, stop.__context__)):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    # Nothing here gains from threaded linear algebra, and starting its threads takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["SHORTLAW_COMMAND"] = "1"  # This process and its workers run nothing else.
    # Collecting the compiler's objects one by one at exit would take longer than many a command.
    atexit.register(gc.freeze)
    # Imports and large files make many objects that all stay alive, so frequent collections find nothing.
    gc.set_threshold(1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may lack a label's letters.
    try:
        _run()
    except MemoryError:
        print("shortlaw: There is not enough memory for this job. Try it with less data.", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except InputError as error:
        print(f"shortlaw: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
