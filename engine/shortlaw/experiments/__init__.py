"""What an experiment needs besides its idea: seeds, workers and progress; samples; a table and a picture.

An experiment is one file with `measure`, which gives rows, and `draw`, which makes a figure of them.
docs/experiments.md shows one.
"""

from shortlaw.experiments.curves import N, band, figure, finish, predict, rate
from shortlaw.experiments.repeating import trials
from shortlaw.experiments.running import main
from shortlaw.experiments.samples import cell_masses, coin, sample
from shortlaw.experiments.tables import column, distinct, means, runs_by, where

__all__ = [
    "N",
    "band",
    "cell_masses",
    "coin",
    "column",
    "distinct",
    "figure",
    "finish",
    "main",
    "means",
    "predict",
    "rate",
    "runs_by",
    "sample",
    "trials",
    "where",
]
