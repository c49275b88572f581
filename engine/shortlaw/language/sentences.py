"""A program in plain words."""

from collections import Counter
from collections.abc import Sequence
from math import isqrt

from shortlaw.data.messages import joined
from shortlaw.language.families import FAMILIES
from shortlaw.language.names import LabelNames, column_read, writable, written, written_label
from shortlaw.language.needs import input_count
from shortlaw.language.ops import MAPS
from shortlaw.language.primitives import (
    AT,
    BY_LAW,
    CATEGORICAL,
    CTW,
    DIGIT,
    DIRICHLET,
    EXACTLY,
    HIDDEN,
    IF,
    INPUT,
    KT,
    LEVEL,
    LINEAR,
    MIX,
    PAST,
    SOFTMAX,
    STATE,
    TIME,
)
from shortlaw.language.printer import compared, heading, source_within
from shortlaw.language.scopes import children, mentions
from shortlaw.language.slots import LAW, Slot, Type
from shortlaw.language.terms import Scope, Term

PHRASES = {
    **{row.name: row.phrase for row in FAMILIES},
    **{row.name: row.phrase for row in MAPS},
    "exactly": "the single value {0}",
    "categorical": "a choice among 0, 1, 2, ... with the weights {rest}",
    "softmax": "a choice among 0, 1, 2, ... with chances in proportion to e to the power of {rest}",
    "truncate": "{0}, kept only if it lies from {1} to {2}",
    "clip": "{0}, raised to {1} if below that and lowered to {2} if above",
    "round": "{0}, rounded to a multiple of {1}",
    "largest": "the largest of {0} draws from {1}",
    "smallest": "the smallest of {0} draws from {1}",
    "tilt": "{0}, with its equally likely slices reweighted as {rest}",
    "anything": "the last resort, which assumes almost nothing and allows every value",
    "digit": "the symbol whose number is the whole part of {0}, modulo the size of the alphabet",
    "kt": "the shares of the symbols seen so far{context}, with 1/2 added to each count",
    "dirichlet": "the shares of the symbols seen so far{context}, with {0} added to each count",
    "ctw": "a blend of all context trees up to depth {0}, learned from the symbols seen so far",
    "walk": "the last value plus a step from {0}",
    "smooth": "a level that follows {0} of each error, plus an error from {1}",
    "season": "a pattern of period {0} and size {2} that follows {1} of each error, plus an error from {3}",
    "ar": "{0} times the last value, plus an error from {1}",
    "ma": "{0} times the last error, plus a new one from {1}",
    "arma": "{0} times the last value and {1} times the last error, plus a new one from {2}",
    "garch": "{3}, times the root of a variance that is {0} plus {1} times the last square plus {2} times "
    "the last variance",
    "some(normal)": "a bell curve whose mean and spread are learned from the earlier observations",
    "some(poisson)": "a Poisson count whose mean is learned from the earlier observations",
    "some(exponential)": "an exponential waiting time whose mean is learned from the earlier observations",
}
"""By primitive. The numbers stand for its arguments, and `rest` for those that repeat."""

_GLOSSES = {
    TIME: "t is its position, from 1",
    PAST: "past(k) is the observation k places earlier",
    LINEAR: "linear(...) is just the sum inside it",
    AT: "at(k) is the k-th observation",
    LEVEL: "level(a) is a level that follows a share a of each change",
    STATE: "state(x = c, y) starts at c and becomes y in each later row",
}
_MOST_CHARACTERS, _MOST_LAWS = 900, 150
"""A program that needs more of either gets only a list of its parts."""
_WEIGHTS_SHOWN = 12


def sentence(program: Term, inputs: Sequence[str] = (), labels: LabelNames | None = None) -> str:
    """It says what the text means, and not whether the arguments are in range."""
    names, nodes = writable(inputs, input_count(program)), list(program.walk())
    is_wordy = sum(node.type is Type.LAW for node in nodes) > _MOST_LAWS
    words = "" if is_wordy else _Teller(names, labels or {}).law(program, LAW, ())
    if not 0 < len(words) <= _MOST_CHARACTERS:
        words = _inventory(nodes)
    verb = "is" if program.primitive in (EXACTLY, DIGIT) else "is drawn from"
    kinds = {node.primitive for node in nodes}
    read = [written(names[place]) for place in sorted({n.value for n in nodes if n.primitive is INPUT})]
    glosses = [gloss for primitive, gloss in _GLOSSES.items() if primitive in kinds]
    if read:
        glosses.append(f"{joined(read)} {'come' if read[1:] else 'comes'} from the same row")
    return f"Each observation {verb} {words}." + (f" Here {joined(glosses)}." if glosses else "")


