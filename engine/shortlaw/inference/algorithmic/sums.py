"""The sum over programs for many texts at once. It takes one length after another, so it can only grow.

Each program adds the mass that is certain. If that may fall short, its own weight still counts as unsearched.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial

import numpy as np

from shortlaw.inference.algorithmic.census import Kind, Programs, programs
from shortlaw.inference.algorithmic.texts import SUMS, Distinct, Reads, Texts, observed
from shortlaw.information.contexts import levels, markov_by_root, weighted_by_root
from shortlaw.language.codec import length
from shortlaw.language.needs import has_loop, varies
from shortlaw.language.parser import parse
from shortlaw.language.primitives import AT, CTW, DIRICHLET, HOLE, PAST, SOME, TIME
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status, score
from shortlaw.machine.fast.compiler import compile_terms
from shortlaw.machine.fast.layout import LOWER, UPPER, Floats, Integers, Records
from shortlaw.machine.fast.rows import row_nats
from shortlaw.search.enumeration.boxes import Flags
from shortlaw.search.problem import Problem, exact_work

NEGLIGIBLE_BITS = 30.0
"""A program is dropped once it must give a text this much less than the sum so far, even without its weight.

The weights add up to less than 1, so all such programs together would add under a billionth.
"""
_IMPOSSIBLE = -1e12
"""Stands for the log of 0, since a count of 0 must cancel it."""
_DOUBT = 2.0**-26
"""A row whose bounds on its mass lie further apart goes to the exact machine."""
_TIE_BITS = 1e-6
"""A description must be shorter by this to replace the shortest so far."""
_ROUNDING = 1e-11
"""The bits of a chain are raised by this share, so that rounding cannot add to its mass."""
_FIRST_ROWS = 32
"""Where there are many distinct rows, programs are first screened on so many."""
_MOST_ENTRIES = 1 << 21
"""Programs times rows or texts, held at once."""
_STEPS = 1 << 14
"""For one run on the exact machine."""
_WORK_A_TEXT = 600.0
_PLAIN_PRIORS = 1e-12, 1e12
"""Between these, floats score a `dirichlet` from its counts. Others run text by text."""
_PREDICTIONS = {
    "poisson": "if n < 1 then anything else negbinomial(total + 1/2, n / (n + 1))",
    "exponential": "if n < 1 then anything else let s = total + zeros / 4 in pareto(n, s) - s",
    "normal": "if n < 2 then anything else "
    "student(n - 1, total / n, sqrt((squares - total * total / n + 1/12) / (n - 1) * (1 + 1 / n)))",
}
"""What each family `some` expects of a symbol, from the sums of those before."""


@cache
def _stand_ins() -> dict[Term, Term]:
    return {SOME[name](): parse(text, inputs=SUMS) for name, text in _PREDICTIONS.items()}


@lru_cache(maxsize=64)
def _code(found: Programs, symbols: int) -> tuple[Records, Integers]:
    return compile_terms((_stand_ins().get(shape, shape) for shape in found.shapes), symbols)


def _reads(shape: Term) -> tuple[Reads, tuple[int, ...]]:
    """What it reads but for constant lags; and the holes that hold those."""
    nodes = list(shape.walk())
    holes = np.cumsum([node.primitive is HOLE for node in nodes]).tolist()
    lags = tuple(hole for node, hole in zip(nodes, holes, strict=True) if node == PAST(HOLE()))
    if sum(node.primitive in (PAST, AT) for node in nodes) > len(lags):
        return Reads(everything=True), ()
    return Reads(TIME() in nodes, sums=shape in _stand_ins()), lags


def _by_reads(found: Programs, longest: int) -> Iterator[tuple[Reads, Integers]]:
    """A lag that is no whole number leaves a program invalid, whatever came before."""
    alike, grouped = defaultdict(list), defaultdict(list)
    for place, shape in enumerate(found.shapes):
        alike[_reads(shape)].append(place)
    for (reads, holes), shapes in alike.items():
        chosen = np.flatnonzero(np.isin(found.table[:, 0], shapes))
        values, errors = (column[:, holes] for column in found.holes(chosen))
        lags = np.where(np.abs(values - np.rint(values)) <= errors, np.clip(np.rint(values), 0, longest), 0)
        lags = np.column_stack([np.where(errors < 1 / 4, lags, -1), np.zeros(len(chosen))]).astype(int)
        distinct, kinds = np.unique(lags, axis=0, return_inverse=True)
        for kind, own in enumerate(distinct.tolist()):
            known = reads._replace(lags=tuple(sorted(set(own) - {0})))
            grouped[Reads(everything=True) if -1 in own else known].append(chosen[kinds == kind])
    return ((reads, np.concatenate(parts)) for reads, parts in grouped.items())


def _is_in_doubt(lowers: Floats, uppers: Floats) -> Flags:
    return np.exp2(uppers) - np.exp2(lowers) > _DOUBT


class Sums:
    def __init__(self, texts: Texts, allowance: float) -> None:
        """`allowance` is the work that the programs which run text by text may take."""
        self.texts, self.size, self.allowance = texts, len(texts.labels), allowance
        self.logs = np.full(len(texts), -math.inf)
        """For each text, log2 of the sum."""
        self.settled = np.zeros(len(texts))
        """The Kraft mass of the programs whose share in it is known."""
        self.least = np.full(len(texts), math.inf)
        self.shortest: list[Term | None] = [None] * len(texts)
        """The bits of the shortest description so far, and its program."""
        self._floors = self.logs

    def add_length(self, bits: int, with_slow: bool) -> None:
        self._floors = self.logs - NEGLIGIBLE_BITS
        found = programs(bits, Kind.ROWS)
        if len(found.table):
            for reads, chosen in _by_reads(found, int(self.texts.sizes.max())):
                self._add_by_rows(found, chosen, self.texts.distinct(reads))
        left = self._add_chains(programs(bits, Kind.CHAIN))
        if not with_slow:
            return
        slow = programs(bits, Kind.SLOW)
        left += [(slow.term(place), mass) for place, mass in enumerate(slow.masses.tolist())]
        for program, mass in left:
            if self.allowance > 0:
                self.add_program(program, np.arange(len(self.texts)), bits, mass)

    def add_program(self, program: Term, chosen: Integers, bits: int = 0, mass: float = 0.0) -> None:
        """For these texts alone. Without `bits` and `mass`, it stands for itself."""
        bits, bounds = bits or length(program), np.tile([[-math.inf], [0.0]], len(self.texts))
        for text in chosen.tolist():
            problem = Problem(observed(self.texts.texts[text], self.texts.labels))
            low, high, steps = (0.0, math.inf, 0) if has_loop(program) else problem.enclose(program)
            self.allowance -= _WORK_A_TEXT + steps / 30
            if low < math.inf and not problem.is_narrow(low, high):
                verdict = score(program, problem.data, _STEPS)
                self.allowance -= exact_work(verdict)
                low = math.inf if verdict.status is Status.INVALID else verdict.lower_bits
                high = verdict.upper_bits
            bounds[:, text] = -high, -low
        self._add(bounds[0, :, None], np.array([mass]) if mass else -bits, bits, lambda _: program)
        self.settled += (mass or 2.0**-bits) * ~(bounds[1] > np.maximum(bounds[0] + 1e-3, self._floors))

    def _add(
        self,
        logs: Floats,
        masses: Floats | int,
        bits: int,
        term: Callable[[int], Term],
        kinds: Integers | None = None,
    ) -> None:
        """`logs` has a row for each text, or kind of text. A lone program's mass may come as its log."""
        kinds = np.arange(len(logs)) if kinds is None else kinds
        best = logs.argmax(axis=1)
        tops = np.maximum(logs[np.arange(len(logs)), best], _IMPOSSIBLE)
        scaled = np.exp2(logs - tops[:, None])
        sums = masses + np.log2(scaled[:, 0]) if isinstance(masses, int) else np.log2(scaled @ masses)
        self.logs = np.logaddexp2(self.logs, np.where(tops > _IMPOSSIBLE / 2, tops + sums, -math.inf)[kinds])
        totals, made = (bits - tops)[kinds], cache(term)
        for text in np.flatnonzero(totals < np.minimum(self.least - _TIE_BITS, -_IMPOSSIBLE / 2)).tolist():
            self.least[text], self.shortest[text] = totals[text], made(int(best[kinds[text]]))

    def _row_logs(self, found: Programs, chosen: Integers, rows: Integers, direction: float) -> Floats:
        """By row and program. One that is invalid in a row has no mass there."""
        shapes, arrays = found.table[chosen, 0], self.texts.arrays.arrays
        masses = np.empty((len(chosen), len(rows)))
        code, balls, limits = _code(found, self.size), found.holes(chosen), np.full(len(chosen), math.inf)
        row_nats(*code, shapes, *balls, limits, arrays, rows, np.zeros(len(rows)), direction, masses)
        return np.fmax(masses.T / math.log(2), _IMPOSSIBLE)

    def _add_by_rows(self, found: Programs, chosen: Integers, distinct: Distinct) -> None:
        rows, counts, kinds = distinct
        self.settled += found.masses[chosen].sum()
        floors = np.full(counts.shape[0], math.inf)
        np.minimum.at(floors, kinds, np.maximum(self._floors, _IMPOSSIBLE / 2))
        if len(rows) > 2 * _FIRST_ROWS:
            first = np.unique(counts[:, :_FIRST_ROWS].toarray(), axis=0)
            highest = (first @ self._row_logs(found, chosen, rows[:_FIRST_ROWS], UPPER)).max(axis=0)
            chosen = chosen[highest > floors.min()]
        step = max(_MOST_ENTRIES // max(counts.shape), 1)
        for some in (chosen[start : start + step] for start in range(0, len(chosen), step)):
            uppers = self._row_logs(found, some, rows, UPPER)
            kept = np.flatnonzero((counts @ uppers > floors[:, None]).any(axis=0))
            some, uppers = some[kept], uppers[:, kept]
            if not len(some):
                continue
            lowers = self._row_logs(found, some, rows, LOWER)
            for place in np.flatnonzero(_is_in_doubt(lowers, uppers).any(axis=0)).tolist():
                bounds = lowers[:, place], uppers[:, place]
                is_open = self._resolve(found.term(some[place]), distinct, *bounds, floors)
                self.settled -= found.masses[some[place]] * is_open[kinds]
            term = partial(found.term_among, some)
            self._add(counts @ lowers, found.masses[some], found.length, term, kinds)

    def _resolve(
        self, program: Term, distinct: Distinct, lowers: Floats, uppers: Floats, floors: Floats
    ) -> Floats:
        """Narrows the bounds that matter, on the exact machine. Returns which kinds of text stay open."""
        texts, (rows, counts, _) = self.texts, distinct
        for place in np.flatnonzero(_is_in_doubt(lowers, uppers)).tolist():
            if not (counts @ uppers > floors).any():
                break
            row, time = int(rows[place]), int(texts.times[rows[place]]) * varies(program)
            data = observed(texts.symbols[row - time : row + 1], texts.labels)
            verdict = score(program, data, _STEPS, only=np.array([time]))
            if verdict.status is Status.OUT_OF_STEPS:
                break
            bits = verdict.upper_bits
            lowers[place] = uppers[place] = -bits if bits < math.inf else _IMPOSSIBLE
        return np.asarray((counts @ _is_in_doubt(lowers, uppers) > 0) & (counts @ uppers > floors))

    def _add_chains(self, found: Programs) -> list[tuple[Term, float]]:
        """Returns those whose constants floats cannot judge, each with its mass."""
        texts, by_order, left = self.texts, defaultdict(list), []
        for place, (values, errors) in enumerate(zip(*found.holes(np.arange(len(found.table))), strict=True)):
            family = found.shapes[found.table[place, 0]].primitive
            prior, order = values[:2] if family is DIRICHLET else (0.5, values[0])
            doubt, error = errors[:2] if family is DIRICHLET else (0, errors[0])
            is_undefined = (math.isnan(order) and not error) or (math.isnan(prior) and not doubt)
            if is_undefined or abs(order - np.rint(order)) > error or order + error < 0 or prior + doubt <= 0:
                self.settled += found.masses[place]
            elif order - error >= texts.sizes.max() and not error and prior > doubt:
                by_order[int(texts.sizes.max())].append((place, 0.5, False))
            elif not error and doubt < 1e-12 * prior and _PLAIN_PRIORS[0] < prior < _PLAIN_PRIORS[1]:
                by_order[int(order)].append((place, prior, family is CTW))
            else:
                left.append((found.term(place), float(found.masses[place])))
        for order, members in by_order.items():
            places = [place for place, *_ in members]
            self.settled += found.masses[places].sum()
            early = np.minimum(texts.sizes, order) * math.log2(self.size)
            if (-early > self._floors).any():
                positions = np.flatnonzero(texts.times >= order)
                tree = list(
                    levels(texts.symbols, self.size, positions, order, texts.owners[positions], len(texts))
                )
                bits = [
                    weighted_by_root(tree, self.size)
                    if is_weighted
                    else markov_by_root(tree, self.size, prior)
                    for _, prior, is_weighted in members
                ]
                logs = -(early + np.array(bits)).T * (1 + _ROUNDING)
                term = partial(found.term_among, np.array(places))
                self._add(logs, found.masses[places], found.length, term)
        return left
