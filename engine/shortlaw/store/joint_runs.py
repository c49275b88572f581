"""The run file of a whole table. docs/runs.md describes it."""

import hashlib
from dataclasses import asdict
from typing import Any

from shortlaw.data.decimals import decimal_text, parse_resolution
from shortlaw.data.fields import MONTH, TIME_UNITS, Field
from shortlaw.data.tables import Table
from shortlaw.errors import InputError, StoreError
from shortlaw.fit.lifting import is_liftable
from shortlaw.inference.joint.conditionals import Conditional, JointLaw
from shortlaw.inference.joint.fitting import plain_law
from shortlaw.language import joint as joints
from shortlaw.language.joint import MAX_CLASSES, Joint
from shortlaw.language.names import writable
from shortlaw.language.needs import needs_order
from shortlaw.language.parser import parse
from shortlaw.language.printer import source
from shortlaw.language.terms import Term
from shortlaw.search.joint.lines import SearchLine
from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.rounds import TableStanding, TableState
from shortlaw.store.checkpoints import Checkpoint
from shortlaw.store.files import PathLike, named
from shortlaw.store.fingerprints import cells_digest
from shortlaw.store.runs import Json, RunFile, check_shape
from shortlaw.store.spelled_cells import MOST_DECIMALS

_NUMBER, _TEXTS = (int, float), (list, type(None))
_FIELD = {
    "name": str,
    "resolution": str,
    "labels": _TEXTS,
    "spellings": _TEXTS,
    "form": str,
    "mark": str,
    "decimals": int,
    "gap": str,
}
_BLEND = [{"weight": _NUMBER, "program": str}]
_LINE = {
    "variable": int,
    "parents": [int],
    "members": _BLEND,
    "spares": _BLEND,
    "links": [int],
    "is_exact": bool,
    "usual_bits": _NUMBER,
}
_LAW = {"ranges": [[_NUMBER]], "lines": [_LINE], "classes": int}


def table_fingerprint(table: Table) -> str:
    """Of all that a search sees, and the names, by which new rows are read."""
    digest = hashlib.sha256()
    for column in table.columns:
        field = column.field
        digest.update(ascii((field.name, str(field.resolution), field.labels, field.unit)).encode())
        digest.update(cells_digest((*column.cells, None), column.places))  # type: ignore[arg-type]
    return digest.hexdigest()


def joint_standing_json(
    standing: TableStanding, law: JointLaw, stopped: str | None, certified: float | None = None
) -> Json:
    joint, bits, effort = standing.history[-1]
    leader = {"codeword": joint.codeword, "data_bits": min(bits, 1e300) if certified is None else certified}
    leader |= {"certified": certified is not None}
    searched = {"complete_bits": 0, "programs": standing.searches, "unresolved": 0, "proved": False}

    def blend(parts: tuple[tuple[float, Term], ...]) -> list[Json]:
        return [{"weight": weight, "program": source(term)} for weight, term in parts]

    lines = [
        vars(one) | {"members": blend(one.members), "spares": blend(one.spares)} for one in law.conditionals
    ]
    return {
        "searched": searched | {"stopped": stopped, "effort": standing.effort},
        "frontier": {"ranked": [leader], "records": [leader]},
        "history": [leader | {"effort": effort}],
        "predictive_law": {"ranges": law.ranges, "lines": lines, "classes": law.classes},
    }


def read_joint_run(file: RunFile, path: PathLike) -> tuple[Joint, JointLaw]:
    try:
        joint, law = joints.decode(file.content["frontier"]["ranked"][0]["codeword"]), _law(file.content)
        if joint.layout.width != len(law.fields):
            raise ValueError("its program is for other columns")
    except (InputError, LookupError, TypeError, ValueError) as error:
        raise StoreError(f"{named(path)} is a damaged or altered run file: {str(error)[:200]}.") from None
    return joint, law


def _field(stored: Json) -> Field:
    labels, spellings = (
        None if stored[name] is None else tuple(map(str, stored[name])) for name in ("labels", "spellings")
    )
    if (
        stored["unit"] not in (None, MONTH, *TIME_UNITS)
        or labels == ()
        or (spellings and len(spellings) != len(labels or ()))
        or stored["decimals"] > MOST_DECIMALS
    ):
        raise ValueError("a column makes no sense")
    read: Json = {
        "resolution": parse_resolution(stored["resolution"]),
        "labels": labels,
        "spellings": spellings,
    }
    return Field(**stored | read)


def _law(content: Json) -> JointLaw:
    """The kernels take all of it on trust."""
    check_shape(columns := content["data"]["columns"], [_FIELD], "`columns`")
    check_shape(stored := content["predictive_law"], _LAW, "`predictive_law`")
    fields, found, known = tuple(map(_field, columns)), [], set[int]()
    for line in stored["lines"]:
        names = writable((), len(line["parents"]))
        members, spares = (
            tuple((float(one["weight"]), parse(one["program"], inputs=names)) for one in line[kind])
            for kind in ("members", "spares")
        )
        is_sound = all(
            0 < weight <= 1 and is_liftable(law) and not needs_order(law) for weight, law in members + spares
        )
        if not (is_sound and members and spares and known.issuperset([*line["parents"], *line["links"]])):
            raise ValueError("a line of its predictive law makes no sense")
        known.add(line["variable"])
        found.append(
            Conditional(
                line["variable"],
                tuple(line["parents"]),
                members,
                spares,
                tuple(line["links"]),
                line["is_exact"],
                line["usual_bits"],
            )
        )
    ranges = tuple(
        (0.0, len(one.labels) - 1.0) if one.labels else (float(low), float(high))
        for one, (low, high) in zip(fields, stored["ranges"], strict=True)
    )
    count = 2 * len(fields) + (stored["classes"] > 1)
    if (
        sorted(one.variable for one in found) != list(range(count))
        or not 1 <= stored["classes"] <= MAX_CLASSES
    ):
        raise ValueError("its predictive law is for other columns")
    return JointLaw(fields, ranges, tuple(found), stored["classes"], max(content["data"]["n"], 1))


class TableCheckpoint(Checkpoint[TableProblem, TableState]):
    def _described(self) -> tuple[Json, Json]:
        problem, table = self._problem, self._problem.data
        tries = [[line.variable, list(line.parents), source(line.law)] for line in problem.tries]
        columns = [
            asdict(one.field) | {"resolution": decimal_text(one.field.resolution)} for one in table.columns
        ]
        data = {
            "fingerprint": table_fingerprint(table),
            "n": table.n,
            "column": None,
            "inputs": [],
            "columns": columns,
        }
        return {"penalty": str(problem.penalty), "tries": tries}, data

    def _new_state(self, old: RunFile | None) -> TableState:
        state = TableState.start(self._problem)
        if old:
            joint, _ = read_joint_run(old, self._path)
            plain = [line for line in joint.chain if not joint.reads_class(line)]
            tasks = [SearchLine(line.variable, line.parents, start=line) for line in plain]
            state.lines.order = tuple(line.variable for line in joint.chain)
            state.lines.absorb([*tasks], [task.run(self._problem, None) for task in tasks])
            state.note_leader()
        return state

    def _restored(self, nodes: list[Any]) -> TableState:
        from shortlaw.store import places

        return places.restored(nodes, TableState, self._problem)

    def _standing_json(self, state: TableState) -> Json:
        standing = state.standing()
        return joint_standing_json(standing, plain_law(standing.chain, self._problem.variables), None)
