"""The two-stage code for the rows of a table: a hierarchical model, its rounded parameters, then the rows.

The decoder knows the shape of the table and the number of rows, n. The parameters are the coefficients of
log P in a product of cosine bases. A coefficient belongs to the term made of the axes on which its index is
not 0. Whatever P is, the Fisher information of a term's coefficients averages about n, so one step suits all.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from scipy.fft import dctn, idctn
from scipy.special import logsumexp

from shortlaw.coding.bits import BitReader
from shortlaw.coding.integers import BucketCode, UniformCode
from shortlaw.information.arguments import Floats, Integers
from shortlaw.information.hierarchies import Model, all_terms, axes_of, generators, peeled
from shortlaw.information.loglinear import scaled_to
from shortlaw.information.measures import LN2
from shortlaw.information.scaling import Axes, margin

_USUAL_STRENGTH = 0.5
"""The root mean square of a term's share of log P, in nats."""
_MOST_CYCLES = 100
"""Of iterative scaling. A fit that is cut short still decodes, and only takes more bits."""
_CALL_WORK = 4_000
"""What a pass over a table costs before its first cell, counted in cells."""


@dataclass(frozen=True, eq=False)
class Description:
    model: Model
    parameters: Integers
    """In steps, in an array of the table's shape."""
    model_bits: int
    parameter_bits: int
    data_bits: float
    work: int
    """About how many cells were visited to find it."""

    @property
    def bits(self) -> float:
        return self.model_bits + self.parameter_bits + self.data_bits

    @property
    def total_bits(self) -> int:
        return self.model_bits + self.parameter_bits + math.ceil(self.data_bits)


def possible_terms(terms: set[Axes], size: int, variables: int) -> list[Axes]:
    """The terms of this size that a hierarchy with these smaller terms may have, in lexical order."""
    smaller = sorted(term for term in terms if len(term) == size - 1)
    grown = ((*term, axis) for term in smaller for axis in range(term[-1] + 1, variables))
    return [term for term in grown if all(part in terms for part in combinations(term, size - 1))]


class TableCode:
    def __init__(self, shape: tuple[int, ...], n: int) -> None:
        self.shape, self.cells = shape, math.prod(shape)
        self.step = 2 / math.sqrt(n)
        orders = n.bit_length() // 2 + 2
        self.order_words = list(map(UniformCode(orders).write, range(orders)))
        self.singles: set[Axes] = {(axis,) for axis in range(len(shape))}

    def block(self, term: Axes) -> tuple[slice, ...]:
        """Where the parameters of a term stand."""
        return tuple(slice(1, None) if axis in term else slice(1) for axis in range(len(self.shape)))

    def size(self, term: Axes) -> int:
        return math.prod(self.shape[axis] - 1 for axis in term)

    def sent_terms(self, model: Model) -> list[Axes]:
        """Every variable has its own term. A model that leaves one out sends zeros for it."""
        return sorted(filter(self.size, all_terms(model) | self.singles), key=lambda term: (len(term), term))

    def coefficients(self, table: Floats) -> Floats:
        return np.asarray(dctn(table, norm="ortho") / math.sqrt(self.cells))

    def log_law(self, parameters: Integers) -> Floats:
        logs = idctn(parameters * (self.step * math.sqrt(self.cells)), norm="ortho")
        return np.asarray(logs - logsumexp(logs))

    def model_codeword(self, model: Model) -> str:
        """For pairs, then triples and so on: how many of the possible terms are there, and which."""
        terms, words = all_terms(model) | self.singles, []
        for possible in self._levels(terms):
            places = [place for place, term in enumerate(possible) if term in terms]
            rank = sum(math.comb(place, count) for count, place in enumerate(places, 1))
            words.append(UniformCode(len(possible) + 1).write(len(places)))
            words.append(UniformCode(math.comb(len(possible), len(places))).write(rank))
        return "".join(words)

    def _levels(self, terms: set[Axes]) -> Iterator[list[Axes]]:
        """The decoder adds to `terms` between one level and the next."""
        for size in range(2, len(self.shape) + 1):
            if not (possible := possible_terms(terms, size, len(self.shape))):
                return
            yield possible

    def _order_words(self, size: int) -> list[str]:
        """The codeword of each order. One bit names the order that suits a term of moderate strength."""
        usual = max(round(math.log2(_USUAL_STRENGTH / math.sqrt(size) / self.step)), 0)
        return ["0" if order == usual else "1" + word for order, word in enumerate(self.order_words)]

    def best_order(self, values: Integers) -> tuple[int, int]:
        """The order of the exponential Golomb code that is shortest for one term, and the term's bits."""
        words = self._order_words(values.size)
        orders = np.arange(len(words))
        widths = np.frexp(np.abs(values).reshape(-1, 1) + 2.0**orders)[1] - 1
        bits = np.sum(2 * widths - orders + 1, axis=0) + list(map(len, words)) + np.count_nonzero(values)
        return int(bits.argmin()), int(bits.min())

    def encode(self, description: Description) -> str:
        """The first stage. Each term is an order, then each parameter's magnitude and, unless 0, its sign."""
        words = [self.model_codeword(description.model)]
        for term in self.sent_terms(description.model):
            values = description.parameters[self.block(term)]
            order = self.best_order(values)[0]
            words.append(self._order_words(values.size)[order])
            for value in values.ravel().tolist():
                words.append(_golomb(order).write(abs(value)) + (str(int(value < 0)) if value else ""))
        return "".join(words)

    def decode(self, reader: BitReader) -> tuple[Model, Floats]:
        """The model, and the law under which the rows follow."""
        terms = set(self.singles)
        for possible in self._levels(terms):
            count = UniformCode(len(possible) + 1).read(reader)
            rank = UniformCode(math.comb(len(possible), count)).read(reader)
            for place in reversed(range(len(possible))):
                if count and math.comb(place, count) <= rank:
                    rank, count = rank - math.comb(place, count), count - 1
                    terms.add(possible[place])
        model, parameters = generators(terms), np.zeros(self.shape, np.int64)
        for term in self.sent_terms(model):
            block = parameters[self.block(term)]
            order = reader.choose({word: order for order, word in enumerate(self._order_words(block.size))})
            for index in np.ndindex(block.shape):
                magnitude = _golomb(order).read(reader)
                block[index] = -magnitude if magnitude and reader.take(1) else magnitude
        return model, np.exp(self.log_law(parameters))


