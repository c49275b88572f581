"""The predictive law as JSON. Each member is source text with holes, which any later release can read."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import starmap
from typing import Any

import numpy as np

from shortlaw.data.relabelling import Labels
from shortlaw.inference.predictive import InputSummary, Member, PredictiveLaw
from shortlaw.language.needs import varies
from shortlaw.language.parser import parse
from shortlaw.language.primitives import HOLE
from shortlaw.language.printer import source
from shortlaw.language.terms import Term


def predictive_json(law: PredictiveLaw) -> dict[str, Any]:
    names = [one.name for one in law.inputs]
    members = [
        {
            "weight": one.weight,
            "program": source(one.shape, names),
            "centre": one.centre.tolist(),
            "root": one.root.tolist(),
        }
        for one in law.members
    ]
    return {
        "members": members,
        "wide": source(law.wide),
        "wide_share": law.wide_share,
        "typical": [list(one.typical) for one in law.inputs],
        "is_time": [one.is_time for one in law.inputs],
    }


def stored_predictive(
    content: dict[str, Any], leader: Term, input_labels: Sequence[Labels | None]
) -> PredictiveLaw:
    """Of a run file's content. Raises ValueError, LookupError or TypeError if that makes no sense.

    Without a law of its own, the file predicts with the best program that it holds.
    """
    data, result = content["data"], content["result"]
    names, labels = data["inputs"], tuple(data.get("labels") or ()) or None
    stored = content.get("predictive_law") or {
        "wide": "anything",
        "wide_share": 0.0,
        "typical": [()] * len(names),
        "is_time": [False] * len(names),
    }
    typical = [tuple(map(float, values)) for values in stored["typical"]]
    fields = names, input_labels or [None] * len(names), typical, map(bool, stored["is_time"])
    inputs = tuple(starmap(InputSummary, zip(*fields, strict=True)))
    if "members" in stored:
        members = tuple(_member(one, names) for one in stored["members"])
    else:
        members = (Member.certain(1.0, parse(str(result["predictive"]), inputs=names) if result else leader),)
    wide, share = parse(str(stored["wide"])), float(stored["wide_share"])
    width = Fraction(data.get("resolution") or 1)
    is_whole = abs(sum(one.weight for one in members) - 1) < 1e-6
    if varies(wide) or not (0 <= share < 1 and width > 0 and is_whole):
        raise ValueError
    return PredictiveLaw(members, wide, share, width, labels, inputs)


def _member(stored: dict[str, Any], names: list[str]) -> Member:
    shape = parse(str(stored["program"]), holes=True, inputs=names)
    count = sum(term.primitive is HOLE for term in shape.walk())
    root = np.array(stored["root"], float).reshape(len(stored["root"]), count)
    if not 0 <= (weight := float(stored["weight"])) <= 1:
        raise ValueError
    return Member(weight, shape, np.array(stored["centre"], float).reshape(count), root)
