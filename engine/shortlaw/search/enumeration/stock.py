"""Blocks of programs, laid out as the arrays that the sieve reads."""

from functools import lru_cache
from typing import Any

import numpy as np

from shortlaw.fit.constants import LONGEST_TABLE, constant_term
from shortlaw.language.codec import parts
from shortlaw.language.primitives import HOLE
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Integers
from shortlaw.search.enumeration.blocks import Block, Catalogue, Run
from shortlaw.search.enumeration.sieve import Shelf
from shortlaw.search.structures import fill, hole_slots

_WORK_A_RUN, _WORK_A_FILLING, _WORK_A_LONG_CONSTANT = 4.0, 4.0, 0.17


class Stock:
    """The blocks must have the same machine and the same number of holes."""

    def __init__(self, blocks: list[Block]) -> None:
        self.catalogue = Catalogue([shape for block in blocks for shape in block.shapes])
        fillings = [filling for block in blocks for filling in block.fillings]
        numbers: dict[Run, int] = {}
        chosen = [numbers.setdefault(run, len(numbers)) for filling in fillings for run in filling]
        runs = list(numbers)
        self._starts = np.cumsum([0, *(run.size for run in runs)])
        self._lengths = np.array([run.length for run in runs], np.int64)
        self.shelf = Shelf.joined([run.shelf() for run in runs])

        counts, sizes = np.array([(len(block.fillings), len(block.shapes)) for block in blocks]).T
        firsts, sizes = (sizes.cumsum() - sizes).repeat(counts), sizes.repeat(counts)
        spans = np.column_stack([self._starts[:-1], np.diff(self._starts)])[chosen]
        rows = np.column_stack([firsts, spans.reshape(len(fillings), 2 * len(fillings[0]))])
        self.boxes = rows.repeat(sizes, axis=0)
        self.boxes[:, 0] += np.arange(len(self.boxes)) - (sizes.cumsum() - sizes).repeat(sizes)

        made_afresh = sum(run.size for run in runs if run.length > LONGEST_TABLE)
        self.work = (
            _WORK_A_RUN * len(runs) + _WORK_A_FILLING * len(fillings) + _WORK_A_LONG_CONSTANT * made_afresh
        )

    def program(self, shape: int, places: Integers) -> Term:
        """The shape, with the constants at these places on the shelf in its holes."""
        term, lengths, codes = self.catalogue.shapes[shape], *self._constants(places)
        return fill(term, map(constant_term, hole_slots(term), lengths, codes))

    def codewords(self, shapes: Integers, places: Integers) -> list[str]:
        """Those of such programs, which is far quicker than to build them."""
        return [
            _template(self.catalogue.shapes[shape]).format(*map("{:0{}b}".format, codes, lengths))
            for shape, lengths, codes in zip(shapes.tolist(), *self._constants(places), strict=True)
        ]

    def _constants(self, places: Integers) -> tuple[list[Any], list[Any]]:
        """Their lengths and their codes."""
        lengths = self._lengths[self._starts.searchsorted(places, side="right") - 1]
        return lengths.tolist(), self.shelf.codes[places].tolist()


@lru_cache(maxsize=1 << 12)
def _template(shape: Term) -> str:
    return "".join(part.bits + "{}" * (part.term.primitive is HOLE) for part in parts(shape))
