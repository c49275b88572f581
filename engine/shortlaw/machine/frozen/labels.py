"""Makes any fixed law a law over labels."""

from fractions import Fraction

import numpy as np

from shortlaw.language.labels import over_labels
from shortlaw.language.primitives import CATEGORICAL, literal
from shortlaw.language.terms import Term
from shortlaw.machine.frozen.law import Frozen


def given_a_label(program: Term, count: int) -> Term:
    """Each label gets the mass of its cell, as in a score, over the total of those masses.

    A law that reaches no label says nothing about them, and leaves them equally likely.
    """
    program = over_labels(program, count)
    law, labels = Frozen(program), np.arange(count)
    if abs(np.exp(law.log_atom(labels.astype(float))).sum() - 1) < 1e-12:
        return program
    logs = law.log_cell(labels, Fraction(1))
    weights = np.exp(logs - logs.max()) if logs.max() > -np.inf else np.ones(count)
    return CATEGORICAL(*(literal(Fraction(f"{weight:.15g}")) for weight in weights))
