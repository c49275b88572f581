"""Which lanes a problem needs, beside the dovetailer and the guided lane."""

from shortlaw.search.explorers import Explorer
from shortlaw.search.problem import Problem


def explorers_for(problem: Problem) -> list[Explorer]:
    found: list[Explorer] = []
    return [explorer for explorer in found if explorer.is_complete or not problem.exhaustive]
