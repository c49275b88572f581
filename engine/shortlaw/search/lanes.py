"""Which lanes a problem needs, beside the dovetailer and the guided lane."""

from shortlaw.search.deterministic.shortcuts import ShortCuts
from shortlaw.search.deterministic.walk import Walk
from shortlaw.search.explorers import Explorer
from shortlaw.search.formulas.lane import FormulaLane
from shortlaw.search.problem import Problem
from shortlaw.search.trees.lane import Trees


def explorers_for(problem: Problem) -> list[Explorer]:
    found: list[Explorer] = [*FormulaLane.of(problem)]
    if problem.families or problem.labels or problem.data.has_context:
        found.append(Trees.of(problem))
    if _may_be_certain(problem):
        found += [Walk.of(problem), ShortCuts.of(problem)]
    return [explorer for explorer in found if explorer.is_complete or not problem.exhaustive]


def _may_be_certain(problem: Problem) -> bool:
    """Not if independent rows with equal inputs differ."""
    data = problem.data
    if not data.has_context or data.censored or len(data.cells) < 2:
        return False
    return data.ordered or not problem.sheet.floor_bits()
