"""The command line of an experiment. It writes a table, and a picture of that table beside it."""

import argparse
import hashlib
import io
import sys
import time
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from shortlaw.errors import InputError
from shortlaw.experiments.repeating import OPTIONS, Options
from shortlaw.experiments.tables import read_table, table_text
from shortlaw.store.files import check_output, check_replaceable, write_output
from shortlaw.store.seals import is_sealed, sealed


def main(experiments: Mapping[str, Any] | None = None, arguments: Sequence[str] | None = None) -> None:
    """Runs the script that calls it, under the name of its file; or those of some modules, by name.

    Each has `measure()` and `draw(rows)`. Its `QUICK`, if any, holds the arguments of a shorter `measure`.
    """
    script = sys.modules["__main__"]
    known = experiments or {Path(getattr(script, "__file__", "experiment")).stem: script}
    parser = _parser(script.__doc__, list(experiments or ()))
    options = parser.parse_args(arguments)
    names = list(dict.fromkeys(getattr(options, "names", None) or known))
    try:
        _check(options, names, known)
        for name in names:
            start, token = time.monotonic(), OPTIONS.set(Options(options.seed, options.workers))
            try:
                _run(known[name], options.out / f"{name}.csv", options)
            finally:
                OPTIONS.reset(token)
            print(f"{options.out / name}.png  ({time.monotonic() - start:.0f} s)", flush=True)
    except InputError as error:
        parser.error(str(error))


def _parser(description: str | None, names: list[str]) -> argparse.ArgumentParser:
    text = description and description.replace("%(", "%%(")
    parser = argparse.ArgumentParser(description=text, formatter_class=argparse.RawTextHelpFormatter)
    if names:
        parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(names)}")
    parser.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="made if it is missing")
    parser.add_argument("--quick", action="store_true", help="fewer runs and sample sizes")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="another gives other samples")
    parser.add_argument("--workers", type=int, metavar="N", help="trials at once; default: one a core")
    parser.add_argument("--redraw", action="store_true", help="draw from the table in DIR, and run nothing")
    parser.add_argument("--force", action="store_true", help="replace files that this script did not write")
    return parser


def _check(options: argparse.Namespace, names: list[str], known: Mapping[str, Any]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"there is no experiment {name!r}. Choose from {', '.join(known)}.")
        if not all(callable(getattr(known[name], part, None)) for part in ("measure", "draw")):
            raise InputError(f"{name} must define measure() and draw(rows) before it calls main().")
        if options.redraw and not (options.out / f"{name}.csv").is_file():
            raise InputError(f"{options.out} holds no {name}.csv to draw from.")
    if options.seed < 0 or (options.workers is not None and options.workers < 1):
        raise InputError("--seed must be at least 0, and --workers at least 1.")
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {options.out}: {error.strerror}.") from None
    outputs = {"png": is_sealed} | ({} if options.redraw else {"csv": _is_own_table})
    for name, ending in product(names, outputs):
        check_output(path := options.out / f"{name}.{ending}")
        check_replaceable(path, outputs[ending], options.force)


def _digest(table: Path) -> str:
    return hashlib.sha256(table.read_bytes()).hexdigest()


def _is_own_table(table: Any) -> bool:
    """CSV has no room for a checksum, so the picture holds that of its table."""
    picture = Path(table).with_suffix(".png")
    return picture.is_file() and _digest(Path(table)).encode() in picture.read_bytes()


def _run(experiment: Any, table: Path, options: argparse.Namespace) -> None:
    if not options.redraw:
        rows = list(experiment.measure(**getattr(experiment, "QUICK", {}) if options.quick else {}))
        write_output(table, [table_text(rows).encode()], _is_own_table, options.force)
    # The picture is drawn from the file, so it can show nothing that the table lacks.
    picture = io.BytesIO()
    about = {} if options.redraw and not _is_own_table(table) else {"Source": _digest(table)}
    experiment.draw(list(read_table(table))).savefig(picture, format="png", dpi=100, metadata=about)
    write_output(table.with_suffix(".png"), [sealed(picture.getvalue())], is_sealed, options.force)