def _golomb(order: int) -> BucketCode:
    return BucketCode((), tail="", tail_width=order)


class Describer:
    """Chooses the parameters for one table. Any choice would decode; a good one makes the rows short."""

    def __init__(self, counts: Floats) -> None:
        self.counts, self.n = counts, round(counts.sum())
        self.code = TableCode(counts.shape, self.n)
        margins = (margin(counts, (axis,)) + 0.5 for axis in range(counts.ndim))
        self.independent = reduce(np.multiply, (one / one.sum() for one in margins))
        self.uniform = np.full(counts.shape, 1 / counts.size)

    def describe(self, model: Model) -> Description:
        counts, code = self.counts, self.code
        # Half an imagined row for each cell of the largest margin keeps every parameter finite.
        imagined = max(math.prod(counts.shape[axis] for axis in term) for term in (*model, *code.singles)) / 2
        smoothed = (counts + imagined * self.independent) / (self.n + imagined)
        fit = scaled_to(smoothed, model, self.uniform, code.step / 100, _MOST_CYCLES)
        exact = code.coefficients(np.log(np.maximum(fit.solution, 1e-300))) / code.step
        parameters, parameter_bits = np.zeros(counts.shape, np.int64), 0
        terms = code.sent_terms(model)
        for term in terms:
            block = code.block(term)
            parameters[block] = np.rint(exact[block])
            if len(term) == 1 and term in model and self._is_best_uniform(term, parameters[block]):
                parameters[block] = 0
            parameter_bits += code.best_order(parameters[block])[1]
        data_bits = abs(float(np.sum(counts * code.log_law(parameters)))) / LN2
        ears, core = peeled(model)
        core_cells = math.prod(counts.shape[axis] for axis in axes_of(core))
        # The cosine transforms are slowest along short axes.
        passes = 8 + len(ears) + sum(1 + 6 // size for size in counts.shape)
        work = passes * (counts.size + _CALL_WORK) + len(terms) * _CALL_WORK
        work += fit.steps * len(core) * (core_cells + _CALL_WORK)
        # The rounding keeps a length that is a whole number from being pushed up by the last digit.
        return Description(
            model, parameters, len(code.model_codeword(model)), parameter_bits, round(data_bits, 8), work
        )

    def _is_best_uniform(self, term: Axes, values: Integers) -> bool:
        """For a variable that interacts with none. With this, leaving it out of a model never saves a bit."""
        counts = margin(self.counts, term).ravel()
        alone = TableCode(counts.shape, self.n)
        uniform, fitted = (
            alone.best_order(choice)[1] - counts @ alone.log_law(np.r_[0, choice]) / LN2
            for choice in (0 * values.ravel(), values.ravel())
        )
        return bool(uniform <= fitted)
