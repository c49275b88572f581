"""Gets the compiled kernels into this process, before any clock starts."""

from dataclasses import replace
from functools import cache

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Rows
from shortlaw.fit.least_squares.regress import explained
from shortlaw.fit.models import node
from shortlaw.fit.objective import Objective
from shortlaw.fit.optimiser import climb
from shortlaw.fit.responses import Response
from shortlaw.fit.work import Meter
from shortlaw.language.parser import parse
from shortlaw.language.primitives import lookup
from shortlaw.machine.fast.compiler import compile_terms
from shortlaw.machine.fast.jit import is_compiled
from shortlaw.machine.fast.kernels import screen
from shortlaw.machine.fast.run import NO_HOLES
from shortlaw.search.deterministic.expressions import load_chains
from shortlaw.search.enumeration.dovetail import Batch
from shortlaw.search.moves.formulas.forms import ONE
from shortlaw.search.moves.formulas.subsets import best_subsets
from shortlaw.search.moves.formulas.targets import Design, Target
from shortlaw.search.problem import Problem
from shortlaw.search.state import State


def must_compile(has_context: bool) -> bool:
    """Whether the kernels are neither loaded nor on the disk."""
    return not is_compiled(best_subsets if has_context else screen)


@cache
def load_kernels(has_context: bool) -> None:
    """Compiles them, or reads them from the disk, by calling each on two observations."""
    problem = Problem(Observations((0, 1), (1, 1)))
    Batch(8, 0).run(problem, State.start(problem).frontier)
    objective = Objective(node(lookup("poisson"), 1.0), problem.view.rough, Meter())
    climb(objective, objective.start, [0], 2)
    if has_context:
        ordered = Problem(replace(problem.data, ordered=True, rows=Rows(np.arange(2))))
        ordered.enclose(parse("poisson(t)"))
        code = compile_terms([parse("poisson(t)")])
        ordered.row_arrays.bound_bits(code, np.zeros(1, np.int64), (NO_HOLES, NO_HOLES), np.ones(1), 2)
        load_chains(ordered)
        design, rows = Design.of(ordered, ordered.view.rows()), np.eye(2)
        target = Target(Response(rows[0], rows[1], np.ones(2), np.ones(2), 0.0, False), design, Meter())
        with np.errstate(all="ignore"):
            target.fitted([ONE])
            design.values(ONE)
        explained(rows, rows[0], rows[0], rows)
        best_subsets(rows, rows[0], rows[0], 2, 2)
