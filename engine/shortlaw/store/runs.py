"""The run file. docs/runs.md describes it."""

import hashlib
import json
import math
import re
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from shortlaw.data.observations import Observations
from shortlaw.errors import StoreError
from shortlaw.language import codec
from shortlaw.language.printer import source
from shortlaw.language.terms import Term
from shortlaw.search.entries import MOST_BITS, Entry
from shortlaw.search.problem import Problem
from shortlaw.search.state import Standing
from shortlaw.store.files import PathLike, named, read_bytes
from shortlaw.store.fingerprints import fingerprint

FORMAT, VERSION = "shortlaw run", 2
"""Only the run of a whole table needs version 2."""

Json = dict[str, Any]
_LONG = "predictive_law", "place"
_NUMBER, _NOTHING = (int, float), type(None)
_PROGRAMS = [{"codeword": str, "data_bits": _NUMBER, "certified": bool}]
_SHAPE = {
    "options": {"effort": (*_NUMBER, _NOTHING), "seconds": (*_NUMBER, _NOTHING), "penalty": str},
    "data": {"fingerprint": str, "n": int, "column": (str, _NOTHING), "inputs": [str]},
    "searched": {
        "complete_bits": int,
        "programs": int,
        "unresolved": int,
        "proved": bool,
        "stopped": (str, _NOTHING),
        "effort": _NUMBER,
    },
    "result": (dict, _NOTHING),
    "frontier": {"ranked": _PROGRAMS, "records": _PROGRAMS},
    "history": [_PROGRAMS[0] | {"effort": _NUMBER}],
    "earlier": [dict],
    "place": {"engine": str, "nodes": list},
}
"""The fields that reading relies on: for each a type, a choice of types, or the shape of its parts."""


class Stored(NamedTuple):
    """A program in a run file."""

    term: Term
    data_bits: float
    certified: bool
    effort: float | None


@dataclass(frozen=True)
class RunFile:
    content: Json
    ranked: list[Stored]
    records: list[Stored]
    history: list[Stored]
    """The three are empty for a joint law, which `joint_runs` reads from the content."""

    @property
    def is_joint(self) -> bool:
        return not self.ranked

    @property
    def effort_reached(self) -> float:
        """The least effort that is known to go as far. The last round may pass the effort asked for."""
        asked, done = self.content["options"]["effort"], self.content["searched"]["effort"]
        return float(done if asked is None else min(asked, done))


def options_json(problem: Problem) -> Json:
    """Those that change what a search finds."""
    options = {f.name: getattr(problem, f.name) for f in fields(problem) if f.compare and f.name != "data"}
    names = [column.name for column in problem.data.inputs]
    return options | {"penalty": str(problem.penalty), "tries": [source(one, names) for one in problem.tries]}


def data_json(data: Observations) -> Json:
    return {
        "fingerprint": fingerprint(data),
        "n": data.n,
        "column": data.column,
        "resolution": data.resolution_text,
        "labels": data.labels,
        "ordered": data.ordered,
        "inputs": [column.name for column in data.inputs],
        "input_labels": [column.labels for column in data.inputs],
        "censored": data.rows and data.rows.censored_by,
    }


def standing_json(standing: Standing, problem: Problem, stopped: str | None) -> Json:
    names = [column.name for column in problem.data.inputs]

    def stored(entry: Entry) -> Json:
        return {
            "program": source(entry.program, names),
            "codeword": entry.codeword,
            "data_bits": float(min(entry.high if entry.certified is None else entry.certified, MOST_BITS)),
            "certified": entry.certified is not None and entry.low == entry.high,
        }

    frontier = standing.frontier
    searched = {
        "complete_bits": standing.complete_bits,
        "programs": standing.programs,
        "unresolved": standing.unresolved,
        "effort": standing.effort,
        "proved": bool(standing.proved),
        "stopped": stopped,
        "covers": str(problem.vocabulary),
    }
    return {
        "searched": searched,
        "frontier": {"ranked": [*map(stored, frontier.ranked)], "records": [*map(stored, frontier.records)]},
        "history": [stored(entry) | {"effort": effort} for entry, effort in standing.history],
    }


