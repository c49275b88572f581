"""How the names of input columns and of labels are written in source text. They cost no bits."""

import json
import re
from collections.abc import Mapping, Sequence

from shortlaw.data.names import folded
from shortlaw.data.observations import Observations
from shortlaw.language.primitives import AT, INPUT, OTHERWISE, PAST
from shortlaw.language.terms import Term

LabelNames = Mapping[int, Sequence[str]]
"""The labels of some inputs, by their place, and under `OWN` those of the observations."""
OWN = -1

_KEYWORDS = frozenset({"if", "then", "else", "let", "in"})
_WORD = re.compile(r"[^\W\d]\w*")


def writable(inputs: Sequence[str], count: int = 0) -> tuple[str, ...]:
    """At least `count` distinct names that can stand between backticks. Those not given are x1, x2, ..."""
    names: list[str] = []
    for place in range(max(len(inputs), count)):
        given = inputs[place] if place < len(inputs) else ""
        name = "".join(c if c.isprintable() and c != "`" else " " for c in given).strip() or f"x{place + 1}"
        while name in names:
            name += "_"
        names.append(name)
    return tuple(names)


def written(name: str) -> str:
    return name if _WORD.fullmatch(name) and name not in _KEYWORDS else f"`{name}`"


def labels_of(data: Observations) -> LabelNames:
    columns = [(OWN, data.labels), *enumerate(one.labels for one in data.inputs)]
    return {place: labels for place, labels in columns if labels}


def written_label(label: str) -> str:
    return json.dumps(label, ensure_ascii=not label.isprintable())


def column_read(term: Term) -> int | None:
    """The input whose very value this term is, or `OWN` for an earlier observation."""
    if term.primitive is OTHERWISE:
        return column_read(term.args[0])
    if term.primitive in (PAST, AT):
        return OWN
    return term.value if term.primitive is INPUT else None


def nearly(word: str, names: Sequence[str]) -> int | None:
    """The place of the one name that differs from the word only in case, spaces or underscores."""

    def plain(text: str) -> str:
        return folded(text.replace("_", " "))

    found = [place for place, name in enumerate(names) if plain(name) == plain(word)]
    return found[0] if len(found) == 1 else None
