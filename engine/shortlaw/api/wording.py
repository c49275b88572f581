"""A result in words, for a terminal and for a notebook."""

import html
import math
import textwrap
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from shortlaw.api.findings import Findings, Searched, Tried
from shortlaw.api.programs import Program
from shortlaw.api.scores import bits_text
from shortlaw.data.decimals import decimal_text
from shortlaw.data.messages import cut, printable, quoted
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input
from shortlaw.inference.effects import Effect
from shortlaw.search.deterministic.walk import is_rule

if TYPE_CHECKING:
    from shortlaw.inference.estimates import Estimate, Interval
    from shortlaw.inference.goodness import Goodness, Misfit

WIDTH = 100
_FEW_ROWS = 30
"""Below this, a result warns that the data decides little."""
_LABELS_SHOWN = _ESTIMATES_SHOWN = 8
_CONTEXTS_SHOWN = _ROWS_SHOWN = 24
_HEADER = ("total", "program", "data", "posterior*", "law")
_FOOTNOTE = "* among these programs only"
UNCERTIFIED = "There was no time to certify the data bits. They are an upper bound from floats."
_STOPS = {
    "settled": "More work is unlikely to find a shorter one; --effort {effort:.15g} repeats this result.",
    "effort": "The effort ran out at {effort:.15g}; a larger --effort searches further.",
    "seconds": "The time ran out; --effort {effort:.15g} repeats this result.",
    "interrupted": "Interrupted; --effort {effort:.15g} repeats this result.",
    "unfinished": "The run stands at effort {effort:.15g}; --resume continues it.",
    "exhausted": "Nothing within the limit is left to try.",
}


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _some(texts: Sequence[str], most: int) -> str:
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Every column but the last is set to the right."""
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header) - 1)]
    return "\n".join("  " + "  ".join([*map(str.rjust, line, widths), line[-1]]).rstrip() for line in lines)


def _labels_text(labels: Sequence[str]) -> str:
    return _some([f"{number} = {quoted(label)}" for number, label in enumerate(labels)], _LABELS_SHOWN)


def _input_text(given: Input) -> str:
    missing = int((given.places == len(given.values)).sum())
    about = [counted(len(given.labels), "label")] if given.labels else []
    if missing:
        about.append(f"missing in {counted(missing, 'row')}")
    return quoted(given.name) + (f" ({', '.join(about)})" if about else "")


def skipped_text(rows: int) -> str:
    return f"; {counted(rows, 'row')} skipped" if rows else ""


def data_text(data: Observations) -> str:
    text = counted(data.n, "observation") + (f" of {quoted(data.column)}" if data.column else "")
    text += " in order" * data.ordered
    if line := data.timeline:
        text += f" from {line.label(0)} (t = 1) in steps of {line.step_text}"
    if data.gaps:
        text += f", with {counted(data.gaps, 'gap')}"
    if data.labels is None:
        text += f", at resolution {data.resolution_text}"
    else:
        text += f", with labels {_labels_text(data.labels)}"
    if data.inputs:
        text += f"; given {_some(list(map(_input_text, data.inputs)), _ROWS_SHOWN)}"
    if data.dropped:
        text += f"; {data.dropped:,} missing and dropped"
    text += skipped_text(data.skipped)
    if data.moved:
        text += f"; {data.moved:,} rounded to that resolution"
    if data.censored:
        text += f"; {sum(data.censored):,} censored"
    return " ".join([f"Data: {text}.", *data.assumed])


def result_text(result: Findings) -> str:
    rows = _ranking(result)
    room = max(WIDTH - table(_HEADER, rows).index("law"), 20)
    ranking = table(_HEADER, ([*row[:-1], cut(row[-1], room)] for row in rows)) + f"\n  {_FOOTNOTE}"
    head = paragraph(cut(str(result.program), 12 * WIDTH), "    ") + "\n" + bits_text(result)
    notes = "\n".join(paragraph(note, "  ") for note in result_notes(result))
    head += "\n" + paragraph(f"Reads as: {cut(printable(result.reads_as), 12 * WIDTH)}", "    ")
    tables = [
        table(header, lines) for header, lines in (constants_table(result), effects_table(result)) if lines
    ]
    return "\n\n".join([head, *tables, *[ranking] * bool(result.runners_up), notes])


def constants_table(result: Findings) -> tuple[list[str], list[list[str]]]:
    def row(estimate: "Estimate", ends: "Interval") -> list[str]:
        name, value, error = estimate
        shown = partial(_rounded_text, error=error)
        return [
            shown(value),
            shown(error) if error else "",
            f"{shown(ends[0])} to {shown(ends[1])}" if ends else "",
            printable(name),
        ]

    rows = list(map(row, result.parameters[:_ROWS_SHOWN], result.intervals))
    rows += _rest(len(result.parameters))
    return ["fitted", "error", "95% interval", "constant"], rows


def effects_table(result: Findings) -> tuple[list[str], list[list[str]]]:
    """The inputs that save most come first."""
    rows = [
        [
            f"{one.bits:,.1f}",
            _chance_text(one.p_value),
            "yes" if one.used else "no",
            cut(printable(one.name), 50),
        ]
        for one in sorted(result.effects, key=Effect.rank)[:_ROWS_SHOWN]
    ]
    rows += _rest(len(result.effects))
    return ["bits saved", "p", "in the winner", "input"], rows


def _rest(count: int) -> list[list[str]]:
    return [["", "", "", f"and {count - _ROWS_SHOWN:,} more"]] * (count > _ROWS_SHOWN)


def _chance_text(chance: float | None) -> str:
    if chance is None:
        return ""
    return f"{chance:.2g}" if chance > 1e-15 else "< 1e-15"


def _rounded_text(value: float, error: float | None) -> str:
    """To the second digit of its error."""
    if error is None:
        return f"{value:.15g}"
    last = math.floor(math.log10(error)) - 1
    if -8 < last < 6 and abs(value) < 1e15:
        return f"{round(value, -last):.{max(-last, 0)}f}"
    return f"{value:.{min(math.floor(math.log10(max(abs(value), error))) - last, 16)}e}"


def result_html(result: Findings) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        numbers = "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells[:-1])
        return (
            f'<tr>{numbers}<{tag} style="text-align: left"><code>{html.escape(cells[-1])}</code></{tag}></tr>'
        )

    found = constants_table(result), effects_table(result), (list(_HEADER), _ranking(result))
    tables = "".join(
        f"<table>{row(header, 'th')}{''.join(row(cells, 'td') for cells in rows)}</table>"
        for header, rows in found
        if rows
    )
    head = (
        f"<p><b><code>{html.escape(str(result.program))}</code></b><br>{html.escape(bits_text(result))}</p>"
    )
    notes = "".join(f"<li>{html.escape(note)}</li>" for note in result_notes(result))
    head += f"<p>Reads as: {html.escape(result.reads_as)}</p>"
    return f"<div>{head}{tables}<p><small>{_FOOTNOTE}</small></p><ul>{notes}</ul></div>"


def _ranking(result: Findings) -> list[list[str]]:
    return [
        [
            f"{s.total_bits:,}",
            f"{s.program_bits:,}",
            f"{s.data_bits:,.2f}",
            f"{s.posterior:.3f}",
            str(s.program),
        ]
        for s in (result, *result.runners_up)
    ]


def result_notes(result: Findings) -> list[str]:
    baseline = result.baseline
    notes = [_contexts_text(result.contexts)] if result.contexts else []
    notes += [_exceptions_text(result)] if result.exceptions else []
    unused = [one for one in result.effects if not one.used]
    bar = 0.05 / max(len(unused), 1)  # Bonferroni's bound.
    if real := [quoted(one.name) for one in unused if one.p_value is not None and one.p_value < bar]:
        notes.append(
            f"Too weak to pay for their bits, but used in predictions: {_some(real, _LABELS_SHOWN)}."
        )
    notes.append(
        "Fit: there was no time to check it." if "summary" in result.omitted else _fit_text(result.fit)
    )
    if "certificate" in result.omitted:
        notes.append(UNCERTIFIED)
    if baseline.bits_saved:
        verb = "Saves" if baseline.bits_saved > 0 else "Loses"
        law = (
            f"{baseline.name}, {cut(str(baseline.program), 50)}" if not result.data.labels else baseline.name
        )
        notes.append(f"{verb} {counted(abs(baseline.bits_saved), 'bit')} against {law}.")
    first = result.predictive_law.members[0]
    if is_rule(first.shape) and not first.centre.size and first.shape != result.program.term:
        notes.append(
            "A longer rule was found without the last observations, and then gave them exactly. It has "
            f"{math.floor(1000 * first.weight) / 10}% of the weight in predictions: "
            f"{cut(str(Program.named(first.shape, result.data)), 2 * WIDTH)}."
        )
    if result.learned:
        notes.append(
            f"A learned family does better: {result.learned.program}, at {result.learned.total_bits:,} bits. "
            "Those compete with --families."
        )
    notes += [_tried_text(tried, result) for tried in result.tried]
    notes += [data_text(result.data), searched_text(result.searched, result.penalty)]
    if result.penalty != 1:
        notes.append(f"Each bit of a program counted {float(result.penalty):g} times.")
    if result.n < _FEW_ROWS:
        notes.append("So little data decides little: other laws may explain it nearly as well.")
    return notes


def _exceptions_text(result: Findings) -> str:
    shown = quoted if result.data.labels else lambda text: cut(text, 30)
    texts = [
        f"{shown(one.observed)} for {shown(one.expected)} at t = {one.position}" for one in result.exceptions
    ]
    return f"Exceptions to the rule: {_some(texts, _ESTIMATES_SHOWN)}."


def _contexts_text(contexts: Sequence[Sequence[str]]) -> str:
    space = " " * any(len(label) > 1 for context in contexts for label in context)
    shown = _some([quoted(space.join(one)) for one in contexts], _CONTEXTS_SHOWN)
    size = f"{counted(len(contexts), 'context')} of up to {counted(max(map(len, contexts)), 'symbol')}"
    return f"Likeliest tree: {size}, the latest symbol last: {shown}."


def _estimates_text(estimates: Sequence["Estimate"]) -> str:
    def text(name: str, value: float, error: float | None) -> str:
        spread = f" +/- {_rounded_text(error, error)}" if error else ""
        return f"{name} {_rounded_text(value, error)}{spread}"

    return _some([text(*estimate) for estimate in estimates], _ESTIMATES_SHOWN)


def _fit_text(fit: "Goodness") -> str:
    if fit.p_value is None:
        return f"Fit: not checked; {fit.unchecked}."
    if not (fit.misfits or fit.remark):
        return f"Fit: no clear misfit (p = {fit.p_value:.2g})."
    chance = f"= {fit.p_value:.1g}" if fit.p_value > 1e-15 else "< 1e-15"
    places = fit.remark or "; ".join(map(_misfit_text, fit.misfits))
    return f"Fit: the best program found still fits badly (p {chance}): {places}."


def _misfit_text(misfit: "Misfit") -> str:
    low, high = (None if end is None else decimal_text(end) for end in (misfit.low, misfit.high))
    place = f"at {low}" if low == high else f"from {low} to {high}"
    place = f"up to {high}" if low is None else f"from {low} up" if high is None else place
    return f"{misfit.observed:,} observations {place}, against {misfit.expected:,.0f} expected"


def _tried_text(tried: Tried, result: Findings) -> str:
    start, score = f"Tried {cut(tried.pattern, 80)}:", tried.score
    if score is None:
        return f"{start} the fit found no valid filling that explains every observation."
    if score.total_bits is None or result.total_bits is None:
        return f"{start} {bits_text(score)}."
    gap = score.total_bits - result.total_bits
    start += "" if tried.competed else " it is outside what was searched, so it cannot win;"
    text = f"{start} {score.total_bits:,} bits ({gap:+,})"
    text += f" as {cut(str(score.program), 200)}" if tried.fitted else ""
    return text + (f"; fitted: {_estimates_text(tried.parameters)}." if tried.parameters else ".")


def searched_text(searched: Searched, penalty: Fraction) -> str:
    programs = counted(searched.programs, "program")
    text = f"Searched: {searched.covers}, every one up to {searched.complete_bits} bits ({programs}"
    text += f", {searched.unresolved:,} still unresolved)." if searched.unresolved else ")."
    if searched.proved:
        better = f"has a lower score, {float(penalty):g} x program bits + data bits"
        better = "gives a shorter description" if penalty == 1 else better
        return f"{text} Proved: none of them, of any length, {better}."
    return f"{text} Not proved: a longer program may do better. {stop_text(searched)}"


def stop_text(searched: Searched) -> str:
    return _STOPS.get(searched.stopped, "").format(effort=searched.effort)
