"""Exact linear relations: polynomials in the inputs, shift registers and congruential generators."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations_with_replacement, pairwise

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mod_poly_ctx

from shortlaw.language.primitives import EXACTLY, PAST, input_at, literal
from shortlaw.language.terms import Term
from shortlaw.machine.exact.reals import as_fraction, rational
from shortlaw.search.deterministic.readings import REMAINDER, Readings, applied, shortest
from shortlaw.search.deterministic.spelling import ONE, Parts, total
from shortlaw.search.problem import Problem

_Feature = tuple[Term, Callable[[int], Fraction]]

_LONGEST_REGISTER = 128
"""In lags. It takes twice as many rows to find one."""
_MOST_INPUTS, _MOST_MULTIPLIED, _MOST_CUBED = 40, 5, 2
"""The inputs of a polynomial of degree 1, 2 and 3."""
_SPARE_ROWS = 12
"""Beyond the unknowns, so that a relation seldom holds by chance."""
_LARGEST_COEFFICIENT = 10**40
"""A larger numerator, denominator or modulus is taken for an accident."""


class Relations:
    def __init__(self, problem: Problem) -> None:
        self.data, self.rows, self.readings = problem.data, problem.row_arrays.rows, Readings.of(problem.data)
        self.count = len(self.rows.places)

    def programs(self) -> Iterator[Term]:
        """Each holds on the rows that were looked at."""
        yield from map(EXACTLY, self._in_inputs())
        if self.data.ordered:
            yield from self._register()
            yield from map(EXACTLY, self._congruence())

    def _value(self, row: int) -> Fraction:
        return self.data.cells[int(self.rows.places[row])] * self.data.resolution

    def _input(self, *places: int) -> _Feature:
        """The product of these inputs."""
        term = reduce(partial(applied, "multiply"), map(input_at, places)) if places else ONE
        given = [self.rows.inputs[place].filled for place in places]
        return term, lambda row: math.prod((one.values[one.places[row]] for one in given), start=Fraction(1))

    def _solved(self, features: list[_Feature]) -> Parts | None:
        """The value as a sum of features. The earlier features are preferred."""
        if self.count < 3:
            return None
        size = len(features)
        later = np.linspace(0, self.count - 1, size + _SPARE_ROWS).astype(np.int64).tolist()
        chosen = sorted({*range(min(size + _SPARE_ROWS, self.count)), *later})
        table = [[*(read(row) for _, read in features), self._value(row)] for row in chosen]
        reduced, rank = fmpq_mat([list(map(rational, row)) for row in table]).rref()
        coefficients = [Fraction(0)] * size
        for row in reduced.tolist()[:rank]:
            if (pivot := row.index(fmpq(1))) == size:
                return None
            coefficients[pivot] = as_fraction(row[-1])
        if rank == len(chosen) or not all(map(_is_moderate, coefficients)):
            return None
        return [(c, term) for c, (term, _) in zip(coefficients, features, strict=True)]

    def _in_inputs(self) -> Iterator[Term]:
        places = range(min(len(self.rows.inputs), _MOST_INPUTS))
        degree = 1 + (len(places) <= _MOST_MULTIPLIED) + (len(places) <= _MOST_CUBED)
        products = [one for size in range(degree + 1) for one in combinations_with_replacement(places, size)]
        if places and (parts := self._solved([self._input(*chosen) for chosen in products])):
            yield total(parts)

    def _register(self) -> Iterator[Term]:
        """A recurrence mod a prime, by Berlekamp and Massey. A factor x - 1 is cheaper as a constant term."""
        prime = self.readings.modulus
        if not fmpz(prime).is_prime():
            return
        values = [
            int(self._value(row)) for row in range(min(self.count, 2 * _LONGEST_REGISTER + _SPARE_ROWS))
        ]
        ring = fmpz_mod_poly_ctx(prime)
        least = ring.minpoly(values)
        if 2 * least.degree() >= len(values) - 4:  # Any values have a recurrence of half their length.
            return
        for polynomial in (least, least // ring([-1, 1])):
            weights = [-int(c) for c in polynomial.coeffs()[-2::-1]]
            rest = values[len(weights)] - sum(w * values[len(weights) - 1 - i] for i, w in enumerate(weights))
            terms = [*(PAST(literal(lag + 1)) for lag in range(len(weights))), ONE]
            centre = (prime - 1) // 2
            parts = [
                (Fraction((w + centre) % prime - centre), term)
                for w, term in zip([*weights, rest], terms, strict=True)
            ]
            yield self.readings.programs(total(parts), REMAINDER)[0]

    def _congruence(self) -> Iterator[Term]:
        """(a * past(1) + c) % m. Differences of such values are geometric mod m, which gives m away."""
        if self.data.resolution != 1 or self.data.cells[0] < 0:
            return
        values = [int(self._value(row)) for row in range(min(self.count, 3 * _SPARE_ROWS))]
        steps = [after - before for before, after in pairwise(values)]
        modulus = math.gcd(*(x * z - y * y for x, y, z in zip(steps, steps[1:], steps[2:], strict=False)))
        if self.data.cells[-1] < modulus < _LARGEST_COEFFICIENT:
            # If all steps share a factor with m, then a matters only mod the rest of m.
            shared = math.gcd(steps[0], modulus)
            factor = steps[1] // shared * pow(steps[0] // shared, -1, modulus // shared) % (modulus // shared)
            offset = (values[1] - factor * values[0]) % modulus
            line = total([(Fraction(factor), PAST(ONE)), (Fraction(offset), ONE)])
            bits = literal((modulus + 1).bit_length() - 1)
            power = applied("power", literal(2), bits)
            near = total([(Fraction(1), power), (Fraction(modulus - 2 ** int(bits.value)), ONE)])
            yield applied("modulo", line, shortest([literal(modulus), near]))


def _is_moderate(value: Fraction) -> bool:
    return max(abs(value.numerator), value.denominator) < _LARGEST_COEFFICIENT
