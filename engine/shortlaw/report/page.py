"""One HTML page that needs no other file, no script and no network."""

from base64 import b64encode
from contextlib import suppress
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from shortlaw.api.forecasts import Forecast
from shortlaw.api.joint import results as joint_results
from shortlaw.api.joint import scoring as joint_scoring
from shortlaw.api.joint import wording as joint_wording
from shortlaw.api.joint.programs import ORDER_NOTE, JointProgram
from shortlaw.api.joint.results import JointResult, JointRun
from shortlaw.api.joint.scoring import JointScore, graph
from shortlaw.api.programs import Program
from shortlaw.api.results import Result
from shortlaw.api.runs import Run
from shortlaw.api.scores import Score, bits_text, sum_text
from shortlaw.api.wording import constants_table, data_text, effects_table, result_notes
from shortlaw.errors import InputError
from shortlaw.plots.canvas import Picture
from shortlaw.plots.files import check_page
from shortlaw.report.runs import CaptionedRows, evidence_table, run_notes, step_tables
from shortlaw.report.typesetting import mathml
from shortlaw.store.files import PathLike, write_output
from shortlaw.store.seals import is_sealed, sealed

Subject = Program | Score | Run | JointProgram | JointScore | JointRun


def write_report(
    subject: Subject, path: PathLike, *, force: bool = False, forecast: Forecast | None = None
) -> None:
    """Writes the page of a `Result`, a `Score`, a `Run` or a `Program`. `force` replaces any file.

    The page also shows the `forecast`, if one is given.
    """
    if not isinstance(subject, Subject):
        raise InputError(
            f"A report needs a Result, a Score, a Run or a Program, not {type(subject).__name__}."
        )
    check_page(path, force)
    write_output(
        path, [sealed(page(subject, forecast).encode("utf-8", "xmlcharrefreplace"))], is_sealed, force
    )


def page(subject: Subject, forecast: Forecast | None = None) -> str:
    if isinstance(subject, JointProgram | JointScore | JointRun):
        return _table_page(subject)
    program = subject if isinstance(subject, Program) else subject.program
    fields: dict[str, Any] = dict.fromkeys(("column", "fit", "search", "reading", "effects", "views"))
    fields |= {"bits": f"{program.bits:,} bits", "notes": [], "tables": [], "summaries": []}
    if isinstance(subject, Score):
        fields["column"], fields["bits"] = subject.data.column, bits_text(subject)
        fields["notes"] = result_notes(subject) if isinstance(subject, Result) else [data_text(subject.data)]
        try:
            fields["fit"] = _address(subject.plot())
        except InputError as error:
            fields["notes"].append(str(error))
    if isinstance(subject, Result):
        fields["reading"] = mathml(subject.reading)
        fields["summaries"] = [one for one in (constants_table(subject), effects_table(subject)) if one[1]]
        with suppress(InputError):
            fields["effects"] = _address(subject.plot_effects())
        fields["views"] = {"fitted": subject.fitted, "predictive": subject.predictive}
    if isinstance(subject, Run):
        fields["column"], fields["bits"] = subject.data["column"], sum_text(subject.ranked[0])
        fields["notes"] = run_notes(subject)
    if isinstance(subject, Result | Run):
        fields |= {"search": _address(subject.plot_search()), "tables": _tables(subject)}
    fields["forecast"] = forecast and {"picture": _address(forecast.plot()), "text": str(forecast)}
    return _rendered("page.html", fields | {"program": program, "title": fields["column"] or str(program)})


def _table_page(subject: JointProgram | JointScore | JointRun) -> str:
    program = subject if isinstance(subject, JointProgram) else subject.program
    fields: dict[str, Any] = {"bits": f"{program.bits:,} bits", "notes": [], "header": [], "rows": []}
    if isinstance(subject, JointScore):
        alone = subject.alone if isinstance(subject, JointResult) else None
        fields["header"], fields["rows"] = joint_scoring.columns_table(subject, alone)
        fields["bits"] = joint_scoring.bits_text(subject)
        fields["notes"] = [joint_wording.table_text(subject.data)]
    if isinstance(subject, JointResult):
        fields["notes"] = joint_results.result_notes(
            subject, subject.alone, subject.searched, subject.omitted
        )
    if isinstance(subject, JointRun):
        fields |= {"bits": sum_text(subject.leader), "notes": [joint_wording.searched_text(subject.searched)]}
    fields["title"] = ", ".join(program.naming.names)
    fields["is_found"] = isinstance(subject, JointResult | JointRun)
    fields |= {"lines": str(program).splitlines(), "sentences": program.sentences, "order_note": ORDER_NOTE}
    return _rendered("table.html", fields | {"graph": _address(graph(program, None, False))})


def _rendered(template: str, fields: dict[str, Any]) -> str:
    loader = PackageLoader("shortlaw.report", "")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template(template).render(fields)


def _tables(search: Result | Run) -> list[CaptionedRows]:
    ranking, *others = step_tables(search)
    return [ranking, *filter(None, [evidence_table(search)]), *others]


def _address(picture: Picture) -> str:
    """As an image, an SVG can neither run a script nor fetch anything."""
    return "data:image/svg+xml;base64," + b64encode(picture.content("svg")).decode()