def _inventory(nodes: list[Term]) -> str:
    """For a program too long to tell in full."""
    laws = Counter(
        node.primitive.name for node in nodes if node.primitive.name in (*PHRASES, "mix", "hidden")
    )
    parts = [f"`{name}`" + f" ({count} times)" * (count > 1) for name, count in laws.most_common()]
    tests = sum(node.primitive.spelling in IF for node in nodes)
    functions = sum(node.primitive.spelling == "define" for node in nodes)
    parts += [f"{n} {noun}{'s' * (n > 1)}" for n, noun in ((tests, "test"), (functions, "function")) if n]
    return f"a long program that is built from {joined(parts)}"


def _states(parts: list[str]) -> str:
    count, told = isqrt(len(parts)), []
    for state in range(count):
        law, *chances = parts[state * count : (state + 1) * count]
        others = (other + 1 for other in range(count) if other != state)
        moves = [f"to state {other} with probability {p}" for other, p in zip(others, chances, strict=True)]
        told.append(f"in state {state + 1}, which moves {joined(moves)}, {law}")
    return f"the law of a hidden state: {'; '.join(told)}"


class _Teller:
    def __init__(self, inputs: Sequence[str], labels: LabelNames) -> None:
        self.inputs, self.labels = inputs, labels

    def law(self, term: Term, slot: Slot, scope: Scope) -> str:
        primitive, args = term.primitive, list(children(term, scope))
        if primitive.spelling == "name":
            return source_within(term, slot, scope, self.inputs, self.labels)
        if primitive.spelling in ("let", "define"):
            value = self.law(*args[0]) if term.args[0].type is Type.LAW else self.part(*args[0])
            own = range(len(term.value or ()), len(term.value or ()) + 1)
            is_recursive = primitive.spelling == "define" and mentions(term.args[0], own) > 0
            again = ", which calls itself," if is_recursive else ""
            return f"{self.law(*args[1])}, where {heading(term, scope, self.inputs)}{again} is {value}"
        if primitive.spelling in IF:
            (left, right), yes = compared(term, scope, self.inputs, self.labels), self.part(*args[2])
            relation = "is below" if primitive.spelling == "<" else "equals"
            return f"{yes} if {left} {relation} {right}, and otherwise {self.law(*args[3])}"
        if primitive is BY_LAW:
            return self._choice(term, scope)
        if primitive is MIX:
            return self._blend(term, scope)
        parts = [self.part(*arg) for arg in args]
        if primitive is HIDDEN:
            return _states(parts)
        rest = parts if primitive in (CATEGORICAL, SOFTMAX) else parts[1:]
        more = f" and {len(rest) - _WEIGHTS_SHOWN:,} more" * (len(rest) > _WEIGHTS_SHOWN)
        order = parts[-1] if primitive in (KT, DIRICHLET, CTW) else "0"
        context = {"0": "", "1": " after the same symbol"}.get(order, f" after the same {order} symbols")
        return PHRASES[primitive.name].format(
            *parts, rest=" : ".join(rest[:_WEIGHTS_SHOWN]) + more, context=context
        )

    def part(self, term: Term, slot: Slot, scope: Scope) -> str:
        """A number as source text. A law in words, with brackets if it holds another law."""
        if term.type is Type.NUMBER:
            return source_within(term, slot, scope, self.inputs, self.labels)
        is_compound = any(arg.type is Type.LAW for arg in term.args) and term.primitive.spelling != "name"
        return f"[{self.law(term, slot, scope)}]" if is_compound else self.law(term, slot, scope)

    def _choice(self, term: Term, scope: Scope) -> str:
        (read, *laws), column = children(term, scope), column_read(term.args[0])
        labels = () if column is None else self.labels.get(column, ())
        name, is_named = source_within(*read, self.inputs), len(labels) == len(laws)
        keys = map(written_label, labels) if is_named else range(len(laws))
        name = name if is_named else f"the whole part of {name}, modulo {len(laws)},"
        cases = (f"if it is {key}, {self.part(*law)}" for key, law in zip(keys, laws, strict=True))
        return f"a law that {name} chooses: {'; '.join(cases)}"

    def _blend(self, term: Term, scope: Scope) -> str:
        options = []
        while term.primitive is MIX:
            weight, first, _ = children(term, scope)
            options.append(f"with probability {self.part(*weight)}, {self.part(*first)}")
            term = term.args[2]
        return f"a blend: {'; failing that, '.join(options)}; otherwise {self.part(term, LAW, scope)}"
