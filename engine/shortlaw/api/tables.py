"""A contingency table, its hierarchical model, and what that says."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from shortlaw.api import wording
from shortlaw.api.tabulation import model_of, model_text, named_terms, tabulate
from shortlaw.data.messages import joined, printable
from shortlaw.information.arguments import Floats
from shortlaw.information.hierarchies import axes_of, independences
from shortlaw.information.loglinear import fit_loglinear, outlying_cells
from shortlaw.search.contingency.code import Describer
from shortlaw.search.contingency.search import Stop, shortest

_RIVALS_SHOWN, _OUTLIERS_SHOWN = 4, 8
_SPARSE = 5
"""With fewer rows a cell than this, the limit law of G² is a poor guide."""
_STOPS = {
    "exhausted": "every hierarchical model ({models:,} needed a fit). This is the shortest.",
    "settled": "{models:,} models, until no neighbour of the best ones was shorter. Not proved shortest.",
    "effort": "{models:,} models, until the work ran out. With fewer --columns the search goes further.",
}


class Statement(NamedTuple):
    """The groups of variables are mutually independent, given the others named."""

    groups: list[list[str]]
    given: list[str]

    def __str__(self) -> str:
        if len(self.groups) == 2:
            first, second = self.groups
            claim = f"{joined(first)} {'is' if len(first) == 1 else 'are'} independent of {joined(second)}"
        else:
            named = [group[0] if len(group) == 1 else f"({', '.join(group)})" for group in self.groups]
            claim = f"{joined(named)} are mutually independent"
        return claim + (f" given {joined(self.given)}." if self.given else ".")


class OutlyingCell(NamedTuple):
    cell: dict[str, str]
    observed: int
    expected: float
    statistic: float


class Rival(NamedTuple):
    model: str
    total_bits: int


class TableSearch(NamedTuple):
    models: int
    stopped: Stop


@dataclass(frozen=True, eq=False, repr=False)
class TableResult:
    model: str
    """As `table` takes it back."""
    total_bits: int
    model_bits: int
    parameter_bits: int
    data_bits: float
    """Under the rounded parameters. G², `expected` and `outliers` belong to the maximum likelihood fit."""
    g2: float
    df: int
    p_value: float
    converged: bool
    outliers: list[OutlyingCell]
    independences: list[Statement]
    uniform: list[str]
    """The variables that the model leaves out."""
    n: int
    dropped: int
    skipped: int
    assumed: list[str]
    count: str | None
    variables: dict[str, tuple[str, ...]]
    """The axes of `observed` and `expected`, with their levels."""
    runners_up: list[Rival]
    searched: TableSearch | None
    observed: Floats
    expected: Floats
    codeword: str
    """The first stage: the model and its parameters."""

    def to_json(self) -> dict[str, Any]:
        fields = {
            key: value for key, value in vars(self).items() if key not in ("observed", "expected", "codeword")
        }
        return fields | {
            "outliers": [cell._asdict() for cell in self.outliers],
            "independences": [one._asdict() | {"text": str(one)} for one in self.independences],
            "runners_up": [rival._asdict() for rival in self.runners_up],
            "searched": self.searched and self.searched._asdict(),
        }

    def __repr__(self) -> str:
        return f"<TableResult {printable(self.model)}: {self.total_bits} bits in all>"

    def __str__(self) -> str:
        bits = (
            f"{self.total_bits:,} bits = {self.model_bits:,} for the model + {self.parameter_bits:,} for its "
            f"parameters + {self.data_bits:,.2f} for the rows"
        )
        claims = [*map(str, self.independences)] or [
            "No variable is independent of another, given any others."
        ]
        claims += [
            f"{name} is in no term, so its levels count as equally likely. To sum over it, use --columns."
            for name in self.uniform
        ]
        rivals = [Rival(self.model, self.total_bits), *self.runners_up]
        ranking = [[f"{rival.total_bits:,}", printable(rival.model)] for rival in rivals]
        parts = [
            _paragraphs([self.model, bits]),
            _paragraphs(claims) if len(self.variables) > 1 else "",
            wording.table(["total", "model"], ranking) if self.runners_up else "",
            "\n".join(filter(None, [self._fit_text(), self._outliers_text(), self._data_text()])),
        ]
        return "\n\n".join(filter(None, parts))

    def _fit_text(self) -> str:
        text = f"Fit: G2 = {self.g2:,.2f} on {wording.counted(self.df, 'degree')} of freedom"
        if not self.df:
            text += "; the model has nothing left to miss."
        else:
            text += f" (p = {self.p_value:.2g})." if self.p_value > 1e-300 else " (p < 1e-300)."
            if self.n < _SPARSE * (self.expected > 0).sum():
                text += " The table is sparse, so the p-value is unreliable."
            elif self.p_value < 0.01:
                text += " That is a poor fit, so what the model says is not exactly true."
        return _paragraphs([text + ("" if self.converged else " The fit did not converge.")])

    def _outliers_text(self) -> str:
        if not self.outliers:
            return ""
        rows = [
            [f"{one.observed:,}", f"{one.expected:,.1f}", printable(", ".join(one.cell.values()))]
            for one in self.outliers[:_OUTLIERS_SHOWN]
        ]
        shown = f", the worst {len(rows)} of {len(self.outliers):,}" if len(rows) < len(self.outliers) else ""
        header = ["observed", "expected", printable(", ".join(self.variables))]
        return f"Outlying cells{shown}:\n{wording.table(header, rows)}"

    def _data_text(self) -> str:
        shape = " x ".join(f"{name} ({len(levels):,})" for name, levels in self.variables.items())
        text = f"Data: {wording.counted(self.n, 'observation')} of {shape}"
        text += f", counted by {self.count}" if self.count else ", one a row"
        text += f"; {self.dropped:,} incomplete and dropped" if self.dropped else ""
        lines = [" ".join([f"{text}{wording.skipped_text(self.skipped)}.", *self.assumed])]
        if self.searched:
            lines.append("Searched: " + _STOPS[self.searched.stopped].format(models=self.searched.models))
        return _paragraphs(lines)


def _paragraphs(texts: Sequence[str]) -> str:
    return "\n".join(wording.paragraph(printable(text), "  ") for text in texts)


def table(
    data: Any,
    *,
    columns: str | Sequence[str] | None = None,
    count: str | None = None,
    model: str | None = None,
    raw: bool = False,
    **file_options: Any,
) -> TableResult:
    """Fit a log-linear model such as "A:B + B:C", or find the one with the shortest two-stage description.

    `data` is a file, a frame or a dict of columns. The variables are `columns`, by default all but `count`.
    Without `count`, a column with a name such as Freq is taken for it, unless the rows are said to be `raw`.
    The file options, such as `encoding`, are as for `read`.
    """
    terms = None if model is None else named_terms(model)
    in_model = [name for term in terms or () for name in term]
    crossed = tabulate(data, columns, count, raw, in_model, file_options)
    counts, names = crossed.counts, list(crossed.variables)
    describer, rivals, searched = Describer(counts), [], None
    if terms is None:
        best, totals, stopped = shortest(describer)
        others = ((other, bits) for other, bits in totals.items() if other != best.model)
        rivals = [Rival(model_text(other, names), bits) for other, bits in islice(others, _RIVALS_SHOWN)]
        searched, fit = TableSearch(len(totals), stopped), fit_loglinear(counts, best.model)
    else:
        fit = fit_loglinear(counts, model_of(terms, names))
        best = describer.describe(fit.model)

    def named(axes: Sequence[int]) -> list[str]:
        return [names[axis] for axis in axes]

    def labelled(cell: Sequence[int]) -> dict[str, str]:
        return {name: crossed.variables[name][level] for name, level in zip(names, cell, strict=True)}

    return TableResult(
        model=model_text(best.model, names),
        total_bits=best.total_bits,
        model_bits=best.model_bits,
        parameter_bits=best.parameter_bits,
        data_bits=best.data_bits,
        g2=fit.g2,
        df=fit.df,
        p_value=fit.p_value,
        converged=fit.converged,
        outliers=[
            OutlyingCell(labelled(one.cell), round(one.observed), one.expected, one.statistic)
            for one in outlying_cells(counts, fit.expected)
        ],
        independences=[
            Statement(list(map(named, groups)), named(given))
            for groups, given in independences(best.model, len(names))
        ],
        uniform=[name for name in names if name not in named(axes_of(best.model))],
        n=describer.n,
        dropped=crossed.dropped,
        skipped=crossed.skipped,
        assumed=list(crossed.assumed),
        count=crossed.count_column,
        variables=crossed.variables,
        runners_up=rivals,
        searched=searched,
        observed=counts,
        expected=fit.expected,
        codeword=describer.code.encode(best),
    )
