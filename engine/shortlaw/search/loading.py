"""Gets the compiled kernels into this process, before any clock starts."""

from dataclasses import replace
from functools import cache

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Rows
from shortlaw.language.parser import parse
from shortlaw.language.primitives import lookup
from shortlaw.machine.fast.jit import is_compiled
from shortlaw.machine.fast.kernels import screen
from shortlaw.machine.fast.rows import row_nats
from shortlaw.search.deterministic.expressions import load_chains
from shortlaw.search.dovetail import Batch
from shortlaw.search.formulas.jobs import load_formulas
from shortlaw.search.guided.jobs import view_of
from shortlaw.search.guided.likelihood import Likelihood, Meter
from shortlaw.search.guided.models import node
from shortlaw.search.problem import Problem
from shortlaw.search.state import State


def must_compile(has_context: bool) -> bool:
    """Whether the kernels are neither loaded nor on the disk."""
    return not is_compiled(row_nats if has_context else screen)


@cache
def load_kernels(has_context: bool) -> None:
    """Compiles them, or reads them from the disk, by calling each on two observations."""
    problem = Problem(Observations((0, 1), (1, 1)))
    Batch(8, 0).run(problem, State.start(problem).frontier)
    likelihood = Likelihood(node(lookup("poisson"), 1.0), view_of(problem).rough, Meter())
    likelihood.climb(likelihood.at(likelihood.start).values, [0], 1)
    if has_context:
        ordered = replace(problem.data, ordered=True, rows=Rows(np.arange(2)))
        Problem(ordered).enclose(parse("poisson(t)"))
        load_chains(Problem(ordered))
        load_formulas(Problem(ordered))
