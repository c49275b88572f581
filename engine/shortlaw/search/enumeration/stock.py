"""Blocks of programs, laid out as the arrays that the sieve reads."""

from itertools import accumulate

import numpy as np

from shortlaw.fit.constants import LONGEST_TABLE, constant_term
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Integers
from shortlaw.search.enumeration.blocks import Block
from shortlaw.search.enumeration.sieve import Shelf
from shortlaw.search.structures import fill, hole_slots

_WORK_A_BLOCK, _WORK_A_LONG_CONSTANT = 8.0, 0.17


class Stock:
    """The blocks must have the same machine and the same number of holes."""

    def __init__(self, blocks: list[Block]) -> None:
        groups = list(dict.fromkeys(block.group for block in blocks))
        self.machine = groups[0].machine
        self.shapes = [shape for group in groups for shape in group.shapes]
        self.structures = [name for group in groups for name in group.structures]
        self._having: dict[str, Integers] = {}
        self.rigid = np.concatenate([group.rigid for group in groups])
        ends = np.concatenate([np.diff(group.code[1]) for group in groups]).cumsum()
        self.code = np.concatenate([group.code[0] for group in groups]), np.append(0, ends)

        self._runs = list(dict.fromkeys(run for block in blocks for run in block.runs))
        self._starts = np.cumsum([0, *(run.size for run in self._runs)])
        self.shelf = Shelf.joined([run.shelf() for run in self._runs])

        firsts = dict(zip(groups, accumulate((len(one.shapes) for one in groups), initial=0), strict=False))
        spans = {
            run: (start, run.size) for run, start in zip(self._runs, self._starts.tolist(), strict=False)
        }
        rows = [[0, *(number for run in block.runs for number in spans[run])] for block in blocks]
        self.boxes = np.array(rows, np.int64).repeat([len(block.shapes) for block in blocks], axis=0)
        self.boxes[:, 0] = [firsts[block.group] + shape for block in blocks for shape in block.shapes]

        made_afresh = sum(run.size for run in self._runs if run.length > LONGEST_TABLE)
        self.work = _WORK_A_BLOCK * len(blocks) + _WORK_A_LONG_CONSTANT * made_afresh

    def having(self, structure: str) -> Integers:
        """The shapes of this structure."""
        if structure not in self._having:
            self._having[structure] = np.flatnonzero(np.array(self.structures, object) == structure)
        return self._having[structure]

    def program(self, shape: int, places: Integers) -> Term:
        """The shape, with the constants at these places on the shelf in its holes."""
        lengths = [self._runs[run].length for run in self._starts.searchsorted(places, side="right") - 1]
        slots, codes = hole_slots(self.shapes[shape]), self.shelf.codes[places].tolist()
        return fill(self.shapes[shape], map(constant_term, slots, lengths, codes))