def _checksum(content: Json) -> str:
    """Of the values, so that it survives a change of spacing or line ends."""
    rest = {name: value for name, value in content.items() if name != "checksum"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _version_for(data: Json) -> int:
    return 2 if "columns" in data else 1


def run_text(parts: Json) -> str:
    """The last two fields are long and are not for people to read, so each takes one line."""
    content: Json = {"format": FORMAT, "version": _version_for(parts["data"])}
    content |= {name: parts[name] for name in (*_SHAPE, *_LONG)}
    content["checksum"] = _checksum(content)
    tail = [
        f'"{name}": {json.dumps(content.pop(name), separators=(",", ":"), allow_nan=False)}' for name in _LONG
    ]
    head = json.dumps(content, indent=2, allow_nan=False).removesuffix("\n}")
    return ",\n  ".join([head, *tail]) + "\n}\n"


def read_run(path: PathLike) -> RunFile:
    def refusal(cause: str) -> StoreError:
        return StoreError(f"{named(path)} {cause}")

    text = read_bytes(path)
    try:
        content = json.loads(text, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        if FORMAT.encode() in text[:80]:
            raise refusal("is a damaged run file: it is cut short, or is no longer JSON.") from None
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise refusal("is not a run file. `shortlaw discover --out` writes those.")
    if type(version := content.get("version")) is int and version > VERSION:
        raise refusal(f"is a run file of a later format, version {version}. Upgrade shortlaw to read it.")
    try:
        if content.get("checksum") != _checksum(content):
            raise ValueError("its checksum does not match")
        check_shape(content, _SHAPE, "it")
        lists = content["frontier"]["ranked"], content["frontier"]["records"], content["history"]
        if version != _version_for(content["data"]) or not all(lists):
            raise ValueError("its fields make no sense")
        _check_optional(content)
        return RunFile(content, *([*map(_stored, programs)] if version == 1 else [] for programs in lists))
    except (ValueError, TypeError, RecursionError) as error:
        raise refusal(f"is a damaged or altered run file: {error}.") from None


def input_labels(content: Json) -> list[Any]:
    """For each input, its labels or None. A file of 0.1.0 has them only in its result."""
    if "input_labels" in content["data"]:
        return list(content["data"]["input_labels"])
    return [dict(column).get("labels") for column in (content["result"] or {}).get("inputs", ())]


def _check_optional(content: Json) -> None:
    check_shape(content["data"].get("labels") or [], [str], "`labels`")
    for labels in input_labels(content):
        check_shape(labels or [], [str], "`input_labels`")
    check_shape(content["data"].get("censored") or "", str, "`censored`")
    check_shape(content["searched"].get("covers", ""), str, "`covers`")
    if not re.fullmatch(r"\d{1,300}(/[1-9]\d{0,300})?", content["options"]["penalty"]):
        raise ValueError("`penalty` is no fraction")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


def _stored(program: Json) -> Stored:
    term = codec.decode(program["codeword"])
    return Stored(term, program["data_bits"], program["certified"], program.get("effort"))


def check_shape(value: Any, shape: Any, name: str) -> None:
    kinds = type(shape) if isinstance(shape, dict | list) else shape
    is_false_number = isinstance(value, bool) and isinstance(0, kinds)  # To Python, True is an int.
    if not isinstance(value, kinds) or is_false_number or (isinstance(value, int) and abs(value) > 1e300):
        raise ValueError(f"{name} is missing or of the wrong type")
    if isinstance(shape, dict):
        for key, part in shape.items():
            check_shape(dict(value).get(key, ...), part, f"`{key}`")
    elif isinstance(shape, list):
        for item in value:
            check_shape(item, shape[0], f"an item of {name}")
